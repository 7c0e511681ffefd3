"""The state of a batch of boards, and a view of one of them.

Cells are numbered row by row. Beside its cells a board keeps what makes links quick to test:

- `row_bits`, `col_bits`: which places of each line are blocked. Lines and bits count from the
  ring, so cell (row, col) is bit `col + 1` of `row_bits[row + 1]`.
- `row_reach`, `col_reach`: for each tile, the places that it sees along its row and column.
- `pairs`: all pairs of tiles of one kind, in action order; after `play`, also a few whose tiles
  have gone and so reach nothing. `legal`: those that link.
"""

import itertools
import math
from typing import NamedTuple

import numpy as np

from llk_env._checks import MAX_CELLS, MAX_SIDE, Array
from llk_env._kernels.jit import Pointer, Record, inlined, pasted
from llk_env._kernels.primitives import row_at

LINES = MAX_SIDE + 4  # the ring on both sides, rounded up to a power of two
RING_CELLS = MAX_CELLS + 4 * LINES


def _mian_chowla(count: int) -> list[int]:
    """The smallest rising numbers of which no two pairs have the same sum."""
    marks: list[int] = []
    sums: set[int] = set()
    for candidate in itertools.count():
        if all(candidate + mark not in sums for mark in reversed(marks)):
            marks.append(candidate)
            sums.update(candidate + mark for mark in marks)
            if len(marks) == count:
                break
    return marks


# A mark for each line. The sum of two indexes a table of pairs of lines, whichever comes first.
MARKS = _mian_chowla(MAX_SIDE + 2)

GRID = np.dtype(
    [
        ("rows", "i8"),
        ("cols", "i8"),
        ("size", "i8"),
        ("max_turns", "i8"),
        ("border", "i8"),
        ("lane_count", "i8"),
        ("lanes", "i2", (4 * MAX_SIDE, 3)),  # start, stride, length; tiles pack towards the start
        ("row_line", "i1", MAX_CELLS),  # each cell's row + 1
        ("col_line", "i1", MAX_CELLS),
        ("marks", "i8", len(MARKS)),
        ("cell_marks", "i8", MAX_CELLS),  # those of each cell's row and column, packed
    ]
)
COUNTS = np.dtype([("tiles", "i8"), ("pairs", "i8"), ("legal", "i8")])
SCRATCH = np.dtype(
    [
        ("between_rows", "i8", 2 * MARKS[-1] + 1),
        ("between_cols", "i8", 2 * MARKS[-1] + 1),
        ("swept", "i8", 2 * LINES),  # rows, then columns
        ("touched", "i8", 2 * LINES),
        ("queue", "i2", 2 * RING_CELLS),
        ("tiles", "i2", MAX_CELLS + 1),
        ("next_of_kind", "i2", MAX_CELLS + 1),
        ("first_of_kind", "i2", MAX_CELLS + 1),
    ]
)


class Boards(NamedTuple):
    """Storage, with a row for each board. `grid` and `scratch` are one record each, shared."""

    grid: Array
    scratch: Array
    counts: Array
    cells: Array
    row_bits: Array
    col_bits: Array
    row_reach: Array
    col_reach: Array
    pairs: Array
    legal: Array


class Board(NamedTuple):
    """One row of `Boards`."""

    grid: Record
    scratch: Record
    counts: Record
    cells: Pointer
    row_bits: Pointer
    col_bits: Pointer
    row_reach: Pointer
    col_reach: Pointer
    pairs: Pointer
    legal: Pointer


@pasted
def board_at(boards: Boards, index: int) -> Board:
    return Board(
        boards.grid[0],
        boards.scratch[0],
        boards.counts[index],
        row_at(boards.cells, index),
        row_at(boards.row_bits, index),
        row_at(boards.col_bits, index),
        row_at(boards.row_reach, index),
        row_at(boards.col_reach, index),
        row_at(boards.pairs, index),
        row_at(boards.legal, index),
    )


@inlined
def pack(a: int, b: int) -> int:
    """Two cell numbers, a < b, in one integer. Packed pairs sort as their actions do."""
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
