"""A board's rows and columns as bit masks, read from its cells with vectors."""

from llk_env.core.types import EMPTY
from llk_env.kernels.board import LINES, BoardView, copy
from llk_env.kernels.jit import Pointer, Record, helper, inlined
from llk_env.kernels.primitives import count_ones, start_of, trailing_zeros, widened
from llk_env.kernels.vectors import (
    CELL_LANES,
    disjoint,
    equal,
    greater,
    load_16,
    load_32,
    load_64,
    load_cells,
)

ROWS, COLS = widened(0), widened(LINES)  # where each starts in the scratch's lines


@inlined
def stage_lines(board: BoardView, which: int, bits: Pointer, count: int) -> None:
    """Copies the rows or the columns, for `clear_lines`, into lanes as narrow as can be."""
    if board.grid.line_width == 16:
        copy(bits, start_of(board.scratch.lines_16[which:]), count)
    elif board.grid.line_width == 32:
        copy(bits, start_of(board.scratch.lines_32[which:]), count)
    else:
        copy(bits, start_of(board.scratch.lines_64[which:]), count)


@inlined
def clear_lines(scratch: Record, width: int, which: int, places: int) -> int:
    """Sets a bit for each staged row, or column, in which all these places are free.

    places    0 1 1 0
    row 0     1 0 0 1   ->  1
    row 1     1 1 0 0   ->  0
    """
    if width == 16:
        return disjoint(load_16(start_of(scratch.lines_16), which), places)
    if width == 32:
        return disjoint(load_32(start_of(scratch.lines_32), which), places)
    return disjoint(load_64(start_of(scratch.lines_64), which), places)


@helper
def map_lines(board: BoardView) -> None:
    """Derives the line masks, the tiles' and twins' bits and the number of tiles from the cells."""
    grid, scratch, cells = board.grid, board.scratch, board.cells
    rows, cols, closed = grid.rows, grid.cols, 1 - grid.border
    inside = (2 << cols) - 2
    # One bit past the far side of the ring stops every scan.
    row_ends, col_ends = closed | (2 + closed) << (cols + 1), closed | (2 + closed) << (rows + 1)
    board.row_bits[0] = board.row_bits[rows + 1] = row_ends
    count = twins_above = 0
    for row in range(rows):
        empty = tiles = twins_right = twins_below = col = 0
        while col < cols:
            cell = row * cols + col
            here = load_cells(cells, cell)
            empty |= equal(here, EMPTY) << (col + 1)
            tiles |= greater(here, EMPTY) << (col + 1)
            twins_right |= equal(here, load_cells(cells, cell + 1)) << (col + 1)
            twins_below |= equal(here, load_cells(cells, cell + cols)) << (col + 1)
            col += CELL_LANES
        board.row_bits[row + 1] = row_ends | inside & ~empty
        scratch.tile_bits[row + 1] = tiles & inside
        # Chance matches beyond the board's edge only cost a needless test.
        scratch.twin_bits[row + 1] = twins_right | twins_right << 1 | twins_below | twins_above
        twins_above = twins_below
        count += count_ones(tiles & inside)
    board.counts.tiles = count

    stage_lines(board, ROWS, board.row_bits, rows + 2)
    width, inner_rows = grid.line_width, (2 << rows) - 2
    board.col_bits[0] = board.col_bits[cols + 1] = col_ends
    for col in range(1, cols + 1):
        board.col_bits[col] = col_ends | inner_rows & ~clear_lines(scratch, width, ROWS, 1 << col)


@helper
def list_tiles(board: BoardView, all_of_them: int) -> int:
    """Lists tiles in `scratch.tiles` and `scratch.kinds`, in reading order, and counts them.

    Unless all are wanted, it leaves out those that cannot link: a path must leave a tile through
    a free neighbour, or end at once on an equal one.
    """
    scratch, bits, cols, count = board.scratch, board.row_bits, board.grid.cols, 0
    tiles, kinds = start_of(scratch.tiles), start_of(scratch.kinds)
    for row in range(1, board.grid.rows + 1):
        enclosed = bits[row] << 1 & bits[row] >> 1 & bits[row - 1] & bits[row + 1]
        wanted = scratch.tile_bits[row] & (~enclosed | scratch.twin_bits[row] | -all_of_them)
        while wanted:
            cell = (row - 1) * cols + trailing_zeros(wanted) - 1
            tiles[count], kinds[count] = cell, board.cells[cell]
            count += 1
            wanted &= wanted - 1
    return count


@inlined
def map_tiles(board: BoardView) -> None:
    map_lines(board)
    list_tiles(board, widened(1))
