"""Making a move, and keeping a board's derived state true to its cells."""

from llk_env._checks import EMPTY, MAX_CELLS, WALL, Array
from llk_env._kernels.board import Board, Boards, board_at, copy, fill, pack, unpack
from llk_env._kernels.jit import Pointer, Record, helper, inlined, kernel, pasted
from llk_env._kernels.links import keep_linked, measure_reach
from llk_env._kernels.primitives import leading_zeros, row_at, start_of

_NO_CELL = MAX_CELLS


@helper
def fall(grid: Record, cells: Pointer) -> None:
    """The gravity rule: packs each lane towards its start, and anew after each wall."""
    for lane in range(grid.lane_count):
        cell, stride = int(grid.lanes[lane, 0]), grid.lanes[lane, 1]
        landing = cell
        for _ in range(grid.lanes[lane, 2]):
            value = cells[cell]
            if value == WALL:
                landing = cell + stride
            else:
                cells[cell] = EMPTY
                cells[landing] = value
                landing += stride * (value != EMPTY)
            cell += stride


@inlined
def take_pair(grid: Record, cells: Pointer, pair: int) -> None:
    """A move on bare cells."""
    a, b = unpack(pair)
    cells[a] = cells[b] = EMPTY
    fall(grid, cells)


@helper
def map_lines(board: Board) -> None:
    """Derives the line masks from the cells, and lists the tiles' cells in `scratch.tiles`."""
    rows, cols, tiles = board.grid.rows, board.grid.cols, start_of(board.scratch.tiles)
    closed = 1 - board.grid.border
    # One bit past the far side of the ring stops every scan.
    row_ends = closed | (2 + closed) << (cols + 1)
    fill(board.col_bits, closed | (2 + closed) << (rows + 1), cols + 2)
    board.row_bits[0] = board.row_bits[rows + 1] = row_ends
    count = 0
    for row in range(rows):
        bits = row_ends
        for col in range(cols):
            value = board.cells[row * cols + col]
            blocked = int(value != EMPTY)
            bits |= blocked << (col + 1)
            board.col_bits[col + 1] |= blocked << (row + 1)
            tiles[count] = row * cols + col
            count += value > EMPTY
        board.row_bits[row + 1] = bits
    board.counts.tiles = count


@helper
def survey(board: Board) -> None:
    """Derives everything, the legal pairs included, from the cells."""
    map_lines(board)
    tiles, count = start_of(board.scratch.tiles), board.counts.tiles
    first, following = start_of(board.scratch.first_of_kind), start_of(board.scratch.next_of_kind)
    for index in range(count):
        first[board.cells[tiles[index]]] = _NO_CELL
    for index in range(count):
        measure_reach(board, tiles[index])
    for index in range(count - 1, -1, -1):
        kind = board.cells[tiles[index]]
        following[tiles[index]] = first[kind]
        first[kind] = tiles[index]
    following[_NO_CELL] = _NO_CELL

    pairs = 0
    for index in range(count):
        a = tiles[index]
        b = following[a]
        # Kinds mostly have four tiles, so three partners are listed without a branch.
        for _ in range(3):
            board.pairs[pairs] = pack(a, b)
            pairs += b != _NO_CELL
            b = following[b]
        while b != _NO_CELL:
            board.pairs[pairs] = pack(a, b)
            pairs += 1
            b = following[b]
    board.counts.pairs = pairs
    board.counts.legal = keep_linked(board, board.pairs, board.counts.pairs, board.legal)


@pasted
def load(board: Board, cells: Pointer) -> None:
    copy(cells, board.cells, board.grid.size)
    survey(board)


@inlined
def unblock(board: Board, cell: int) -> None:
    row, col = board.grid.row_line[cell], board.grid.col_line[cell]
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
def _vacate(board: Board, cell: int) -> None:
    grid = board.grid
    board.cells[cell] = EMPTY
    unblock(board, cell)
    _widen(board.row_reach, cell, grid.col_line[cell], 1, grid.cols)
    _widen(board.col_reach, cell, grid.row_line[cell], grid.cols, grid.rows)
    board.row_reach[cell] = board.col_reach[cell] = 0


@inlined
def _drop_gone_pairs(board: Board) -> None:
    kept = 0
    for index in range(board.counts.pairs):
        pair = board.pairs[index]
        a, b = unpack(pair)
        board.pairs[kept] = pair
        kept += board.cells[a] & board.cells[b] != EMPTY  # equal kinds, unless one has gone
    board.counts.pairs = kept


@helper
def play(board: Board, pair: int) -> None:
    """Removes a pair, lets the tiles fall and finds the new legal pairs."""
    if board.grid.lane_count:
        take_pair(board.grid, board.cells, pair)
        survey(board)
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
def is_legal(board: Board, pair: int) -> bool:
    found = False
    for index in range(board.counts.legal):
        found |= board.legal[index] == pair
    return found


@kernel
def survey_first(boards: Boards) -> None:
    survey(board_at(boards, 0))


@kernel
def take_pair_from(grid: Array, cells: Array, a: int, b: int) -> None:
    take_pair(grid[0], row_at(cells, 0), pack(a, b))
