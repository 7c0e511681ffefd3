"""The features of each tile, for the networks `pairs` and `tiles`.

A *relation* describes a tile's partner: where it lies, and what stands on the cheapest two-turn
path to it. A *bag* is a list of rows to be summed, stored as `items[offsets[i]:offsets[i + 1]]`.
"""

from typing import NamedTuple

from llk_agents.networks.features.analysis import (
    DOWN,
    LEFT,
    NONE,
    PARTNERS,
    RIGHT,
    UP,
    analyse,
    crossed,
    kind_span,
    path_cost,
)
from llk_agents.networks.features.table import FeatureTable, row_of
from llk_env import EMPTY, WALL
from llk_env.core.types import Array
from llk_env.kernels.board import BoardView, Storage, board_at, fill, lines_of, pair_of, unpack
from llk_env.kernels.jit import Pointer, Record, helper, inlined, kernel
from llk_env.kernels.moves import load
from llk_env.kernels.primitives import row_at, start_of

# A tile's state is one of five grades of its cheapest path, and whether its kind has two tiles
# left.
_STATES = 10
TABLE = FeatureTable()
_OFFSET = TABLE.add(2, 15, 6)  # these four features describe a relation
_PATH = TABLE.add(2, 16, 5, 3)
_CROSSING = TABLE.add(2, 3, 3, 2, 3)
_DEPTHS = TABLE.add(2, 8, 8, 3)
_OWN = TABLE.add(3, 16)  # these four describe a tile
_COLUMN = TABLE.add(_STATES, 8, 8)
_ROW = TABLE.add(_STATES, 5, 5)
_NEIGHBOUR = TABLE.add(4, _STATES, _STATES + 2)
OPEN_ROWS = TABLE.size  # only the networks for hidden tiles have the rows after these
_UNSEEN_KIN = TABLE.add(4, 4, 16)
_AT_THE_HEAP = TABLE.add(3, 2, 2, 2, 2, 5)
_OVER_THE_HEAP = TABLE.add(3, 2, 8, 8)
_UNSEEN_RELATION = TABLE.add(3, 9, 4, 5)

RELATION_ITEMS, OWN_ITEMS = 4, 7
HIDDEN_OWN_ITEMS = 3  # and one more for each relation
# Around a pair: the pair, the rest of its kind, its neighbours, and all tiles in each direction.
CONTEXT_BAGS = 7


class TileBags(NamedTuple):
    items: Array  # features, in 16 bits: moving them costs more than summing them
    offsets: Array  # a bag for each tile
    group_offsets: Array  # each group's tiles
    board_offsets: Array  # each board's groups


class PairBags(NamedTuple):
    context_items: Array  # tiles
    context_offsets: Array  # CONTEXT_BAGS bags for each pair
    rest_items: Array  # features: the relation of two tiles that the pair leaves
    rest_offsets: Array
    board_offsets: Array  # each board's pairs


@helper
def _grade_tiles(board: BoardView, work: Record) -> None:
    fill(start_of(work.cheapest), 15, board.counts.tiles)
    for tile in range(board.counts.tiles):
        cell = work.cell_of[tile]
        _, end = kind_span(work, cell)
        for other in range(tile + 1, min(end, tile + 1 + PARTNERS)):
            cost = min(path_cost(board, work, cell, work.cell_of[other]), 15)
            work.path_cost[tile * PARTNERS + other - tile - 1] = cost
            work.cheapest[tile] = min(work.cheapest[tile], cost)
            work.cheapest[other] = min(work.cheapest[other], cost)
        cost = work.cheapest[tile]
        grade = int(cost > 0) + int(cost > 2) + int(cost > 5) + int(cost > 9)
        work.state[cell] = 2 * grade + work.is_last[cell]


@inlined
def _relate(board: BoardView, work: Record, tile: int, other: int, items: Pointer, at: int) -> None:
    a, b = work.cell_of[tile], work.cell_of[other]
    down = board.grid.row_line[b] - board.grid.row_line[a]
    right = board.grid.col_line[b] - board.grid.col_line[a]
    last, apart = work.is_last[a], abs(right)
    cost = work.path_cost[min(tile, other) * PARTNERS + min(abs(other - tile), PARTNERS) - 1]
    corner = board.cells[a + right]
    twins = (corner > EMPTY) & (corner == board.cells[b - right]) & (down * right != 0)
    vertical, horizontal = crossed(work, a, b, UP, DOWN), crossed(work, a, b, LEFT, RIGHT)
    above_a, above_b = work.tiles_beyond[4 * a + UP], work.tiles_beyond[4 * b + UP]
    items[at] = row_of(_OFFSET, (last, down + 7, apart))
    items[at + 1] = row_of(_PATH, (last, cost, right + 2, abs(down)))
    items[at + 2] = row_of(_CROSSING, (last, vertical, horizontal, twins, apart))
    items[at + 3] = row_of(_DEPTHS, (last, above_a, above_b, apart))


