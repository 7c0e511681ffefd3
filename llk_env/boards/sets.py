"""Every game's sets of boards: the frozen ones if it equals one of our ids, and else built ones."""

import contextlib
import functools
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from llk_env.boards.built import BuiltSets, EmptySetError
from llk_env.boards.crowding import is_crowded
from llk_env.boards.frozen import FrozenSets
from llk_env.core import checks
from llk_env.core.rules import Rules
from llk_env.core.types import Array, Board
from llk_env.engine.positions import check_decks
from llk_env.planning.symmetry import canonical_keys
from llk_env.tasks.arguments import rules_of, with_defaults
from llk_env.tasks.decks import decks_of
from llk_env.tasks.ids import BOARD_SETS, ENV_IDS, TWINS
from llk_env.tasks.naming import NO_SETS, read_arguments

Sets = FrozenSets | BuiltSets


def load_boards(env_id: str, name: str = "test", **arguments: Any) -> Board:
    """One of a game's sets, shape (boards, rows, cols). No tile is hidden, whatever the id.

    Every game has "valid", "test" and "unfiltered". Some of our ids also have "hard" or "open".
    `arguments` change the game, as they do in `gym.make`.
    """
    name = checks.choice("name", name, BOARD_SETS)
    return _sets_asked_for(env_id, name, arguments).boards(name)


def load_verdicts(env_id: str, **arguments: Any) -> list[str]:
    """The solver's status for each `unfiltered` board, in full view and without a shuffle."""
    return _sets_asked_for(env_id, "unfiltered", arguments).verdicts()


def _sets_asked_for(env_id: str, name: str, arguments: dict[str, Any]) -> Sets:
    if "boards" in arguments:
        raise TypeError(
            "boards cannot be given here: load_boards takes a set as name=, "
            "and load_verdicts is always about 'unfiltered'"
        )
    return sets_of(read_arguments(env_id, arguments | {"boards": name}))


def sets_of(arguments: Mapping[str, Any]) -> Sets:
    """Finds the sets for the result of `read_arguments`. Only decks and rules decide them."""
    if isinstance(arguments.get("boards"), np.ndarray):
        raise ValueError(NO_SETS)
    if arguments["preset"] in TWINS and str(arguments.get("boards")) == "hard":
        raise ValueError(
            f"{arguments['preset']} has no 'hard' boards: it has valid, test, unfiltered"
        )
    return _sets_of(*_key_of(arguments))


def _key_of(arguments: Mapping[str, Any]) -> tuple[Rules, tuple[int, ...], bytes]:
    values = with_defaults(arguments)
    decks = decks_of(values)
    return rules_of(values), decks.shape, b"".join(sorted(deck.tobytes() for deck in decks))


@functools.lru_cache(maxsize=32)
def _sets_of(rules: Rules, shape: tuple[int, ...], tiles: bytes) -> Sets:
    for env_id in ENV_IDS:
        if _key_of({"preset": env_id}) == (rules, shape, tiles):
            return FrozenSets(env_id)
    decks = np.frombuffer(tiles, np.int8).reshape(shape).copy()
    check_decks(decks, rules)
    return BuiltSets(decks, rules)


def are_in_a_set(sets: Sets, deals: Board) -> Array:
    """For each deal from other seeds than theirs, whether the sets hold it, mirrored or renamed.

    Only in a crowded game can that happen, so only there are the sets needed.
    """
    if not is_crowded(sets.decks):
        return np.zeros(len(deals), bool)
    return np.isin(canonical_keys(deals), _all_keys(sets))


@functools.lru_cache(maxsize=16)
def _all_keys(sets: Sets) -> Array:
    """Kept, because walks and packs ask about a few deals at a time."""
    return keys_in(sets, sets.names)


def keys_in(sets: Sets, names: Iterable[str], count: int | None = None) -> Array:
    """The canonical keys of the first `count` boards of some sets."""
    keys = [np.empty(0, np.uint64)]
    for name in names:
        with contextlib.suppress(EmptySetError):
            keys.append(canonical_keys(sets.boards(name, count)))
    return np.concatenate(keys)


def is_for_reporting(boards: Any) -> bool:
    """Whether the argument `boards` names a set that nothing may be trained on."""
    return isinstance(boards, str) and boards in BOARD_SETS and boards != "valid"
