"""The rules as functions of a board, on the compiled engine."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from llk_env import _checks
from llk_env._checks import EMPTY, WALL, Array, Cell, Move
from llk_env._kernels.moves import take_pair_from
from llk_env._rules import Rules, rules_or_default
from llk_env._storage import make_grid, moves_of, surveyed


def legal_moves(board: ArrayLike, rules: Rules | None = None) -> list[Move]:
    """Every pair of cells `(a, b)` that may be removed, in the order of their actions."""
    grid = _checks.grids("board", board)
    boards = surveyed(grid, rules_or_default(rules))
    return moves_of(boards.legal[0, : boards.counts["legal"][0]], grid.shape[1])


def apply_move(
    board: ArrayLike, a: Sequence[int], b: Sequence[int], rules: Rules | None = None
) -> Array:
    """A new board, with the pair removed and the tiles fallen. ValueError for an illegal pair."""
    grid = _checks.grids("board", board)
    first, second = _checks.cell("a", a, grid.shape), _checks.cell("b", b, grid.shape)
    rules = rules_or_default(rules)
    if reason := refusal(grid, first, second, rules):
        raise ValueError(f"{first} and {second} are not a legal pair: {reason}")
    origin = origins_after(grid, first, second, rules)
    result = np.where(grid > EMPTY, EMPTY, grid).astype(grid.dtype)
    result[origin >= 0] = grid.ravel()[origin[origin >= 0]]
    return result


def refusal(board: Array, a: Cell, b: Cell, rules: Rules) -> str | None:
    """Why two cells of a checked board may not be removed, or None if they may."""
    if a == b:
        return "that is the same cell twice"
    for cell in (a, b):
        if board[cell] <= EMPTY:
            return f"{cell} is {'a wall' if board[cell] == WALL else 'empty'}"
    if board[a] != board[b]:
        return "the tiles differ"
    if (min(a, b), max(a, b)) not in legal_moves(board, rules):
        turns = "1 turn" if rules.max_turns == 1 else f"{rules.max_turns} turns"
        return f"no free path with at most {turns} joins them"
    return None


def origins_after(board: Array, a: Cell, b: Cell, rules: Rules) -> Array:
    """For each cell, the number of the cell whose tile stands there after the move, or -1."""
    rows, cols = board.shape
    traced = np.where(board.ravel() > EMPTY, np.arange(board.size) + 1, board.ravel())
    cells = traced.astype(np.int16)[None]
    take_pair_from(make_grid(rows, cols, rules), cells, a[0] * cols + a[1], b[0] * cols + b[1])
    return np.maximum(cells - 1, -1).reshape(rows, cols)
