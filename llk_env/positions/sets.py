"""Every game's `valid` and `test` positions, and the rule that keeps them out of training.

Games end in few ways, so other deals can reach the positions of a set's boards. Only a rule on the
position itself keeps the two apart: a hash holds out one position in three, and half of those may
be in each set.
"""

import contextlib
import dataclasses
import functools
from collections.abc import Callable
from importlib import resources
from typing import Any

import numpy as np

from llk_env.boards.sets import Sets
from llk_env.core import checks
from llk_env.core.progress import progress_bar
from llk_env.core.types import Array
from llk_env.envs.setup import Setup
from llk_env.planning.symmetry import canonical_keys, lots_of
from llk_env.planning.threads import checked_threads
from llk_env.positions.games import Sieve, check_has_verdicts, new_positions
from llk_env.positions.table import Positions, joined

SIZE = 5000
SHIPPED_IDS = ("LianLianKan-Gravity-8x8-v0", "LianLianKan-Inward-8x12-v0")
FOLDER = resources.files(__package__)
_SHARES, _SHARE_OF = 6, {"valid": 3, "test": 0}
POSITION_SETS = tuple(_SHARE_OF)
_built: dict[tuple[Sets, str], Positions] = {}


def _shares_of(keys: Array) -> Array:
    return (lots_of(keys, 1) >> 32) % _SHARES


def are_held_out(keys: Array) -> Array:
    """Says for each canonical key whether a set of positions may hold it."""
    return np.isin(_shares_of(keys), list(_SHARE_OF.values()))


def free_for_training(setup: Setup) -> Callable[[Array], Array]:
    """Makes the test of canonical keys that passes no position of a game's sets.

    Where the sets ship, it fails only their own positions, so that no work is wasted.
    """
    if (env_id := _shipped_id(setup)) is None:
        return lambda keys: ~are_held_out(keys)
    taken = _shipped_keys(env_id)
    return lambda keys: taken[np.searchsorted(taken, keys) % len(taken)] != keys


def load_positions(
    env_id: str, name: str = "test", *, threads: int = 1, **arguments: Any
) -> Positions:
    """Gives one of a game's sets: 5,000 decisive positions, from games on that set's boards.

    Args:
        env_id: An id without hidden tiles or shuffles. The sets of Gravity-8x8 and Inward-8x12
            ship. Other games build theirs, and a tiny game has fewer positions.
        name: "valid", to tune on, or "test", to report on.
        threads: How many build the set. That changes no result.
        **arguments: Change the game, as they do in `gym.make`.
    """
    if "boards" in arguments:
        raise TypeError("boards cannot be given here: a set of positions has its own boards")
    name = checks.choice("name", name, POSITION_SETS)
    return set_of(Setup(env_id, boards=name, **arguments), checked_threads(threads))


def set_of(setup: Setup, threads: int = 1) -> Positions:
    """Gives a copy of the set of positions whose boards a setup names."""
    check_has_verdicts(setup)
    name = str(setup.set_name)
    if env_id := _shipped_id(setup):
        found = _shipped(env_id, name)
    else:
        if (setup.sets, name) not in _built:
            _built[setup.sets, name] = build_set(setup, threads)
        found = _built[setup.sets, name]
    copy = found[np.arange(len(found))]
    return dataclasses.replace(copy, env=setup.env_id, kinds=setup.task.kinds)


def build_set(setup: Setup, threads: int) -> Positions:
    """Plays all the boards of a set equally often, and takes positions from the games in turn."""
    name = str(setup.set_name)
    sieve = Sieve(True, lambda keys: _shares_of(keys) == _SHARE_OF[name])
    parts, count, boards = [], 0, len(setup.boards)
    with (
        progress_bar(SIZE, f"labelling {name}", True, delay=1, unit="position") as bar,
        contextlib.closing(new_positions(setup, 0, sieve, threads)) as rounds,
    ):
        for part, games in rounds:
            parts.append(part)
            count += len(part)
            bar.update(min(count, SIZE) - bar.n)
            if count >= SIZE and games % boards == 0:
                break
    if not count:
        raise ValueError(f"this game has no {name!r} positions: too few of its moves lose")
    found = joined(parts)
    by_game = np.argsort(found.game, kind="stable")
    turn = np.arange(count) - np.searchsorted(found.game[by_game], found.game[by_game])
    return found[by_game[np.argsort(turn, kind="stable")][:SIZE]]


def _shipped_id(setup: Setup) -> str | None:
    """Finds the id whose shipped sets are those of a setup's game, if there is one."""
    if isinstance(setup.arguments.get("boards"), np.ndarray):
        return None
    return next((each for each in SHIPPED_IDS if Setup(each).sets is setup.sets), None)


@functools.cache
def _shipped(env_id: str, name: str) -> Positions:
    with resources.as_file(FOLDER / f"{env_id}-{name}.npz") as path:
        return Positions.load(path)


@functools.cache
def _shipped_keys(env_id: str) -> Array:
    keys = [canonical_keys(_shipped(env_id, name).boards) for name in POSITION_SETS]
    return np.sort(np.concatenate(keys))
