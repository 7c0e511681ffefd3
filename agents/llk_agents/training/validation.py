"""Which boards a run learns from, and which choose its best weights. No board does both."""

import warnings

import numpy as np

from llk_env import Setup
from llk_env.boards.built import EmptySetError
from llk_env.core.types import Array, Board
from llk_env.planning.symmetry import canonical_keys

_MOST_HELD_OUT = 1000


def for_training(setup: Setup) -> Setup:
    if "boards" not in setup.arguments:
        return setup
    return setup.with_boards(setup.boards[~_are_held_out(setup.boards)])


def validation_boards(setup: Setup) -> Board | None:
    """The game's `valid` set; for a run on `boards`, a tenth of those. None if there are none."""
    if "boards" in setup.arguments:
        boards = setup.boards[_are_held_out(setup.boards)]
        why = "a tenth of these boards cannot be held out, as fewer than ten of them differ"
    else:
        boards, why = _valid_set(setup)
    if not len(boards):
        warnings.warn(
            f"{why}. So the run is not validated, and keeps its last weights", stacklevel=2
        )
    return boards if len(boards) else None


def _valid_set(setup: Setup) -> tuple[Board, str]:
    """Returns the game's `valid` set, and the reason in case it has no board."""
    try:
        return setup.sets.boards("valid"), ""
    except EmptySetError as error:
        return np.empty(0, np.int8), str(error)


def _are_held_out(boards: Board) -> Array:
    """Marks a tenth of the boards, by a hash, so that copies and mirror images go together."""
    keys = canonical_keys(boards)
    different = np.unique(keys)
    return np.isin(keys, different[: min(len(different) // 10, _MOST_HELD_OUT)])
