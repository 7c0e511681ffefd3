"""Keeps the puzzles that score a language model apart from what it is trained on."""

import numpy as np

from llk_env.boards.sets import is_for_reporting
from llk_env.core.types import Array, Board
from llk_env.envs.setup import Setup
from llk_env.planning import LOST, WON, Model
from llk_env.planning.symmetry import canonical_keys
from llk_env.positions.sets import are_held_out
from llk_env.tasks.ids import SMALL_IDS


def may_be_puzzles(setup: Setup, keys: Array) -> Array:
    """Says for each canonical key whether a setup's games may give it as a puzzle.

    Sets for reporting give only the held-out positions, and other deals only the rest.
    """
    boards = setup.arguments.get("boards")
    if isinstance(boards, np.ndarray):
        return np.ones(len(keys), bool)
    return are_held_out(keys) == is_for_reporting(boards)


def may_be_test_puzzle(setup: Setup, board: Board) -> bool:
    """Whether Inspect may ask about a position. Only on the small ids do other games meet those."""
    if setup.preset not in SMALL_IDS or setup.task.hidden:
        return False
    if not are_held_out(canonical_keys(board[None]))[0]:
        return False
    model = Model(setup.task.rules)
    return set(model.verdicts(model.expand(board[None]).board).tolist()) == {WON, LOST}
