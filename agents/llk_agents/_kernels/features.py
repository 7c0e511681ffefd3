"""What the networks see of a board, as rows of one embedding table.

No feature depends on a kind's number or on the board's size, and none plays a move. A *relation*
describes a tile's partner: where it lies, and what stands on the cheapest two-turn path to it.
A *bag* is a list of rows to be summed, stored as `items[offsets[i]:offsets[i + 1]]`.

Stored weights depend on every number here: a change needs a new weights format.
"""

from typing import NamedTuple

import numpy as np

from llk_env._checks import EMPTY, MAX_CELLS, MAX_KINDS, WALL, Array
from llk_env._kernels.board import (
    LINES,
    Board,
    Boards,
    board_at,
    fill,
    pair_of,
    unpack,
)
from llk_env._kernels.jit import Pointer, Record, helper, inlined, kernel
from llk_env._kernels.moves import load
from llk_env._kernels.primitives import count_ones, row_at, start_of

PARTNERS = 5  # a tile is related to this many of its kind before and after it
_FREE_COST, _STUCK_COST, _WALL_COST = 1, 3, 16  # of a blocker with a legal pair, without, a wall
_UP, _DOWN, _LEFT, _RIGHT = range(4)
_NONE = -1

# A tile's state: whether its kind is down to two, times five grades of its cheapest path.
_STATES = 10
_SIZES = (2 * 15 * 6, 2 * 16 * 5 * 3, 2 * 3 * 3 * 2 * 3, 2 * 8 * 8 * 3)
_SIZES += (3 * 16, _STATES * 8 * 8, _STATES * 5 * 5, 4 * _STATES * (_STATES + 2))  # type: ignore[assignment]
_OFFSET, _PATH, _CROSSING, _DEPTHS, _OWN, _COLUMN, _ROW, _NEIGHBOUR, FEATURES = (
    int(start) for start in np.cumsum((0, *_SIZES))
)
RELATION_ITEMS = 4
OWN_ITEMS = 7
# Around a pair: the pair, the rest of its kind, its neighbours, and all tiles in each direction.
CONTEXT_BAGS = 7

WORKSPACE = np.dtype(
    [
        ("down_sums", "i4", LINES * LINES),  # [column line][row line]: cost above that place
        ("down_sums_by_row", "i4", LINES * LINES),
        ("across_sums", "i4", LINES * LINES),  # [row line][column line]: cost left of that place
        ("across_sums_by_col", "i4", LINES * LINES),
        ("kinds_beyond", "i8", 4 * MAX_CELLS),  # by cell and direction, a bit for each kind
        ("tiles_beyond", "i2", 4 * MAX_CELLS),
        ("neighbour", "i2", 4 * MAX_CELLS),
        ("path_cost", "i2", PARTNERS * MAX_CELLS),  # from a tile to each later one of its kind
        ("cell_cost", "i2", MAX_CELLS),
        ("cheapest", "i2", MAX_CELLS),
        ("state", "i2", MAX_CELLS),
        ("cell_of", "i2", MAX_CELLS),  # tiles are numbered kind by kind
        ("tile_of", "i2", MAX_CELLS),
        ("group_of", "i2", MAX_CELLS),  # by cell; groups are kinds in order of first appearance
        ("group_start", "i2", MAX_KINDS + 2),
        ("group_of_kind", "i2", MAX_KINDS + 1),
        ("groups", "i8"),
    ]
)


class TileBags(NamedTuple):
    items: Array  # features
    offsets: Array  # a bag for each tile
    group_offsets: Array  # each group's tiles
    board_offsets: Array  # each board's groups


class PairBags(NamedTuple):
    context_items: Array  # tiles
    context_offsets: Array  # CONTEXT_BAGS bags for each pair
    rest_items: Array  # features: the relation of two tiles that the pair leaves
    rest_offsets: Array


@helper
def _group_tiles(board: Board, work: Record) -> None:
    tiles, count = start_of(board.scratch.tiles), board.counts.tiles
    fill(start_of(work.group_of_kind), _NONE, MAX_KINDS + 1)
    groups = tile = 0
    for index in range(count):
        cell = tiles[index]
        kind = board.cells[cell]
        if work.group_of_kind[kind] == _NONE:
            work.group_of_kind[kind] = groups
            work.group_start[groups] = tile
            while cell != MAX_CELLS:
                work.cell_of[tile], work.tile_of[cell], work.group_of[cell] = cell, tile, groups
                tile += 1
                cell = board.scratch.next_of_kind[cell]
            groups += 1
    work.group_start[groups] = tile
    work.groups = groups


