"""The storage of a batch of boards, and a view of one of them.

Cells are numbered row by row. Beside its cells and its `legal` pairs a board has, to find them:

- `row_bits`, `col_bits`: which places of each line are blocked. Lines and bits count from the
  ring, so cell (row, col) is bit `col + 1` of `row_bits[row + 1]`.
- `row_reach`, `col_reach`: for each tile, the places that it sees along its row and column.
- `pairs`: the pairs of tiles of one kind that are worth testing, in action order.

Where no tile moves, each board keeps these from move to move. Otherwise all boards share one set.
"""

import math
from typing import NamedTuple

import numpy as np

from llk_env.core.types import MAX_CELLS, MAX_SIDE, Array
from llk_env.kernels.jit import Pointer, Record, expanded, inlined
from llk_env.kernels.primitives import row_at, rows_from, start_of
from llk_env.kernels.vectors import CELL_LANES

LINES = MAX_SIDE + 4  # the ring on both sides, rounded up to a power of two
RING_CELLS = MAX_CELLS + 4 * LINES
MOST_SWEEPS = 4

GRID = np.dtype(
    [
        ("rows", "i8"),
        ("cols", "i8"),
        ("size", "i8"),
        ("max_turns", "i8"),
        ("border", "i8"),
        ("moves_tiles", "i8"),
        ("sweeps", "i8"),
        ("stride", "i8", MOST_SWEEPS),  # from a lane's first cell, where tiles land, to its second
        ("lane_length", "i8", MOST_SWEEPS),
        ("lane_start", "i2", (MOST_SWEEPS, MAX_CELLS)),  # by cell
        # A bit for each cell whose lane also holds cell + abs(stride).
        ("joined", "i8", (MOST_SWEEPS, MAX_CELLS // CELL_LANES)),
        ("line_width", "i8"),  # 16, 32 or 64: enough bits for a line, and lanes for all lines
        ("fixed_effort", "i8"),
        ("row_line", "i1", MAX_CELLS),  # each cell's row + 1
        ("col_line", "i1", MAX_CELLS),
        ("rows_before", "i8", MAX_CELLS),  # by cell, a bit for each line before its own
        ("cols_before", "i8", MAX_CELLS),
        ("hash_weights", "i4", MAX_CELLS),
    ]
)
COUNTS = np.dtype([("tiles", "i8"), ("pairs", "i8"), ("legal", "i8")])
SCRATCH = np.dtype(
    [
        ("lines_16", "i2", 2 * LINES),  # each of these holds the rows, then the columns
        ("lines_32", "i4", 2 * LINES),
        ("lines_64", "i8", 2 * LINES),
        ("swept", "i8", 2 * LINES),
        ("touched", "i8", 2 * LINES),
        ("tile_bits", "i8", LINES),  # by row line, as `row_bits`
        ("twin_bits", "i8", LINES),  # the tiles that touch one of their kind
        ("tiles", "i2", MAX_CELLS),  # a list of cells
        ("kinds", "i2", MAX_CELLS + 64),  # what stands on those cells
        ("by_kind", "i4", MAX_CELLS + 2),
        ("queue", "i2", 2 * RING_CELLS),
    ]
)


class Storage(NamedTuple):
    """A row for each board, and some spare rows of `cells` for vectors to read into."""

    grid: Array
    scratch: Array
    counts: Array
    cells: Array
    legal: Array
    row_bits: Array
    col_bits: Array
    row_reach: Array
    col_reach: Array
    pairs: Array


class BoardView(NamedTuple):
    """One board of a `Storage`."""

    grid: Record
    scratch: Record
    counts: Record
    cells: Pointer
    legal: Pointer
    row_bits: Pointer
    col_bits: Pointer
    row_reach: Pointer
    col_reach: Pointer
    pairs: Pointer


@expanded
def board_at(storage: Storage, index: int) -> BoardView:
    own = min(index, len(storage.pairs) - 1)
    return BoardView(
        storage.grid[0],
        storage.scratch[0],
        storage.counts[index],
        rows_from(storage.cells, index),
        row_at(storage.legal, index),
        row_at(storage.row_bits, own),
        row_at(storage.col_bits, own),
        row_at(storage.row_reach, own),
        row_at(storage.col_reach, own),
        row_at(storage.pairs, own),
    )


@inlined
def lines_of(board: BoardView, cell: int) -> tuple[int, int]:
    """Gives a cell's row and column, counted from the ring."""
    return start_of(board.grid.row_line)[cell], start_of(board.grid.col_line)[cell]


@inlined
def effort(board: BoardView) -> int:
    """Estimates what finding its legal pairs took, in units of a few nanoseconds."""
    return board.grid.fixed_effort + board.counts.pairs


@inlined
def pack(a: int, b: int) -> int:
    """Packs two cell numbers, a < b, in one integer. Packed pairs sort as their actions do."""
    return a << 16 | b


@inlined
def unpack(pair: int) -> tuple[int, int]:
    return pair >> 16, pair & 0xFFFF


@inlined
def action_of(pair: int, size: int) -> int:
    a, b = unpack(pair)
    return (a * (2 * size - a - 1) >> 1) + b - a - 1


@inlined
def pair_of(action: int, size: int) -> int:
    # Counted from the last action, the first cells own runs of 1, 2, 3, ... actions.
    from_end = (size * (size - 1) >> 1) - 1 - action
    run = int(math.sqrt(8 * from_end + 1) - 1) >> 1
    return pack(size - 2 - run, size - 1 - from_end + (run * (run + 1) >> 1))


@inlined
def copy(source: Pointer, target: Pointer, count: int) -> None:
    for index in range(count):
        target[index] = source[index]


@inlined
def fill(target: Pointer, value: int, count: int) -> None:
    for index in range(count):
        target[index] = value
