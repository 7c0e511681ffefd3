"""The frozen board sets.

A set is stored as the seeds that deal its boards, which the version promise fixes for good, with
a checksum of the boards themselves.
"""

import functools
import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

from llk_env._core import checks
from llk_env._core.types import Array, Board
from llk_env._engine.deals import dealt_from_seeds
from llk_env._tasks.arguments import with_defaults
from llk_env._tasks.decks import dealing_settings
from llk_env._tasks.registry import BOARD_SETS, checked_id

FOLDER = Path(__file__).parents[1] / "boards"
VERSION = 1


def load_boards(env_id: str, name: str = "test") -> Board:
    """A frozen set of an id: "valid", "test", "hard" or "open". Shape (boards, rows, cols)."""
    env_id = checked_id("env_id", env_id)
    return _load(env_id, checks.choice("name", name, BOARD_SETS)).copy()


@functools.cache
def _load(env_id: str, name: str) -> Board:
    path = FOLDER / f"{env_id}.json"
    content = json.loads(path.read_bytes())
    if content["version"] != VERSION:
        raise ValueError(f"{path} has format version {content['version']!r}; upgrade llk-env")
    sets = content["sets"]
    entry = sets.get(name, {"unavailable": f"it has {', '.join(sets)}"})
    if "unavailable" in entry:
        raise ValueError(f"{env_id} has no {name!r} boards: {entry['unavailable']}")
    boards = deal_seeds(env_id, [entry["first_seed"] + offset for offset in entry["offsets"]])
    if checksum(boards) != entry["sha256"]:
        raise ValueError(f"{path} is damaged: its {name!r} boards fail their checksum")
    return boards


def deal_seeds(env_id: str, seeds: Sequence[int]) -> Board:
    """The board that `reset(seed=seed)` deals, for each seed."""
    return dealt_from_seeds(dealing_settings(with_defaults({"preset": env_id})), seeds)


def checksum(boards: Array) -> str:
    return hashlib.sha256(boards.tobytes()).hexdigest()
