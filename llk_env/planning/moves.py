"""The rules as functions of a board, on the compiled engine."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from llk_env.core import checks
from llk_env.core.rules import Rules, rules_or_default
from llk_env.core.types import EMPTY, HIDDEN, MAX_CELLS, WALL, Array, Cell, Move
from llk_env.kernels.moves import find_legal_in, take_pair_in
from llk_env.kernels.storage import moves_of, renumbered, workspace


class Refusal(NamedTuple):
    reason: str  # one word, for programs
    words: str


def legal_moves(board: ArrayLike, rules: Rules | None = None) -> list[Move]:
    """Lists every pair of cells `(a, b)` that may be removed, in the order of their actions."""
    grid = checks.grids("board", board)
    return moves_of(_legal_pairs(grid, rules_or_default(rules)), grid.shape[1])


def _legal_pairs(board: Array, rules: Rules) -> Array:
    storage = workspace(board.shape, rules)
    fits = board.itemsize == 1 or board.max() <= MAX_CELLS
    storage.cells[0] = (board if fits else renumbered(board)).ravel()
    return storage.legal[0, : find_legal_in(storage)]


def apply_move(
    board: ArrayLike, a: Sequence[int], b: Sequence[int], rules: Rules | None = None
) -> Array:
    """Removes a pair from a copy of the board, and lets tiles fall. ValueError if it is illegal."""
    grid = checks.grids("board", board)
    first, second = checks.cell("a", a, grid.shape), checks.cell("b", b, grid.shape)
    rules = rules_or_default(rules)
    if refused := refusal(grid, first, second, rules):
        raise ValueError(f"{first} and {second} are not a legal pair: {refused.words}")
    if grid.itemsize == 1 or grid.max() <= MAX_CELLS:
        return _after(grid, first, second, rules).astype(grid.dtype)
    # Kinds this large would not fit, so each tile stands in by the number of its cell.
    numbers = np.where(grid > EMPTY, np.arange(1, grid.size + 1).reshape(grid.shape), grid)
    origin = _after(numbers, first, second, rules) - 1
    return np.where(origin >= 0, grid.ravel()[origin], np.minimum(grid, EMPTY))


def refusal(board: Array, a: Cell, b: Cell, rules: Rules) -> Refusal | None:
    """Says why two cells of a checked board may not be removed, or None if they may."""
    if a == b:
        return Refusal("same_cell", "that is the same cell twice")
    for cell in (a, b):
        if board[cell] in (EMPTY, WALL):
            return Refusal("empty", f"{cell} is {'a wall' if board[cell] == WALL else 'empty'}")
    for cell in (a, b):
        if board[cell] == HIDDEN:
            return Refusal("hidden", f"{cell} lies face down")
    if board[a] != board[b]:
        return Refusal("different", "the tiles differ")
    first, second = sorted(row * board.shape[1] + col for row, col in (a, b))
    if first << 16 | second not in _legal_pairs(board, rules).tolist():
        turns = "1 turn" if rules.max_turns == 1 else f"{rules.max_turns} turns"
        return Refusal("blocked", f"no free path with at most {turns} joins them")
    return None


def _after(board: Array, a: Cell, b: Cell, rules: Rules) -> Array:
    """Removes two tiles, and returns the board as a view of the workspace."""
    storage = workspace(board.shape, rules)
    cols = board.shape[1]
    storage.cells[0] = board.ravel()
    take_pair_in(storage, a[0] * cols + a[1], b[0] * cols + b[1])
    return storage.cells[0].reshape(board.shape)