@helper
def _write_tile(board: BoardView, work: Record, tile: int, items: Pointer, at: int) -> int:
    cell = work.cell_of[tile]
    first, end = kind_span(work, cell)
    state, beyond = work.state[cell], start_of(work.tiles_beyond)
    other_pairs = (end - first + work.unseen[board.cells[cell]] - 1) >> 1
    items[at] = row_of(_OWN, (other_pairs, work.cheapest[tile]))
    items[at + 1] = row_of(_COLUMN, (state, beyond[4 * cell + UP], beyond[4 * cell + DOWN]))
    items[at + 2] = row_of(_ROW, (state, beyond[4 * cell + LEFT], beyond[4 * cell + RIGHT]))
    for way in range(4):
        neighbour = work.neighbour[4 * cell + way]
        theirs = _STATES
        if neighbour != NONE:
            alike = board.cells[neighbour] == board.cells[cell]
            theirs = _STATES + 1 if alike else work.state[neighbour]
        items[at + 3 + way] = row_of(_NEIGHBOUR, (way, state, theirs))
    at += OWN_ITEMS
    for other in range(max(first, tile - PARTNERS), min(end, tile + 1 + PARTNERS)):
        if other != tile:
            _relate(board, work, tile, other, items, at)
            at += RELATION_ITEMS
    return at


@helper
def _write_unseen(board: BoardView, work: Record, tile: int, items: Pointer, at: int) -> int:
    """Writes how a tile lies among the face-down tiles, and how many of those are of its kind."""
    grid, cells, cell = board.grid, board.cells, work.cell_of[tile]
    (row, col), (first, end) = lines_of(board, cell), kind_span(work, cell)
    unseen, grade = work.unseen[cells[cell]], work.state[cell] >> 1
    above = row > 1 and cells[cell - grid.cols] < WALL
    below = row < grid.rows and cells[cell + grid.cols] < WALL
    left, right = col > 1 and cells[cell - 1] < WALL, col < grid.cols and cells[cell + 1] < WALL
    over = under = 0
    for other in range(col - 1, grid.size, grid.cols):
        over += (other < cell) & (cells[other] < WALL)
        under += (other > cell) & (cells[other] < WALL)
    items[at] = row_of(_UNSEEN_KIN, (unseen, end - first - 1, work.cheapest[tile]))
    items[at + 1] = row_of(_AT_THE_HEAP, (unseen, above, below, left, right, grade))
    items[at + 2] = row_of(_OVER_THE_HEAP, (unseen, work.is_last[cell], over, under))
    at += HIDDEN_OWN_ITEMS
    for other in range(max(first, tile - PARTNERS), min(end, tile + 1 + PARTNERS)):
        if other != tile:
            its_row, its_col = lines_of(board, work.cell_of[other])
            cost = work.path_cost[min(tile, other) * PARTNERS + abs(other - tile) - 1]
            offset = its_row - row + 4, abs(its_col - col)
            items[at] = row_of(_UNSEEN_RELATION, (unseen, *offset, (cost + 2) // 3))
            at += 1
    return at


@helper
def _write_pair(
    board: BoardView, work: Record, pair: int, base: int, bags: PairBags, row: int
) -> None:
    """Writes the bags of one legal pair.

    `base` is the number of this board's first tile in the batch.
    """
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
def write_tiles(
    storage: Storage,
    workspaces: Array,
    positions: Array,
    actions: Array,
    hidden: bool,
    tiles: TileBags,
    pairs: PairBags,
) -> bool:
    """Fills the bags of all tiles, and of each action other than -1, a row of them for a board.

    Returns false if some action is not two equal tiles.
    """
    board, work = board_at(storage, 0), workspaces[0]
    tile_count = group_count = pair_count = 0
    tiles.offsets[0] = tiles.group_offsets[0] = tiles.board_offsets[0] = 0
    pairs.context_offsets[0] = pairs.rest_offsets[0] = pairs.board_offsets[0] = 0
    for index in range(len(positions)):
        load(board, row_at(positions, index))
        analyse(board, work)
        _grade_tiles(board, work)
        at = tiles.offsets[tile_count]
        for tile in range(board.counts.tiles):
            at = _write_tile(board, work, tile, start_of(tiles.items), at)
            if hidden:
                at = _write_unseen(board, work, tile, start_of(tiles.items), at)
            tiles.offsets[tile_count + tile + 1] = at
        for group in range(1, work.groups + 1):
            tiles.group_offsets[group_count + group] = tile_count + work.group_start[group]
        for action in actions[index]:
            if action >= 0:
                pair = pair_of(action, board.grid.size)
                a, b = unpack(pair)
                if board.cells[a] <= EMPTY or board.cells[a] != board.cells[b]:
                    return False
                _write_pair(board, work, pair, tile_count, pairs, pair_count)
                pair_count += 1
        tile_count += board.counts.tiles
        group_count += work.groups
        tiles.board_offsets[index + 1], pairs.board_offsets[index + 1] = group_count, pair_count
    return True
