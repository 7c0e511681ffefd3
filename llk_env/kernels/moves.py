"""Finding a board's legal pairs, and making a move."""

from llk_env.core.types import EMPTY
from llk_env.kernels.board import BoardView, Storage, board_at, copy, fill, lines_of, pack, unpack
from llk_env.kernels.gravity import fall
from llk_env.kernels.jit import Pointer, expanded, helper, inlined, kernel
from llk_env.kernels.lines import list_tiles, map_lines
from llk_env.kernels.links import keep_linked, measure_reach
from llk_env.kernels.primitives import leading_zeros, start_of, trailing_zeros, widened
from llk_env.kernels.vectors import equal, load_64


@inlined
def take_pair(board: BoardView, pair: int) -> None:
    """Makes a move on the cells alone."""
    a, b = unpack(pair)
    board.cells[a] = board.cells[b] = EMPTY
    fall(board.grid, board.cells)


@helper
def _scan(board: BoardView, all_pairs: int) -> None:
    map_lines(board)
    count, pairs = list_tiles(board, all_pairs), 0
    tiles, kinds = start_of(board.scratch.tiles), start_of(board.scratch.kinds)
    fill(start_of(board.scratch.kinds[count:]), EMPTY, 64)
    for index in range(count):
        a, later = tiles[index], index + 1
        measure_reach(board, a)
        while later < count:
            partners = equal(load_64(kinds, later), kinds[index])
            # Few tiles have more than two partners, and a loop's end would be hard to predict.
            for _ in range(2):
                board.pairs[pairs] = pack(a, tiles[later + (trailing_zeros(partners) & 63)])
                pairs += partners != 0
                partners &= partners - 1
            while partners:
                board.pairs[pairs] = pack(a, tiles[later + trailing_zeros(partners)])
                pairs += 1
                partners &= partners - 1
            later += 64
    board.counts.pairs = pairs
    board.counts.legal = keep_linked(board, board.pairs, board.counts.pairs, board.legal)


@inlined
def find_legal(board: BoardView) -> None:
    """Finds the legal pairs from the cells alone."""
    _scan(board, widened(0))


@inlined
def refresh(board: BoardView) -> None:
    """Finds the legal pairs from the cells, and all that `play` needs to go on from there."""
    _scan(board, 1 - board.grid.moves_tiles)


@expanded
def load(board: BoardView, cells: Pointer) -> None:
    copy(cells, board.cells, board.grid.size)
    find_legal(board)


@inlined
def unblock(board: BoardView, cell: int) -> None:
    row, col = lines_of(board, cell)
    board.row_bits[row] &= ~(1 << col)
    board.col_bits[col] &= ~(1 << row)


@inlined
def _widen(reaches: Pointer, cell: int, place: int, stride: int, length: int) -> None:
    """Lets the nearest tile on either side of an emptied cell see as far as that cell did."""
    seen = reaches[cell]
    before = 63 - leading_zeros(seen & -seen) - 1
    after = 64 - leading_zeros(seen)
    # Where the ring comes first, the emptied cell itself takes the update.
    reaches[cell + (before - place) * stride * (before >= 1)] |= seen
    reaches[cell + (after - place) * stride * (after <= length)] |= seen


@inlined
def _vacate(board: BoardView, cell: int) -> None:
    grid = board.grid
    board.cells[cell] = EMPTY
    unblock(board, cell)
    _widen(board.row_reach, cell, grid.col_line[cell], 1, grid.cols)
    _widen(board.col_reach, cell, grid.row_line[cell], grid.cols, grid.rows)
    board.row_reach[cell] = board.col_reach[cell] = 0


@inlined
def _drop_gone_pairs(board: BoardView) -> None:
    kept = 0
    for index in range(board.counts.pairs):
        pair = board.pairs[index]
        a, b = unpack(pair)
        board.pairs[kept] = pair
        kept += board.cells[a] & board.cells[b] != EMPTY  # equal kinds, unless one has gone
    board.counts.pairs = kept


@helper
def play(board: BoardView, pair: int) -> None:
    """Removes a pair, lets the tiles fall and finds the new legal pairs."""
    if board.grid.moves_tiles:
        take_pair(board, pair)
        find_legal(board)
        return
    # Nothing falls, so the derived state is mended rather than rebuilt.
    a, b = unpack(pair)
    _vacate(board, a)
    _vacate(board, b)
    board.counts.tiles -= 2
    # The two-turn test fails for a tile that reaches nothing, so its list is tidied only at times.
    if board.grid.max_turns != 2 or board.counts.tiles % 8 == 0:
        _drop_gone_pairs(board)
    board.counts.legal = keep_linked(board, board.pairs, board.counts.pairs, board.legal)


@inlined
def is_legal(board: BoardView, pair: int) -> bool:
    found = False
    for index in range(board.counts.legal):
        found |= board.legal[index] == pair
    return found


@kernel
def find_legal_in(storage: Storage) -> int:
    """Finds the legal pairs of the first board from its cells, and counts them."""
    board = board_at(storage, 0)
    refresh(board)
    return board.counts.legal


@kernel
def take_pair_in(storage: Storage, a: int, b: int) -> None:
    take_pair(board_at(storage, 0), pack(a, b))