@helper
def _sum_costs(board: Board, work: Record) -> None:
    rows, cols, costs = board.grid.rows, board.grid.cols, start_of(work.cell_cost)
    for cell in range(rows * cols):
        value = board.cells[cell]
        costs[cell] = _STUCK_COST * (value > EMPTY) + _WALL_COST * (value == WALL)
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
def _path_cost(board: Board, work: Record, a: int, b: int) -> int:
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
def _span(work: Record, cell: int) -> tuple[int, int]:
    """The first tile of a cell's kind, and the one after the last."""
    return work.group_start[work.group_of[cell]], work.group_start[work.group_of[cell] + 1]


@helper
def _grade_tiles(board: Board, work: Record) -> None:
    fill(start_of(work.cheapest), 15, board.counts.tiles)
    for tile in range(board.counts.tiles):
        cell = work.cell_of[tile]
        first, end = _span(work, cell)
        for other in range(tile + 1, min(end, tile + 1 + PARTNERS)):
            cost = min(_path_cost(board, work, cell, work.cell_of[other]), 15)
            work.path_cost[tile * PARTNERS + other - tile - 1] = cost
            work.cheapest[tile] = min(work.cheapest[tile], cost)
            work.cheapest[other] = min(work.cheapest[other], cost)
        cost = work.cheapest[tile]
        grade = int(cost > 0) + int(cost > 2) + int(cost > 5) + int(cost > 9)
        work.state[cell] = 2 * grade + (end - first == 2)


@helper
def _look_along(board: Board, work: Record, way: int, cell: int, step: int, length: int) -> None:
    """Walks a line against `way`, noting for each tile what lies beyond it in that direction."""
    last_pairs, tiles, nearest = 0, 0, _NONE
    for _ in range(length):
        if board.cells[cell] > EMPTY:
            work.kinds_beyond[4 * cell + way] = last_pairs
            work.tiles_beyond[4 * cell + way] = tiles
            work.neighbour[4 * cell + way] = nearest
            last_pairs |= (work.state[cell] & 1) << (work.group_of[cell] & 63)
            tiles += 1
            nearest = cell
        cell += step


@helper
def _study(board: Board, work: Record) -> None:
    _group_tiles(board, work)
    _sum_costs(board, work)
    _grade_tiles(board, work)
    rows, cols = board.grid.rows, board.grid.cols
    for way in range(4):
        vertical, forwards = way <= _DOWN, way in (_UP, _LEFT)
        lines, length = (cols, rows) if vertical else (rows, cols)
        line_step, step = (1, cols) if vertical else (cols, 1)
        for line in range(lines):
            start = line * line_step + (0 if forwards else (length - 1) * step)
            _look_along(board, work, way, start, step if forwards else -step, length)


@inlined
def _crossed(work: Record, a: int, b: int, way: int, opposite: int) -> int:
    """How many last pairs have one tile beyond `a` and the other on the opposite side of `b`."""
    beyond = start_of(work.kinds_beyond)
    one = beyond[4 * a + way] & beyond[4 * b + opposite]
    other = beyond[4 * a + opposite] & beyond[4 * b + way]
    return min(count_ones(one | other), 2)


@inlined
def _relate(board: Board, work: Record, tile: int, other: int, items: Pointer, at: int) -> None:
    a, b = work.cell_of[tile], work.cell_of[other]
    down = board.grid.row_line[b] - board.grid.row_line[a]
    right = board.grid.col_line[b] - board.grid.col_line[a]
    last, apart = work.state[a] & 1, min(abs(right), 2)
    cost = work.path_cost[min(tile, other) * PARTNERS + min(abs(other - tile), PARTNERS) - 1]
    corner = board.cells[a + right]
    twins = (corner > EMPTY) & (corner == board.cells[b - right]) & (down * right != 0)
    crossing = _crossed(work, a, b, _UP, _DOWN) * 3 + _crossed(work, a, b, _LEFT, _RIGHT)
    depths = min(work.tiles_beyond[4 * a + _UP], 7) * 8 + min(work.tiles_beyond[4 * b + _UP], 7)
    side = max(-2, min(right, 2)) + 2
    items[at] = _OFFSET + (last * 15 + max(-7, min(down, 7)) + 7) * 6 + min(abs(right), 5)
    items[at + 1] = _PATH + ((last * 16 + cost) * 5 + side) * 3 + min(abs(down), 2)
    items[at + 2] = _CROSSING + ((last * 9 + crossing) * 2 + twins) * 3 + apart
    items[at + 3] = _DEPTHS + (last * 64 + depths) * 3 + apart


