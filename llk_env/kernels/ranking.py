"""How promising a position looks to the solver's beam.

Legal pairs are good, though ever less so. A kind that is down to its last pair has no choice of
partner left, and is the worse the farther those two tiles are from sharing a row or a column.
It is less bad if both lie on the same side of the heap, or nearly so.
"""

import math

import numpy as np

from llk_env.core.types import WALL, Array
from llk_env.kernels.board import BoardView, Storage, board_at, copy, fill, lines_of
from llk_env.kernels.children import fingerprint_of
from llk_env.kernels.generator import mix
from llk_env.kernels.jit import inlined, kernel
from llk_env.kernels.lines import map_lines
from llk_env.kernels.primitives import count_ones, leading_zeros, row_at, start_of

_LEGAL = 64  # times the square root of their number
_LAST_PAIR, _OUT_OF_LINE, _APART, _OPPOSITE_CORNERS = 24, 6, 2, 16
_ON_ONE_SIDE, _COVER = 28, 9
_LUCK = 24  # for each head in a row, as a position's hash tosses a coin


@inlined
def _least_cover(board: BoardView, a: int, b: int) -> int:
    """The fewest tiles that stand between the two and any one side of the board."""
    (row_a, col_a), (row_b, col_b) = lines_of(board, a), lines_of(board, b)
    rows, cols = (2 << board.grid.rows) - 2, (2 << board.grid.cols) - 2
    one, other = board.col_bits[col_a] & rows, board.col_bits[col_b] & rows
    above = count_ones(one & (1 << row_a) - 1) + count_ones(other & (1 << row_b) - 1)
    below = count_ones(one) + count_ones(other) - above - 2
    one, other = board.row_bits[row_a] & cols, board.row_bits[row_b] & cols
    left = count_ones(one & (1 << col_a) - 1) + count_ones(other & (1 << col_b) - 1)
    right = count_ones(one) + count_ones(other) - left - 2
    return min(above, below, left, right)


@inlined
def _last_pair_cost(board: BoardView, a: int, b: int) -> int:
    (row_a, col_a), (row_b, col_b) = lines_of(board, a), lines_of(board, b)
    down, across = abs(row_a - row_b), abs(col_a - col_b)
    middle_row, middle_col = board.grid.rows // 2, board.grid.cols // 2
    split_rows = (row_a > middle_row) != (row_b > middle_row)
    split_cols = (col_a > middle_col) != (col_b > middle_col)
    cost = _LAST_PAIR + _OUT_OF_LINE * min(down, across)
    cost -= max(_ON_ONE_SIDE - _COVER * _least_cover(board, a, b), 0)
    # Tiles that fall along both axes stay in their quarter of the board, so distance lasts.
    if board.grid.sweeps > 2:
        cost += _APART * (down + across) + _OPPOSITE_CORNERS * (split_rows & split_cols)
    return cost


# A kind's tally packs three fields: its tiles so far | the cell before the last | the last cell.
_CELL_BITS = 10
_CELL_MASK, _COUNT_SHIFT = (1 << _CELL_BITS) - 1, 2 * _CELL_BITS


@kernel
def rank_positions(
    storage: Storage, boards: Array, legal_counts: Array, kinds: int, salt: int, scores: Array
) -> None:
    board = board_at(storage, 0)
    tallies = start_of(board.scratch.by_kind)
    for index in range(len(scores)):
        cells = row_at(boards, index)
        copy(cells, board.cells, board.grid.size)
        map_lines(board)
        fill(tallies, 0, kinds + 1 - WALL)
        for cell in range(board.grid.size):
            tally = tallies[cells[cell] - WALL]
            count, last = (tally >> _COUNT_SHIFT) + 1, tally & _CELL_MASK
            tallies[cells[cell] - WALL] = (count << _COUNT_SHIFT) | (last << _CELL_BITS) | cell
        score = int(_LEGAL * math.sqrt(legal_counts[index]))
        for kind in range(1, kinds + 1):
            tally = tallies[kind - WALL]
            if tally >> _COUNT_SHIFT == 2:
                first, second = (tally >> _CELL_BITS) & _CELL_MASK, tally & _CELL_MASK
                score -= _last_pair_cost(board, first, second)
        # Without luck, a beam fills with variations of one line, which may all be doomed.
        coins = int(np.int64(mix(np.uint64(fingerprint_of(board.grid, cells) + salt))))
        scores[index] = score + _LUCK * leading_zeros(coins) + (coins & 7)
