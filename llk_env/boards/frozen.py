"""The frozen board sets.

A set is stored as the seeds that deal its boards, which the version promise fixes for good, with
a checksum of the boards themselves.
"""

import functools
import hashlib
from importlib import resources
from typing import Any

from llk_env.core.reading import read_stored
from llk_env.core.types import Array, Board
from llk_env.engine.deals import dealt_from_seeds
from llk_env.tasks.arguments import with_defaults
from llk_env.tasks.decks import decks_of
from llk_env.tasks.task import Task

FOLDER = resources.files(__package__)
VERSION = 1
VERDICTS = {"W": "solved", "L": "unsolvable", "?": "unknown"}  # as they are stored
MARKS = {status: mark for mark, status in VERDICTS.items()}


class FrozenSets:
    """The sets that ship with one of our ids."""

    def __init__(self, env_id: str) -> None:
        self._env_id = env_id
        self.decks = decks_of(with_defaults({"preset": env_id}))

    @property
    def names(self) -> list[str]:
        return [name for name, entry in _sets(self._env_id).items() if "unavailable" not in entry]

    def boards(self, name: str, count: int | None = None) -> Board:
        return _load(self._env_id, name)[:count].copy()

    def verdicts(self, count: int | None = None) -> list[str]:
        return [VERDICTS[mark] for mark in _sets(self._env_id)["unfiltered"]["verdicts"][:count]]


def _sets(env_id: str) -> dict[str, Any]:
    return read_stored(FOLDER / f"{env_id}.json", VERSION)["sets"]


@functools.cache
def _load(env_id: str, name: str) -> Board:
    sets = _sets(env_id)
    entry = sets.get(name, {"unavailable": f"it has {', '.join(sets)}"})
    if "unavailable" in entry:
        raise ValueError(f"{env_id} has no {name!r} boards: {entry['unavailable']}")
    seeds = [entry["first_seed"] + offset for offset in entry["offsets"]]
    decks = decks_of(with_defaults({"preset": env_id}))
    boards = dealt_from_seeds(Task.from_id(env_id), decks, "shuffled", seeds)
    if checksum(boards) != entry["sha256"]:
        raise ValueError(f"the {name!r} boards of {env_id} are damaged: they fail their checksum")
    return boards


def checksum(boards: Array) -> str:
    return hashlib.sha256(boards.tobytes()).hexdigest()
