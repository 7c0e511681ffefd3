"""The environment ids. What an id stands for never changes; a change takes a new id."""

import importlib
from typing import Any, NamedTuple

import gymnasium as gym

from llk_env.core import checks
from llk_env.core.types import DEFAULT_ID

BOARD_SETS = ("valid", "test", "hard", "open", "unfiltered")
_ENTRY_POINT = "llk_env:LianLianKanEnv"


class Id(NamedTuple):
    name: str
    group: str  # "suite", "small" or "hidden"
    rows: int
    cols: int
    more: dict[str, Any]  # its other arguments
    twin: str | None = None  # the id whose deals, levels and sets it shares


_DOWN, _INWARD = {"gravity": "down"}, {"gravity": "inward"}
_HIDDEN = {"gravity": "down", "hidden": True}
_SHAPES = {"layout": "shapes", "border": False, "shuffles": 4}
_IDS = (
    Id(DEFAULT_ID, "suite", 8, 12, {}),
    Id("LianLianKan-8x18-v0", "suite", 8, 18, {}),
    Id("LianLianKan-Gravity-6x6-v0", "suite", 6, 6, _DOWN),
    Id("LianLianKan-Gravity-8x8-v0", "suite", 8, 8, _DOWN),
    Id("LianLianKan-Gravity-8x18-v0", "suite", 8, 18, _DOWN),
    Id("LianLianKan-Onet-v0", "suite", 9, 16, {"shuffles": 4}),
    Id("LianLianKan-Shapes-v0", "suite", 11, 19, _SHAPES),
    Id("LianLianKan-Inward-8x12-v0", "suite", 8, 12, _INWARD),
    Id("LianLianKan-Inward-10x12-v0", "suite", 10, 12, _INWARD),
    Id("LianLianKan-Gravity-4x4-v0", "small", 4, 4, _DOWN),
    Id("LianLianKan-Inward-4x6-v0", "small", 4, 6, _INWARD),
    Id("LianLianKan-Inward-6x6-v0", "small", 6, 6, _INWARD),
    Id("LianLianKan-Hidden-8x8-v0", "hidden", 8, 8, _HIDDEN, "LianLianKan-Gravity-8x8-v0"),
    Id("LianLianKan-Hidden-8x18-v0", "hidden", 8, 18, _HIDDEN, "LianLianKan-Gravity-8x18-v0"),
)
PRESETS = {row.name: {"rows": row.rows, "cols": row.cols, **row.more} for row in _IDS}
TWINS = {row.name: row.twin for row in _IDS if row.twin}
SUITE_IDS = tuple(row.name for row in _IDS if row.group == "suite")
SMALL_IDS = tuple(row.name for row in _IDS if row.group == "small")
HIDDEN_IDS = tuple(row.name for row in _IDS if row.group == "hidden")
ENV_IDS = SUITE_IDS + SMALL_IDS


def add_to_gymnasium(env_id: str, arguments: dict[str, Any], max_steps: int | None = None) -> None:
    gym.register(
        env_id,
        entry_point=_ENTRY_POINT,
        vector_entry_point="llk_env:LianLianKanVectorEnv",
        max_episode_steps=max_steps,
        kwargs=arguments,
    )


def register_ours() -> None:
    for env_id in [each for each in PRESETS if each not in gym.registry]:
        add_to_gymnasium(env_id, {"preset": env_id})


def full_id(name: str) -> str:
    """One of our ids for its short name, such as "Gravity-8x8" or "v0". Other text stays."""
    in_full = f"LianLianKan-{name}{'' if name.endswith('v0') else '-v0'}"
    return in_full if in_full in PRESETS and name not in gym.registry else name


def bare_id(env_id: str) -> str:
    """Strips the module that registers an id, as in "mygame:Fruit-v0"."""
    return env_id.rpartition(":")[2]


def arguments_of_id(env_id: Any, name: str = "env_id") -> dict[str, Any]:
    """What one of our ids, or a user's registered variant, stands for. It has a "preset"."""
    if not isinstance(env_id, str):
        raise TypeError(f"{name} must be text, got {checks.shown(env_id)}")
    module, _, bare = env_id.rpartition(":")
    if bare in PRESETS:
        return {"preset": bare}
    if module:
        try:
            importlib.import_module(module)
        except ImportError as error:
            raise ValueError(f"{name} is {env_id!r}, but importing that fails: {error}") from None
    if bare not in gym.registry:
        variants = [each for each, spec in gym.registry.items() if _is_ours(spec.entry_point)]
        in_full = f"LianLianKan-{bare}-v0"
        nearest = checks.suggestion(bare, variants) or checks.suggestion(in_full, variants)
        raise ValueError(
            f"{name} is {env_id!r}, which is not registered{nearest}. "
            "Write an id of your own as module:id"
        )
    spec = gym.registry[bare]
    if not _is_ours(spec.entry_point) or spec.additional_wrappers:
        raise ValueError(
            f"{name} is {env_id!r}, which is no game of llk-env. "
            "Register a variant with llk_env.register, and not as a subclass or with wrappers"
        )
    limit = {"max_episode_steps": spec.max_episode_steps} if spec.max_episode_steps else {}
    arguments = {"preset": DEFAULT_ID, **spec.kwargs, **limit}
    return arguments.pop("registered", {}) | arguments


def _is_ours(entry_point: Any) -> bool:
    if isinstance(entry_point, type):
        entry_point = f"{entry_point.__module__}:{entry_point.__name__}"
    return bool(entry_point == _ENTRY_POINT)
