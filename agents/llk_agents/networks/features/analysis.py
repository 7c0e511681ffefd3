"""Facts about a board that all features share: kinds, blocked paths, and what lies around.

A network for hidden tiles gets their counts inside the board: see `networks.base.with_counts`.
Face-down tiles block paths and cover others, but are not numbered as tiles.
"""

import threading

import numpy as np

from llk_env import EMPTY, HIDDEN, WALL
from llk_env.core.types import MAX_CELLS, MAX_KINDS, Array
from llk_env.kernels.board import LINES, BoardView, fill, unpack
from llk_env.kernels.jit import Pointer, Record, helper, inlined
from llk_env.kernels.lines import list_tiles
from llk_env.kernels.primitives import count_ones, start_of, widened

PARTNERS = 5  # a tile is related to this many of its kind before and after it
# The cost of a blocker: a tile with a legal pair, a tile without one, and a wall.
_FREE_COST, _STUCK_COST, _WALL_COST = 1, 3, 16
UP, DOWN, LEFT, RIGHT = range(4)
NONE = -1


WORKSPACE = np.dtype(
    [
        ("down_sums", "i4", LINES * LINES),  # [column line][row line]: cost above that place
        ("down_sums_by_row", "i4", LINES * LINES),
        ("across_sums", "i4", LINES * LINES),  # [row line][column line]: cost left of that place
        ("across_sums_by_col", "i4", LINES * LINES),
        ("kinds_beyond", "i8", 4 * MAX_CELLS),  # by cell and direction, a bit for each last pair
        ("tiles_beyond", "i2", 4 * MAX_CELLS),
        ("neighbour", "i2", 4 * MAX_CELLS),
        ("path_cost", "i2", PARTNERS * MAX_CELLS),  # from a tile to each later one of its kind
        ("cell_cost", "i2", MAX_CELLS),
        ("cheapest", "i2", MAX_CELLS),  # by tile: the least of its path costs
        ("state", "i2", MAX_CELLS),  # by cell; see `tiles`
        ("cell_of", "i2", MAX_CELLS),  # tiles are numbered kind by kind
        ("tile_of", "i2", MAX_CELLS),
        ("group_of", "i2", MAX_CELLS),  # by cell; groups are kinds in order of first appearance
        ("group_start", "i2", MAX_KINDS + 3),
        ("group_of_kind", "i2", MAX_KINDS + 1),
        ("is_last", "i2", MAX_CELLS),  # by cell: whether its kind is down to two tiles
        ("groups", "i8"),
        ("unseen", "i2", MAX_KINDS + 1),  # by kind: its face-down tiles
        ("free_in_row", "i8", LINES),  # bits, by line: the tiles with a legal pair
        ("free_in_col", "i8", LINES),
        ("places", "i2", (MAX_CELLS, 16)),  # by cell; `pairings` names the columns
    ]
)
_THREAD = threading.local()


def own_workspace() -> Array:
    """The workspace of the calling thread."""
    if not hasattr(_THREAD, "workspace"):
        _THREAD.workspace = np.zeros(1, WORKSPACE)
    return _THREAD.workspace


@helper
def _group_tiles(board: BoardView, work: Record) -> None:
    """Numbers the tiles kind by kind."""
    count = list_tiles(board, widened(1))
    tiles, kinds = start_of(board.scratch.tiles), start_of(board.scratch.kinds)
    group_of_kind, starts = start_of(work.group_of_kind), start_of(work.group_start)
    fill(group_of_kind, NONE, MAX_KINDS + 1)
    fill(starts, 0, MAX_KINDS + 3)
    groups = 0
    for index in range(count):
        if group_of_kind[kinds[index]] == NONE:
            group_of_kind[kinds[index]] = groups
            groups += 1
        starts[group_of_kind[kinds[index]] + 2] += 1
    for group in range(groups):
        starts[group + 2] += starts[group + 1]
    # Each group's start stands one place late, and moves on to its end as the group fills.
    for index in range(count):
        cell, group = tiles[index], group_of_kind[kinds[index]]
        tile = starts[group + 1]
        starts[group + 1] += 1
        work.cell_of[tile], work.tile_of[cell], work.group_of[cell] = cell, tile, group
    work.groups = groups
    unseen = start_of(work.unseen)
    fill(unseen, 0, MAX_KINDS + 1)
    for cell in range(board.grid.size):
        if board.cells[cell] < HIDDEN:
            unseen[HIDDEN - board.cells[cell]] += 1
    for index in range(count):
        first, end = kind_span(work, tiles[index])
        # Without hidden counts, assume the one face-down tile that makes the kind's total even.
        unseen[kinds[index]] += (end - first + unseen[kinds[index]]) & 1
        work.is_last[tiles[index]] = end - first + unseen[kinds[index]] == 2


