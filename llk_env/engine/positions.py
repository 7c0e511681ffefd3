"""Checks of the positions that users bring."""

import numpy as np

from llk_env.core import checks
from llk_env.core.rules import Rules
from llk_env.core.types import EMPTY, Array, Board
from llk_env.kernels.positions import (
    CLEARED,
    HOPELESS,
    OPEN,
    UNPAIRED,
    count_most_pairs,
    judge_openings,
)
from llk_env.kernels.storage import workspace
from llk_env.tasks.task import Task


def held_stack(name: str, boards: Array, task: Task) -> tuple[Board, int]:
    """Checks that a game can hold a board, or a stack. Returns a stack, and its most pairs."""
    stack = checks.byte_stack(name, boards, task.kinds)
    pairs = most_pairs(stack, task.rules)
    if pairs == UNPAIRED:
        checks.paired(name, boards)
    return stack, pairs


def most_pairs(stack: Board, rules: Rules) -> int:
    return count_most_pairs(workspace(stack.shape[1:], rules), stack)


def openings(stack: Board, rules: Rules) -> Array:
    """Judges each board as OPEN, NEEDS_SHUFFLE, HOPELESS or CLEARED."""
    verdicts = np.empty(len(stack), np.int8)
    judge_openings(workspace(stack.shape[1:], rules), stack, verdicts)
    return verdicts


def check_decks(decks: Board, rules: Rules) -> None:
    # Two tiles side by side always link; knowing that spares most users a kernel's compiling.
    tiles = decks > EMPTY
    doubtful = decks[~(tiles[:, :, 1:] & tiles[:, :, :-1]).any(axis=(1, 2))]
    if len(doubtful) and (openings(doubtful, rules) == HOPELESS).any():
        raise ValueError(f"layout allows no move, so no win: no two cells link under {rules}")


def playable(name: str, boards: Array, task: Task) -> Board:
    """Checks that an episode can start from a board, or from each of a stack. Returns a stack."""
    stack, _ = held_stack(name, boards, task)
    verdicts = openings(stack, task.rules)
    for index in np.flatnonzero(verdicts != OPEN):
        which = name if boards.ndim == 2 else f"{name}[{index}]"
        if verdicts[index] == CLEARED:
            raise ValueError(f"{which} has no tiles")
        if verdicts[index] == HOPELESS:
            raise ValueError(f"{which} has no legal pair, and no shuffle could give it one")
        if not task.shuffles:
            raise ValueError(f"{which} has no legal pair, and no shuffle is left (shuffles=0)")
    return stack