@helper
def _write_tile(board: Board, work: Record, tile: int, items: Pointer, at: int) -> int:
    cell = work.cell_of[tile]
    first, end = _span(work, cell)
    state, beyond = work.state[cell], start_of(work.tiles_beyond)
    above, below = min(beyond[4 * cell + _UP], 7), min(beyond[4 * cell + _DOWN], 7)
    left, right = min(beyond[4 * cell + _LEFT], 4), min(beyond[4 * cell + _RIGHT], 4)
    items[at] = _OWN + min((end - first - 1) >> 1, 2) * 16 + work.cheapest[tile]
    items[at + 1] = _COLUMN + (state * 8 + above) * 8 + below
    items[at + 2] = _ROW + (state * 5 + left) * 5 + right
    for way in range(4):
        neighbour = work.neighbour[4 * cell + way]
        theirs = _STATES
        if neighbour != _NONE:
            alike = board.cells[neighbour] == board.cells[cell]
            theirs = _STATES + 1 if alike else work.state[neighbour]
        items[at + 3 + way] = _NEIGHBOUR + (way * _STATES + state) * (_STATES + 2) + theirs
    at += OWN_ITEMS
    for other in range(max(first, tile - PARTNERS), min(end, tile + 1 + PARTNERS)):
        if other != tile:
            _relate(board, work, tile, other, items, at)
            at += RELATION_ITEMS
    return at


@helper
def _write_pair(board: Board, work: Record, pair: int, base: int, bags: PairBags, row: int) -> None:
    """`base` is the number, in the whole batch, of this board's first tile."""
    items, offsets, bag = bags.context_items, bags.context_offsets, row * CONTEXT_BAGS
    a, b = unpack(pair)
    at = offsets[bag]
    items[at], items[at + 1] = base + work.tile_of[a], base + work.tile_of[b]
    offsets[bag + 1] = at = at + 2
    first, end = _span(work, a)
    for tile in range(first, min(end, first + 2 + PARTNERS)):
        if work.cell_of[tile] != a and work.cell_of[tile] != b:
            items[at] = base + tile
            at += 1
    offsets[bag + 2] = at
    rest_at = bags.rest_offsets[row]
    if at - offsets[bag + 1] >= 2:
        one, other = items[offsets[bag + 1]] - base, items[offsets[bag + 1] + 1] - base
        _relate(board, work, one, other, start_of(bags.rest_items), rest_at)
        rest_at += RELATION_ITEMS
    bags.rest_offsets[row + 1] = rest_at
    for cell in (a, b):
        for way in range(4):
            if work.neighbour[4 * cell + way] != _NONE:
                items[at] = base + work.tile_of[work.neighbour[4 * cell + way]]
                at += 1
    offsets[bag + 3] = at
    for way in range(4):
        for cell in (a, b):
            beyond = work.neighbour[4 * cell + way]
            while beyond != _NONE:
                items[at] = base + work.tile_of[beyond]
                at += 1
                beyond = work.neighbour[4 * beyond + way]
        offsets[bag + 4 + way] = at


@kernel
def describe_boards(
    boards: Boards,
    workspaces: Array,
    positions: Array,
    actions: Array,
    tiles: TileBags,
    pairs: PairBags,
) -> tuple[int, int, int]:
    """Fills the bags of all tiles, and of each action other than -1, a row of them for a board.

    Returns the numbers of tiles, groups and pairs; pairs is -1 if some action is not two tiles.
    """
    board, work = board_at(boards, 0), workspaces[0]
    tile_count = group_count = pair_count = 0
    tiles.offsets[0] = tiles.group_offsets[0] = tiles.board_offsets[0] = 0
    pairs.context_offsets[0] = pairs.rest_offsets[0] = 0
    for index in range(len(positions)):
        load(board, row_at(positions, index))
        _study(board, work)
        at = tiles.offsets[tile_count] + 0
        for tile in range(board.counts.tiles):
            at = _write_tile(board, work, tile, start_of(tiles.items), at)
            tiles.offsets[tile_count + tile + 1] = at
        for group in range(1, work.groups + 1):
            tiles.group_offsets[group_count + group] = tile_count + work.group_start[group]
        for action in actions[index]:
            if action >= 0:
                pair = pair_of(action, board.grid.size)
                a, b = unpack(pair)
                if board.cells[a] <= EMPTY or board.cells[a] != board.cells[b]:
                    return 0, 0, -1
                _write_pair(board, work, pair, tile_count, pairs, pair_count)
                pair_count += 1
        tile_count += board.counts.tiles
        group_count += work.groups
        tiles.board_offsets[index + 1] = group_count
    return tile_count, group_count, pair_count


@kernel
def spread_gradients(gradients: Array, items: Array, offsets: Array, rows: Array) -> None:
    """The backward pass of summing bags: adds each bag's gradient to each of its rows."""
    width = rows.shape[1]
    for bag in range(len(offsets) - 1):
        source = row_at(gradients, bag)
        for at in range(offsets[bag], offsets[bag + 1]):
            target = row_at(rows, items[at])
            for column in range(width):
                target[column] += source[column]
