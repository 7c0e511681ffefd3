"""What the networks see of a board, as rows of one embedding table.

No feature depends on a kind's number or on the board's size, and none plays a move. A *relation*
describes a tile's partner: where it lies, and what stands on the cheapest two-turn path to it.
A *bag* is a list of rows to be summed, stored as `items[offsets[i]:offsets[i + 1]]`.

Stored weights depend on every number here: a change needs a new network name.
"""

from typing import NamedTuple

import numpy as np

from llk_agents._kernels.analysis import (
    DOWN,
    LEFT,
    NONE,
    PARTNERS,
    RIGHT,
    STATES,
    UP,
    analyse,
    kind_span,
)
from llk_env.toolkit import EMPTY, Array
from llk_env.toolkit.kernels import (
    BoardView,
    Pointer,
    Record,
    Storage,
    board_at,
    count_ones,
    helper,
    inlined,
    kernel,
    load,
    pair_of,
    row_at,
    start_of,
    unpack,
)

_SIZES = (
    *(2 * 15 * 6, 2 * 16 * 5 * 3, 2 * 3 * 3 * 2 * 3, 2 * 8 * 8 * 3),  # of a relation
    *(3 * 16, STATES * 8 * 8, STATES * 5 * 5, 4 * STATES * (STATES + 2)),  # of a tile
)
_OFFSET, _PATH, _CROSSING, _DEPTHS, _OWN, _COLUMN, _ROW, _NEIGHBOUR, FEATURES = (
    int(start) for start in np.cumsum((0, *_SIZES))
)
RELATION_ITEMS = 4
OWN_ITEMS = 7
# Around a pair: the pair, the rest of its kind, its neighbours, and all tiles in each direction.
CONTEXT_BAGS = 7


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


@inlined
def _crossed(work: Record, a: int, b: int, way: int, opposite: int) -> int:
    """How many last pairs have one tile beyond `a` and the other on the opposite side of `b`."""
    beyond = start_of(work.kinds_beyond)
    one = beyond[4 * a + way] & beyond[4 * b + opposite]
    other = beyond[4 * a + opposite] & beyond[4 * b + way]
    return min(count_ones(one | other), 2)


@inlined
def _relate(board: BoardView, work: Record, tile: int, other: int, items: Pointer, at: int) -> None:
    a, b = work.cell_of[tile], work.cell_of[other]
    down = board.grid.row_line[b] - board.grid.row_line[a]
    right = board.grid.col_line[b] - board.grid.col_line[a]
    last, apart = work.state[a] & 1, min(abs(right), 2)
    cost = work.path_cost[min(tile, other) * PARTNERS + min(abs(other - tile), PARTNERS) - 1]
    corner = board.cells[a + right]
    twins = (corner > EMPTY) & (corner == board.cells[b - right]) & (down * right != 0)
    crossing = _crossed(work, a, b, UP, DOWN) * 3 + _crossed(work, a, b, LEFT, RIGHT)
    depths = min(work.tiles_beyond[4 * a + UP], 7) * 8 + min(work.tiles_beyond[4 * b + UP], 7)
    side = max(-2, min(right, 2)) + 2
    items[at] = _OFFSET + (last * 15 + max(-7, min(down, 7)) + 7) * 6 + min(abs(right), 5)
    items[at + 1] = _PATH + ((last * 16 + cost) * 5 + side) * 3 + min(abs(down), 2)
    items[at + 2] = _CROSSING + ((last * 9 + crossing) * 2 + twins) * 3 + apart
    items[at + 3] = _DEPTHS + (last * 64 + depths) * 3 + apart


@helper
def _write_tile(board: BoardView, work: Record, tile: int, items: Pointer, at: int) -> int:
    cell = work.cell_of[tile]
    first, end = kind_span(work, cell)
    state, beyond = work.state[cell], start_of(work.tiles_beyond)
    above, below = min(beyond[4 * cell + UP], 7), min(beyond[4 * cell + DOWN], 7)
    left, right = min(beyond[4 * cell + LEFT], 4), min(beyond[4 * cell + RIGHT], 4)
    items[at] = _OWN + min((end - first - 1) >> 1, 2) * 16 + work.cheapest[tile]
    items[at + 1] = _COLUMN + (state * 8 + above) * 8 + below
    items[at + 2] = _ROW + (state * 5 + left) * 5 + right
    for way in range(4):
        neighbour = work.neighbour[4 * cell + way]
        theirs = STATES
        if neighbour != NONE:
            alike = board.cells[neighbour] == board.cells[cell]
            theirs = STATES + 1 if alike else work.state[neighbour]
        items[at + 3 + way] = _NEIGHBOUR + (way * STATES + state) * (STATES + 2) + theirs
    at += OWN_ITEMS
    for other in range(max(first, tile - PARTNERS), min(end, tile + 1 + PARTNERS)):
        if other != tile:
            _relate(board, work, tile, other, items, at)
            at += RELATION_ITEMS
    return at


@helper
def _write_pair(
    board: BoardView, work: Record, pair: int, base: int, bags: PairBags, row: int
) -> None:
    """`base` is the number, in the whole batch, of this board's first tile."""
    items, offsets, bag = bags.context_items, bags.context_offsets, row * CONTEXT_BAGS
    a, b = unpack(pair)
    at = offsets[bag]
    items[at], items[at + 1] = base + work.tile_of[a], base + work.tile_of[b]
    offsets[bag + 1] = at = at + 2
    first, end = kind_span(work, a)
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
            if work.neighbour[4 * cell + way] != NONE:
                items[at] = base + work.tile_of[work.neighbour[4 * cell + way]]
                at += 1
    offsets[bag + 3] = at
    for way in range(4):
        for cell in (a, b):
            beyond = work.neighbour[4 * cell + way]
            while beyond != NONE:
                items[at] = base + work.tile_of[beyond]
                at += 1
                beyond = work.neighbour[4 * beyond + way]
        offsets[bag + 4 + way] = at


@kernel
def describe_boards(
    storage: Storage,
    workspaces: Array,
    positions: Array,
    actions: Array,
    tiles: TileBags,
    pairs: PairBags,
) -> tuple[int, int, int]:
    """Fills the bags of all tiles, and of each action other than -1, a row of them for a board.

    Returns the numbers of tiles, groups and pairs; pairs is -1 if some action is not two tiles.
    """
    board, work = board_at(storage, 0), workspaces[0]
    tile_count = group_count = pair_count = 0
    tiles.offsets[0] = tiles.group_offsets[0] = tiles.board_offsets[0] = 0
    pairs.context_offsets[0] = pairs.rest_offsets[0] = 0
    for index in range(len(positions)):
        load(board, row_at(positions, index))
        analyse(board, work)
        at = tiles.offsets[tile_count]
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
