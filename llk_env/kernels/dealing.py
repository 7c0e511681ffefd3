"""Arranging tiles: uniformly with an opening move, or so that the board can be won."""

import numpy as np

from llk_env.core.types import EMPTY, MAX_CELLS, Array
from llk_env.kernels.board import BoardView, Storage, board_at, copy, pack, unpack
from llk_env.kernels.generator import below, permute
from llk_env.kernels.jit import Record, helper, kernel
from llk_env.kernels.lines import map_tiles
from llk_env.kernels.links import flood, is_flooded
from llk_env.kernels.moves import refresh, take_pair
from llk_env.kernels.primitives import row_at, start_of, widened

CONSTRUCTION = np.dtype(
    [
        ("start", "i2", MAX_CELLS),
        ("result", "i2", MAX_CELLS),
        ("deck", "i2", MAX_CELLS),  # a kind for each pair
        ("places", "i2", MAX_CELLS),
        ("partners", "i2", MAX_CELLS),
        ("strandings", "i8", MAX_CELLS),  # how often the tile from each cell was left over
        ("urgency", "i8", MAX_CELLS),
        ("work", "i8"),
    ]
)
# Cells visited before a layout is given up: a count, so that all machines agree. Under a second.
_CONSTRUCTION_WORK = 200_000_000
_FLOOD_OVERHEAD = 64


@helper
def shuffle_can_help(board: BoardView) -> bool:
    """Whether any two occupied cells link, whatever stands on them."""
    map_tiles(board)
    tiles = start_of(board.scratch.tiles)
    for first in range(board.counts.tiles - 1):
        flood(board, widened(tiles[first]))
        for second in range(first + 1, board.counts.tiles):
            if is_flooded(board, tiles[second]):
                return True
    return False


@helper
def scramble(board: BoardView, owner: Record) -> None:
    """Permutes the tiles, uniformly among the arrangements with a legal pair.

    Call it only if `shuffle_can_help`. Then, with paired tiles of at most 127 kinds, each try
    succeeds at least once in 253, so retrying cannot spin.
    """
    while True:
        map_tiles(board)
        permute(owner, board.cells, start_of(board.scratch.tiles), board.counts.tiles)
        refresh(board)
        if board.counts.legal:
            return


@helper
def _pick_linked_pair(board: BoardView, owner: Record, plan: Record) -> int:
    """The most urgent tile that links to any other, with a random such partner; or -1."""
    tiles, count = start_of(board.scratch.tiles), board.counts.tiles
    for tried in range(count - 1):
        best = tried
        for index in range(tried + 1, count):
            urgency = plan.urgency[board.cells[tiles[index]] - 1]
            if urgency > plan.urgency[board.cells[tiles[best]] - 1]:
                best = index
        tiles[tried], tiles[best] = tiles[best], tiles[tried]
        flood(board, widened(tiles[tried]))
        plan.work += board.grid.size + _FLOOD_OVERHEAD
        found = 0
        for index in range(tried + 1, count):
            plan.partners[found] = tiles[index]
            found += is_flooded(board, tiles[index])
        if found:
            return pack(tiles[tried], plan.partners[below(owner, found)])
    return -1


@helper
def _try_to_clear(board: BoardView, owner: Record, plan: Record, in_order: bool) -> bool:
    """Plays the layout with blank tiles, and gives each removed pair the next kind of the deck.

    A blank tile holds its starting cell + 1, so it can be traced however it falls. Tiles that
    were left over before go first, and the rest at random; or else all go `in_order` of reading,
    which strands few even on a large board where paths may not turn.
    """
    for cell in range(board.grid.size):
        board.cells[cell] = cell + 1 if plan.start[cell] > EMPTY else plan.start[cell]
        plan.urgency[cell] = (plan.strandings[cell] << 20) + below(owner, 1 << 20)
        if in_order:
            plan.urgency[cell] = -cell
    map_tiles(board)
    for move in range(board.counts.tiles // 2):
        pair = _pick_linked_pair(board, owner, plan)
        if pair < 0:
            for index in range(board.counts.tiles):
                plan.strandings[board.cells[board.scratch.tiles[index]] - 1] += 1
            return False
        for cell in unpack(pair):
            plan.result[board.cells[cell] - 1] = plan.deck[move]
        take_pair(board, pair)
        map_tiles(board)
        plan.work += 2 * board.grid.size
    return True


@kernel
def construct(storage: Storage, owners: Array, index: int, starts: Array, plans: Array) -> bool:
    """Arranges the deck of a random start so that it can be won. False if no way was found.

    A start lists its deck pair by pair, in reading order. The result is left in the plan.
    """
    board, owner, plan = board_at(storage, 0), owners[index], plans[0]
    size = board.grid.size
    copy(row_at(starts, below(owner, len(starts))), start_of(plan.start), size)
    tiles = 0
    for cell in range(size):
        plan.result[cell] = plan.start[cell]
        plan.strandings[cell] = 0
        plan.places[cell] = cell
        if plan.start[cell] > EMPTY:
            plan.deck[tiles // 2] = plan.start[cell]
            tiles += 1
    permute(owner, start_of(plan.deck), start_of(plan.places), tiles // 2)
    plan.work = tries = 0
    while plan.work < _CONSTRUCTION_WORK:
        tries += 1
        if _try_to_clear(board, owner, plan, tries % 8 == 0):
            return True
    return False
