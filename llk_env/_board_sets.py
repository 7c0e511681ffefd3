"""The frozen board sets.

A set is stored as the seeds that deal its boards, which the version promise fixes for good, with
a checksum of the boards themselves.
"""

import functools
import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from llk_env import _checks
from llk_env._checks import Array
from llk_env._config import BOARD_SETS, make_config
from llk_env._engine import Engine
from llk_env._registry import checked_id

FOLDER = Path(__file__).parent / "boards"
VERSION = 1


def load_boards(env_id: str, name: str = "test") -> Array:
    """A frozen set of an id: "valid", "test" or "hard". `int8`, shape (boards, rows, cols)."""
    env_id = checked_id("env_id", env_id)
    return _load(env_id, _checks.choice("name", name, BOARD_SETS)).copy()


@functools.cache
def _load(env_id: str, name: str) -> Array:
    path = FOLDER / f"{env_id}.json"
    entry = json.loads(path.read_text(encoding="utf-8"))["sets"][name]
    if "unavailable" in entry:
        raise ValueError(f"{env_id} has no {name!r} boards: {entry['unavailable']}")
    boards = deal_seeds(env_id, [entry["first_seed"] + offset for offset in entry["offsets"]])
    if checksum(boards) != entry["sha256"]:
        raise ValueError(f"{path} is damaged: its {name!r} boards fail their checksum")
    return boards


def deal_seeds(env_id: str, seeds: Sequence[int]) -> Array:
    """The board that `reset(seed=seed)` deals, for each seed."""
    engine = Engine(make_config({"preset": env_id, "masks": "compact"}), len(seeds))
    engine.reset(range(len(seeds)), seeds, None)
    return engine.games.boards.cells.reshape(-1, *engine.config.shape).astype(np.int8)


def checksum(boards: Array) -> str:
    return hashlib.sha256(boards.tobytes()).hexdigest()
