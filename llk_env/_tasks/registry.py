"""The environment ids. What an id stands for never changes; a change takes a new id."""

from typing import Any

import gymnasium as gym

from llk_env._core import checks
from llk_env._core.types import DEFAULT_ID

PRESETS: dict[str, dict[str, Any]] = {
    DEFAULT_ID: {"rows": 8, "cols": 12},
    "LianLianKan-8x18-v0": {"rows": 8, "cols": 18},
    "LianLianKan-Gravity-6x6-v0": {"rows": 6, "cols": 6, "gravity": "down"},
    "LianLianKan-Gravity-8x8-v0": {"rows": 8, "cols": 8, "gravity": "down"},
    "LianLianKan-Gravity-8x18-v0": {"rows": 8, "cols": 18, "gravity": "down"},
    "LianLianKan-Onet-v0": {"rows": 9, "cols": 16, "shuffles": 4},
    "LianLianKan-Shapes-v0": {
        "rows": 11,
        "cols": 19,
        "layout": "shapes",
        "border": False,
        "shuffles": 4,
    },
    "LianLianKan-Inward-8x12-v0": {"rows": 8, "cols": 12, "gravity": "inward"},
    "LianLianKan-Inward-10x12-v0": {"rows": 10, "cols": 12, "gravity": "inward"},
}
SUITE_IDS = tuple(PRESETS)
# Deals this small recur, so their levels skip the frozen boards by comparing them.
SMALL_PRESETS = {
    "LianLianKan-Gravity-4x4-v0": {"rows": 4, "cols": 4, "gravity": "down"},
    "LianLianKan-Inward-4x6-v0": {"rows": 4, "cols": 6, "gravity": "inward"},
    "LianLianKan-Inward-6x6-v0": {"rows": 6, "cols": 6, "gravity": "inward"},
}
PRESETS |= SMALL_PRESETS
ENV_IDS = tuple(PRESETS)
# An id with hidden tiles shares its twin's deals, levels and sets.
TWINS = {
    "LianLianKan-Hidden-8x8-v0": "LianLianKan-Gravity-8x8-v0",
    "LianLianKan-Hidden-8x18-v0": "LianLianKan-Gravity-8x18-v0",
}
PRESETS |= {env_id: PRESETS[twin] | {"hidden": True} for env_id, twin in TWINS.items()}
HIDDEN_IDS = tuple(TWINS)
BOARD_SETS = ("valid", "test", "hard", "open", "unfiltered")


def checked_id(name: str, value: Any) -> str:
    """One of the ids, given with or without the prefix that imports this package."""
    bare = value.removeprefix("llk_env:") if isinstance(value, str) else value
    return checks.choice(name, bare, PRESETS)


def register() -> None:
    for env_id in PRESETS:
        if env_id not in gym.registry:
            gym.register(
                env_id,
                entry_point="llk_env:LianLianKanEnv",
                vector_entry_point="llk_env:LianLianKanVectorEnv",
                kwargs={"preset": env_id},
            )
