"""How promising a position looks to the solver's beam.

Legal pairs are good, though ever less so. A kind that is down to its last pair has no choice of
partner left, and is the worse the farther those two tiles are from sharing a row or a column.
"""

import math

from llk_env._core.types import WALL, Array
from llk_env._kernels.board import BoardView, Storage, board_at, fill, lines_of
from llk_env._kernels.children import fingerprint_of
from llk_env._kernels.jit import inlined, kernel
from llk_env._kernels.primitives import row_at, start_of

_LEGAL = 64  # times the square root of their number
_LAST_PAIR, _OUT_OF_LINE, _APART, _OPPOSITE_CORNERS = 24, 12, 5, 26
_NOISE = 4  # a score's lowest values, which only break ties


@inlined
def _last_pair_cost(board: BoardView, a: int, b: int) -> int:
    (row_a, col_a), (row_b, col_b) = lines_of(board, a), lines_of(board, b)
    down, across = abs(row_a - row_b), abs(col_a - col_b)
    middle_row, middle_col = board.grid.rows // 2, board.grid.cols // 2
    opposite = ((row_a > middle_row) != (row_b > middle_row)) & (
        (col_a > middle_col) != (col_b > middle_col)
    )
    cost = _LAST_PAIR + _OUT_OF_LINE * min(down, across)
    # Tiles that fall along both axes stay in their quarter of the board, so distance lasts.
    if board.grid.sweeps > 2:
        cost += _APART * (down + across) + _OPPOSITE_CORNERS * opposite
    return cost


@kernel
def rank_positions(
    storage: Storage, boards: Array, legal_counts: Array, kinds: int, salt: int, scores: Array
) -> None:
    board = board_at(storage, 0)
    # By kind: how many tiles it has, and the cells of the last two, as ten bits each.
    tallies = start_of(board.scratch.by_kind)
    for index in range(len(scores)):
        cells = row_at(boards, index)
        fill(tallies, 0, kinds + 1 - WALL)
        for cell in range(board.grid.size):
            tally = tallies[cells[cell] - WALL]
            tallies[cells[cell] - WALL] = (tally >> 20) + 1 << 20 | (tally & 1023) << 10 | cell
        score = int(_LEGAL * math.sqrt(legal_counts[index]))
        for kind in range(1, kinds + 1):
            tally = tallies[kind - WALL]
            score -= (tally >> 20 == 2) * _last_pair_cost(board, tally >> 10 & 1023, tally & 1023)
        scores[index] = score * _NOISE + (fingerprint_of(board.grid, cells) >> salt % 32) % _NOISE