@helper
def _sum_costs(board: BoardView, work: Record) -> None:
    rows, cols, costs = board.grid.rows, board.grid.cols, start_of(work.cell_cost)
    for cell in range(rows * cols):
        value = board.cells[cell]
        is_tile = (value > EMPTY) | (value < WALL)
        costs[cell] = _STUCK_COST * is_tile + _WALL_COST * (value == WALL)
    for move in range(board.counts.legal):
        a, b = unpack(board.legal[move])
        costs[a] = costs[b] = _FREE_COST
    down, across = start_of(work.down_sums), start_of(work.across_sums)
    _running_sums(costs, cols, 1, rows, cols, down, start_of(work.down_sums_by_row))
    _running_sums(costs, rows, cols, cols, 1, across, start_of(work.across_sums_by_col))


@helper
def _running_sums(
    costs: Pointer, lines: int, line_step: int, length: int, step: int, sums: Pointer, flip: Pointer
) -> None:
    """The cost before each place of each line, the ring included; `flip` is the transpose."""
    for place in range(length + 3):
        flip[place * LINES] = flip[place * LINES + lines + 1] = 0
    for line in range(1, lines + 1):
        total = 0
        sums[line * LINES] = 0
        for place in range(1, length + 1):
            sums[line * LINES + place] = flip[place * LINES + line] = total
            total += costs[(line - 1) * line_step + (place - 1) * step]
        sums[line * LINES + length + 1] = sums[line * LINES + length + 2] = total
        flip[(length + 1) * LINES + line] = total


@inlined
def _cheapest_crossing(
    legs: Pointer, spans: Pointer, ends: tuple[int, int, int, int], first: int, last: int
) -> int:
    """The cheapest path that leaves both tiles along their lines and crosses between those."""
    line_a, place_a, line_b, place_b = ends
    a, b = line_a * LINES, line_b * LINES
    before_a, after_a = legs[a + place_a], legs[a + place_a + 1]
    before_b, after_b = legs[b + place_b], legs[b + place_b + 1]
    near, far = (min(line_a, line_b) + 1) * LINES, max(line_a, line_b) * LINES
    best = 1 << 14
    for place in range(first, last + 1):
        leg_a = max(before_a - legs[a + place], legs[a + place + 1] - after_a)
        leg_b = max(before_b - legs[b + place], legs[b + place + 1] - after_b)
        best = min(best, leg_a + leg_b + spans[far + place] - spans[near + place])
    return best


@helper
def path_cost(board: BoardView, work: Record, a: int, b: int) -> int:
    grid, best = board.grid, 1 << 14
    row_a, col_a = grid.row_line[a], grid.col_line[a]
    row_b, col_b = grid.row_line[b], grid.col_line[b]
    if col_a != col_b:
        legs, spans = start_of(work.down_sums), start_of(work.across_sums_by_col)
        ends = col_a, row_a, col_b, row_b
        best = _cheapest_crossing(legs, spans, ends, 1 - grid.border, grid.rows + grid.border)
    if row_a != row_b and best:
        legs, spans = start_of(work.across_sums), start_of(work.down_sums_by_row)
        ends = row_a, col_a, row_b, col_b
        other = _cheapest_crossing(legs, spans, ends, 1 - grid.border, grid.cols + grid.border)
        best = min(best, other)
    return best


@inlined
def kind_span(work: Record, cell: int) -> tuple[int, int]:
    """The first tile of a cell's kind, and the one after the last."""
    return work.group_start[work.group_of[cell]], work.group_start[work.group_of[cell] + 1]


@inlined
def crossed(work: Record, a: int, b: int, way: int, opposite: int) -> int:
    """How many last pairs have one tile beyond `a` and the other on the opposite side of `b`."""
    beyond = start_of(work.kinds_beyond)
    one = beyond[4 * a + way] & beyond[4 * b + opposite]
    other = beyond[4 * a + opposite] & beyond[4 * b + way]
    return count_ones(one | other)


@helper
def _look_along(
    board: BoardView, work: Record, way: int, cell: int, step: int, length: int
) -> None:
    """Walks a line against `way`, noting for each tile what lies beyond it in that direction."""
    last_pairs, tiles, nearest = 0, 0, NONE
    for _ in range(length):
        if board.cells[cell] > EMPTY:
            work.kinds_beyond[4 * cell + way] = last_pairs
            work.tiles_beyond[4 * cell + way] = tiles
            work.neighbour[4 * cell + way] = nearest
            last_pairs |= widened(work.is_last[cell]) << (work.group_of[cell] & 63)
            tiles += 1
            nearest = cell
        tiles += board.cells[cell] < WALL
        cell += step


@helper
def analyse(board: BoardView, work: Record) -> None:
    _group_tiles(board, work)
    _sum_costs(board, work)
    rows, cols = board.grid.rows, board.grid.cols
    for way in range(4):
        vertical, forwards = way <= DOWN, way in (UP, LEFT)
        lines, length = (cols, rows) if vertical else (rows, cols)
        line_step, step = (1, cols) if vertical else (cols, 1)
        for line in range(lines):
            start = line * line_step + (0 if forwards else (length - 1) * step)
            _look_along(board, work, way, start, step if forwards else -step, length)
