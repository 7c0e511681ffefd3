"""Which moves the search with gravity tries first. This changes its speed, but no verdict.

A move's score is a weighted sum of a few cheap features, plus noise, so that each restart goes
another way. A tile's *cover* is the number of tiles that would slide if it left. The *rest* of a
move is the pair of its kind that stays behind, if the kind had four tiles.
"""

import numpy as np

from llk_env.core.gravity import sweep_lanes
from llk_env.core.types import MAX_CELLS, Array
from llk_env.kernels.board import BoardView, lines_of, pack, unpack
from llk_env.kernels.jit import Record, inlined
from llk_env.kernels.primitives import count_ones, leading_zeros, start_of, trailing_zeros
from llk_env.kernels.vectors import CELL_LANES, equal, load_cells

_FIRST_NOISE, _NOISE_FOR_A_RESTART, _MOST_NOISE = 70, 6, 270

# Tuned on fresh deals. Each has a weight for gravity along one axis, and one for both axes.
_WEIGHTS = {
    "last": (400, 400),  # the move takes the last pair of its kind
    "last_cover": (-110, -110),
    "cover": (-70, -70),
    "opposite": (130, 130),  # its tiles lie in opposite quarters of the board
    "rest_along": (-33, 0),  # the distance between the rest's tiles, along gravity
    "rest_across": (13, 0),
    "rest_nearer": (0, -70),  # the smaller of those two distances
    "rest_cover": (-13, 0),
    "rest_opposite": (-60, -200),
    "rest_split": (-90, 0),  # across gravity, they lie in different halves
    "rest_in_line": (110, 0),
}
ORDER = np.dtype(
    [
        *((name, "i8") for name in _WEIGHTS),
        ("one_axis", "i8"),
        ("along_rows", "i8"),  # whether tiles slide along their rows
        ("behind_in_row", "i8", MAX_CELLS),  # by cell, the places whose tiles slide towards it
        ("behind_in_col", "i8", MAX_CELLS),
        ("quarter", "i1", MAX_CELLS),  # a bit for the half along gravity, and one for that across
    ]
)


def order_for(shape: tuple[int, ...], gravity: str) -> Array:
    """Makes the weights and the tables for one shape and gravity."""
    orders = np.zeros(1, ORDER)
    order, (rows, cols) = orders[0], shape
    lanes_through = np.zeros(rows * cols, int)
    for lanes in sweep_lanes(shape, gravity):
        row, col = np.divmod(lanes, cols)
        order["along_rows"] = row[0, 0] == row[0, 1]
        places = np.int64(2) << (col if order["along_rows"] else row)
        behind = places[:, ::-1].cumsum(axis=1)[:, ::-1] - places
        order["behind_in_row" if order["along_rows"] else "behind_in_col"][lanes] = behind
        lanes_through[lanes] += 1
    order["one_axis"] = lanes_through.max() <= 1
    for name, weights in _WEIGHTS.items():
        order[name] = weights[1 - order["one_axis"]]
    row, col = np.divmod(np.arange(rows * cols), cols)
    halves = row >= rows // 2, col >= cols // 2
    along, across = halves[::-1] if order["along_rows"] else halves
    order["quarter"][: rows * cols] = along + 2 * across
    return orders


@inlined
def _cover_of_tile(board: BoardView, order: Record, cell: int, partner: int) -> int:
    """Counts what stands behind a tile. Walls count too, but the tile's partner does not."""
    (row, col), (its_row, its_col) = lines_of(board, cell), lines_of(board, partner)
    in_row = board.row_bits[row] & ~((its_row == row) << its_col)
    in_col = board.col_bits[col] & ~((its_col == col) << its_row)
    in_row &= start_of(order.behind_in_row)[cell]
    in_col &= start_of(order.behind_in_col)[cell]
    return count_ones(in_row) + count_ones(in_col)


@inlined
def cover_of(board: BoardView, order: Record, pair: int) -> int:
    a, b = unpack(pair)
    return _cover_of_tile(board, order, a, b) + _cover_of_tile(board, order, b, a)


@inlined
def others_of_kind(board: BoardView, pair: int) -> tuple[int, int]:
    """Counts the other tiles of a pair's kind, up to three. If they are two, it gives the rest."""
    a, b = unpack(pair)
    size, count, rest = board.grid.size, 0, 0
    for first in range(0, size, CELL_LANES):
        found = equal(load_cells(board.cells, first), board.cells[a])
        found &= (1 << min(size - first, CELL_LANES)) - 1
        while found:
            cell = first + trailing_zeros(found)
            found &= found - 1
            if cell != a and cell != b:
                count, rest = count + 1, pack(rest, cell)
                if count > 2:
                    return count, rest
    return count, rest


@inlined
def _score_of_rest(board: BoardView, order: Record, rest: int) -> int:
    a, b = unpack(rest)
    (row_a, col_a), (row_b, col_b) = lines_of(board, a), lines_of(board, b)
    down, right = abs(row_a - row_b), abs(col_a - col_b)
    along, across = (right, down) if order.along_rows else (down, right)
    halves = start_of(order.quarter)[a] ^ start_of(order.quarter)[b]
    return (
        order.rest_along * along
        + order.rest_across * across
        + order.rest_nearer * min(along, across)
        + order.rest_cover * cover_of(board, order, rest)
        + order.rest_opposite * (halves == 3)
        + order.rest_split * (halves >> 1)
        + order.rest_in_line * (min(along, across) == 0)
    )


@inlined
def noise_of(word: int, restarts: int) -> int:
    """Turns a random word into noise. It grows with the restarts, as then the scores mislead."""
    scale = min(_FIRST_NOISE + _NOISE_FOR_A_RESTART * restarts, _MOST_NOISE)
    return scale * leading_zeros(word) + (word & 63)


@inlined
def score_of(board: BoardView, order: Record, pair: int, cover: int, others: int, rest: int) -> int:
    """Scores a move, given its `cover_of` and its `others_of_kind`. Higher is tried earlier."""
    if others == 0:
        return order.last + order.last_cover * cover
    a, b = unpack(pair)
    halves = start_of(order.quarter)[a] ^ start_of(order.quarter)[b]
    score = order.cover * cover + order.opposite * (halves == 3)
    return score + _score_of_rest(board, order, rest) if others == 2 else score
