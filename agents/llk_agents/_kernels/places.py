"""Where each tile lies in the heap, for the features in `pairings`.

Stored weights depend on every number here: a change needs a new network name.
"""

import numpy as np

from llk_agents._kernels.analysis import DOWN, LEFT, RIGHT, UP
from llk_env.toolkit import EMPTY, MAX_CELLS
from llk_env.toolkit.kernels import (
    LINES,
    BoardView,
    Record,
    count_ones,
    fill,
    helper,
    lines_of,
    start_of,
    unpack,
    widened,
)

PLACES = np.dtype(
    [
        ("off_row", "i2", MAX_CELLS),  # by cell: rows between it and the middle line
        ("off_col", "i2", MAX_CELLS),
        ("cover_row", "i2", MAX_CELLS),  # tiles farther out in its column
        ("cover_col", "i2", MAX_CELLS),  # and in its row
        ("exposure", "i2", MAX_CELLS),
        ("slides", "i2", MAX_CELLS),  # two bits: a tile with a legal pair lies farther in
        ("covers", "i2", 4 * MAX_CELLS),  # by cell and direction, the tiles beyond it
        ("fixed_covers", "i2", 4 * MAX_CELLS),  # those of them without a legal pair
        ("free_in_row", "i8", LINES),  # bits, by line: the tiles with a legal pair
        ("free_in_col", "i8", LINES),
        ("beyond", "i8", 4 * MAX_CELLS),  # by cell and direction, a bit for each last pair
    ]
)


@helper
def _look_from(
    board: BoardView,
    work: Record,
    places: Record,
    way: int,
    step: int,
    lines: int,
    line_step: int,
    length: int,
) -> None:
    beyond, groups, starts = (
        start_of(places.beyond),
        start_of(work.group_of),
        start_of(work.group_start),
    )
    for line in range(lines):
        cell, last_pairs = line * line_step - (length - 1) * min(step, 0), 0
        for _ in range(length):
            beyond[4 * cell + way] = last_pairs
            group = groups[cell]
            is_last = (board.cells[cell] > EMPTY) & (starts[group + 1] - starts[group] == 2)
            last_pairs |= is_last << (group & 63)
            cell += step


@helper
def locate_tiles(board: BoardView, work: Record, places: Record) -> None:
    rows, cols, tiles = board.grid.rows, board.grid.cols, start_of(work.cell_of)
    free_in_row, free_in_col = start_of(places.free_in_row), start_of(places.free_in_col)
    covers, fixed_covers = start_of(places.covers), start_of(places.fixed_covers)
    fill(free_in_row, 0, rows + 2)
    fill(free_in_col, 0, cols + 2)
    for move in range(board.counts.legal):
        for cell in unpack(board.legal[move]):
            row, col = lines_of(board, cell)
            free_in_row[row] |= 1 << col
            free_in_col[col] |= 1 << row
    for tile in range(board.counts.tiles):
        cell = tiles[tile]
        row, col = lines_of(board, cell)
        column, line = board.col_bits[col] & (2 << rows) - 2, board.row_bits[row] & (2 << cols) - 2
        above, below = count_ones(column & (1 << row) - 1), count_ones(column >> (row + 1))
        left, right = count_ones(line & (1 << col) - 1), count_ones(line >> (col + 1))
        top, near = row <= rows // 2, col <= cols // 2
        start_of(places.off_row)[cell] = min(rows // 2 - row if top else row - rows // 2 - 1, 4)
        start_of(places.off_col)[cell] = min(cols // 2 - col if near else col - cols // 2 - 1, 5)
        vertical, horizontal = above if top else below, left if near else right
        start_of(places.cover_row)[cell] = min(vertical, 4)
        start_of(places.cover_col)[cell] = min(horizontal, 5)
        free_above, free_below = free_in_col[col] & (1 << row) - 1, free_in_col[col] & -2 << row
        free_left, free_right = free_in_row[row] & (1 << col) - 1, free_in_row[row] & -2 << col
        for way, (count, free) in enumerate(
            ((above, free_above), (below, free_below), (left, free_left), (right, free_right))
        ):
            covers[4 * cell + way], fixed_covers[4 * cell + way] = count, count - count_ones(free)
        top_half, left_half = (2 << rows // 2) - 1, (2 << cols // 2) - 1
        sinks = (free_below & top_half if top else free_above & ~top_half) != 0
        slips = (free_right & left_half if near else free_left & ~left_half) != 0
        start_of(places.slides)[cell] = 2 * sinks + slips
        shallow = min(vertical, horizontal, 3)
        start_of(places.exposure)[cell] = min(2 * shallow + (vertical != horizontal), 6)
    _look_from(board, work, places, widened(UP), cols, cols, widened(1), rows)
    _look_from(board, work, places, widened(DOWN), -cols, cols, widened(1), rows)
    _look_from(board, work, places, widened(LEFT), widened(1), rows, cols, cols)
    _look_from(board, work, places, widened(RIGHT), widened(-1), rows, cols, cols)
