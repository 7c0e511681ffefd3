"""The frozen board sets.

A set is stored as the seeds that deal its boards, which the version promise fixes for good, with
a checksum of the boards themselves.
"""

import functools
import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np

from llk_env._core import checks
from llk_env._core.types import Array, Board
from llk_env._engine.deals import dealt_from_seeds
from llk_env._search.symmetry import keys_of, mirrored
from llk_env._tasks.arguments import with_defaults
from llk_env._tasks.decks import dealing_settings
from llk_env._tasks.registry import BOARD_SETS, TWINS, checked_id

FOLDER = Path(__file__).parents[1] / "boards"
VERSION = 1


VERDICTS = {"W": "solved", "L": "unsolvable", "?": "unknown"}  # as they are stored


def load_boards(env_id: str, name: str = "test") -> Board:
    """A frozen set of an id, shape (boards, rows, cols). The boards are whole on every id.

    `name` is "valid", "test", "unfiltered", "hard" or "open".
    """
    env_id, name = checked_id("env_id", env_id), checks.choice("name", name, BOARD_SETS)
    if env_id in TWINS and name == "hard":
        raise ValueError(f"{env_id} has no 'hard' boards: it has valid, test, unfiltered")
    return _load(TWINS.get(env_id, env_id), name).copy()


def load_verdicts(env_id: str) -> list[str]:
    """The solver's status for each `unfiltered` board, in full view and without a shuffle."""
    env_id = checked_id("env_id", env_id)
    return [VERDICTS[mark] for mark in _sets(TWINS.get(env_id, env_id))["unfiltered"]["verdicts"]]


def _sets(env_id: str) -> dict[str, Any]:
    path = FOLDER / f"{env_id}.json"
    content = json.loads(path.read_bytes())
    if content["version"] != VERSION:
        raise ValueError(f"{path} has format version {content['version']!r}; upgrade llk-env")
    return content["sets"]


@functools.cache
def _load(env_id: str, name: str) -> Board:
    sets = _sets(env_id)
    entry = sets.get(name, {"unavailable": f"it has {', '.join(sets)}"})
    if "unavailable" in entry:
        raise ValueError(f"{env_id} has no {name!r} boards: {entry['unavailable']}")
    seeds = [entry["first_seed"] + offset for offset in entry["offsets"]]
    boards = dealt_from_seeds(dealing_settings(with_defaults({"preset": env_id})), seeds)
    if checksum(boards) != entry["sha256"]:
        raise ValueError(f"the {name!r} boards of {env_id} are damaged: they fail their checksum")
    return boards


def are_frozen(env_id: str, boards: Board) -> Array:
    """For each board, whether a set of the id holds it, even mirrored or with its kinds renamed."""
    return np.isin(keys_of(boards), _frozen_keys(env_id))


@functools.cache
def _frozen_keys(env_id: str) -> Array:
    sets = [name for name, entry in _sets(env_id).items() if "unavailable" not in entry]
    frozen = np.concatenate([_load(env_id, name) for name in sets])
    return np.concatenate([keys_of(view) for view in mirrored(frozen)])


def is_for_reporting(boards: Any) -> bool:
    """Whether the argument `boards` names a set that nothing may be trained on."""
    return isinstance(boards, str) and boards in BOARD_SETS and boards != "valid"


def checksum(boards: Array) -> str:
    return hashlib.sha256(boards.tobytes()).hexdigest()
