"""The features of each two tiles of a kind, for the network `pairings`.

Where every move shifts the board, what blocks a path now soon stops mattering. So these also say
where two tiles lie: how far apart, on which sides of the middle lines, and how deep in the heap.
Mirroring a board changes none of them.
"""

from llk_agents.networks.features.analysis import (
    DOWN,
    LEFT,
    RIGHT,
    UP,
    analyse,
    crossed,
    path_cost,
)
from llk_agents.networks.features.table import FeatureTable, row_of
from llk_env.core.types import Array
from llk_env.kernels.board import BoardView, Storage, board_at, fill, lines_of, unpack
from llk_env.kernels.jit import Pointer, Record, helper, inlined, kernel
from llk_env.kernels.moves import load
from llk_env.kernels.primitives import count_ones, row_at, start_of

TABLE = FeatureTable()
# The features of two tiles. Most depend first on whether the two are the last of their kind, and on
# which middle lines lie between them.
_OFFSET = TABLE.add(2, 2, 2, 8, 10)
_PATH = TABLE.add(2, 16, 4, 4)
_ROWS_OUT, _COLS_OUT = TABLE.add(2, 2, 2, 5, 5), TABLE.add(2, 2, 2, 6, 6)
_ROW_DEPTHS, _COL_DEPTHS = TABLE.add(2, 2, 5, 5), TABLE.add(2, 2, 6, 6)
_STACKED, _ABREAST = TABLE.add(2, 2, 4, 4, 3), TABLE.add(2, 2, 4, 4, 3)
_CROSSING = TABLE.add(2, 3, 3, 2, 2)
_EXPOSURE = TABLE.add(2, 2, 2, 7, 7)
_SLIDING = TABLE.add(2, 2, 2, 5, 5, 4, 4)
_UNCOVERING = TABLE.add(2, 4, 2, 2, 16)
_LIDS = TABLE.add(2, 16, 16)
# The features of the whole board.
_STAGE, _MOBILITY, _LAST_PAIRS = TABLE.add(73), TABLE.add(24, 8), TABLE.add(41)
_SAFE_MOVES, _MOVABLE_KINDS = TABLE.add(24), TABLE.add(24)

PAIRING_ITEMS, BOARD_ITEMS = 13, 5
PAIRINGS_PER_TILE = 3  # a tile is paired with this many later ones of its kind

# The columns of `work.places`, for each tile: how many lines lie between it and the middle; how
# many tiles lie farther out in its column and in its row; a grade made of those two counts; and two
# bits for whether a tile with a legal pair lies farther in.
_OFF_ROW, _OFF_COL, _COVER_ROW, _COVER_COL, _EXPOSED, _SLIDES = range(6)
_FREE, _STUCK = 8, 12  # by direction: the tiles beyond it with a legal pair, and without


@helper
def _locate_tiles(board: BoardView, work: Record) -> None:
    rows, cols = board.grid.rows, board.grid.cols
    free_in_row, free_in_col = start_of(work.free_in_row), start_of(work.free_in_col)
    fill(free_in_row, 0, rows + 2)
    fill(free_in_col, 0, cols + 2)
    for move in range(board.counts.legal):
        for cell in unpack(board.legal[move]):
            row, col = lines_of(board, cell)
            free_in_row[row] |= 1 << col
            free_in_col[col] |= 1 << row
    for tile in range(board.counts.tiles):
        row, col = lines_of(board, work.cell_of[tile])
        place = row_at(work.places, work.cell_of[tile])
        beyond = (1 << row) - 2, (2 << rows) - (2 << row), (1 << col) - 2, (2 << cols) - (2 << col)
        for way in range(4):
            free = beyond[way] & (free_in_col[col] if way <= DOWN else free_in_row[row])
            blocked = beyond[way] & (board.col_bits[col] if way <= DOWN else board.row_bits[row])
            place[_FREE + way], place[_STUCK + way] = count_ones(free), count_ones(blocked & ~free)
        top, near = row <= rows // 2, col <= cols // 2
        place[_OFF_ROW] = rows // 2 - row if top else row - rows // 2 - 1
        place[_OFF_COL] = cols // 2 - col if near else col - cols // 2 - 1
        vertical, horizontal = UP if top else DOWN, LEFT if near else RIGHT
        one = place[_COVER_ROW] = place[_FREE + vertical] + place[_STUCK + vertical]
        other = place[_COVER_COL] = place[_FREE + horizontal] + place[_STUCK + horizontal]
        place[_EXPOSED] = 2 * min(one, other) + (one != other)
        top_half, left_half = (2 << rows // 2) - 1, (2 << cols // 2) - 1
        sinks = free_in_col[col] & (beyond[DOWN] & top_half if top else beyond[UP] & ~top_half)
        inwards = beyond[RIGHT] & left_half if near else beyond[LEFT] & ~left_half
        slips = free_in_row[row] & inwards
        place[_SLIDES] = 2 * (sinks != 0) + (slips != 0)


@inlined
def _ordered(a: Pointer, b: Pointer, column: int) -> tuple[int, int]:
    return min(a[column], b[column]), max(a[column], b[column])


@inlined
def _write_pairing(board: BoardView, work: Record, one: int, other: int, items: Pointer) -> None:
    (row_a, col_a), (row_b, col_b) = lines_of(board, one), lines_of(board, other)
    a, b, last = row_at(work.places, one), row_at(work.places, other), work.is_last[one]
    down, across = abs(row_b - row_a), abs(col_b - col_a)
    top, near = row_a <= board.grid.rows // 2, col_a <= board.grid.cols // 2
    split_rows = top != (row_b <= board.grid.rows // 2)
    split_cols = near != (col_b <= board.grid.cols // 2)
    sides = last, split_rows, split_cols
    row_covers, col_covers = _ordered(a, b, _COVER_ROW), _ordered(a, b, _COVER_COL)
    vertical = crossed(work, one, other, UP, DOWN)
    horizontal = crossed(work, one, other, LEFT, RIGHT)
    items[0] = row_of(_OFFSET, (*sides, down, across))
    items[1] = row_of(_PATH, (last, path_cost(board, work, one, other), down, across))
    items[2] = row_of(_ROWS_OUT, sides + _ordered(a, b, _OFF_ROW))
    items[3] = row_of(_COLS_OUT, sides + _ordered(a, b, _OFF_COL))
    items[4] = row_of(_ROW_DEPTHS, (last, split_rows, *row_covers))
    items[5] = row_of(_COL_DEPTHS, (last, split_cols, *col_covers))
    items[6] = row_of(_STACKED, (last, split_rows, *row_covers, across))
    items[7] = row_of(_ABREAST, (last, split_cols, *col_covers, down))
    items[8] = row_of(_CROSSING, (last, vertical, horizontal, split_rows, split_cols))
    items[9] = row_of(_EXPOSURE, sides + _ordered(a, b, _EXPOSED))

    # The next features say where the two may end up once the tiles with a legal pair have gone.
    # They start from how much farther out each lies than the other. If a middle line parts the two,
    # only their distance counts.
    out, wide = (row_b - row_a) * (-1 if top else 1), (col_b - col_a) * (-1 if near else 1)
    from_a = 2 + (down if split_rows else out), 2 + (across if split_cols else wide)
    from_b = 2 + (down if split_rows else -out), 2 + (across if split_cols else -wide)
    items[10] = min(
        row_of(_SLIDING, sides + from_a + (a[_SLIDES], b[_SLIDES])),
        row_of(_SLIDING, sides + from_b + (b[_SLIDES], a[_SLIDES])),
    )
    best = second = 15
    for way in range(4):
        stuck, free = a[_STUCK + way] + b[_STUCK + way], a[_FREE + way] + b[_FREE + way]
        cover = min(stuck, 3) * 4 + min(free, 3)
        best, second = min(best, cover), min(second, max(best, cover))
    movable = (work.free_in_row[row_a] >> col_a & 1) + (work.free_in_row[row_b] >> col_b & 1)
    items[11] = row_of(_UNCOVERING, (last, movable, split_rows, split_cols, best))
    items[12] = row_of(_LIDS, (last, best, second))


@inlined
def _write_board(board: BoardView, work: Record, items: Pointer) -> None:
    last_pairs = safe_moves = movable = 0
    for group in range(work.groups):
        last_pairs += work.group_start[group + 1] - work.group_start[group] == 2
    for move in range(board.counts.legal):
        cell = unpack(board.legal[move])[0]
        safe_moves += work.is_last[cell]
        movable |= 1 << (work.group_of[cell] & 63)
    pairs_left = board.counts.tiles >> 1
    items[0] = row_of(_STAGE, (pairs_left,))
    items[1] = row_of(_MOBILITY, (board.counts.legal, pairs_left >> 3))
    items[2] = row_of(_LAST_PAIRS, (last_pairs,))
    items[3] = row_of(_SAFE_MOVES, (safe_moves,))
    items[4] = row_of(_MOVABLE_KINDS, (count_ones(movable),))


@kernel
def write_pairings(
    storage: Storage,
    workspaces: Array,
    positions: Array,
    pairing_items: Array,
    matchings: Array,
    kind_offsets: Array,
    board_offsets: Array,
    board_items: Array,
) -> tuple[int, int]:
    """Fills a row of items for each pairing and each board. Returns how many pairings and kinds.

    A row of `matchings` gets two pairings that together clear a kind of four tiles.
    `kind_offsets` gets each kind's matchings, and `board_offsets` each board's kinds.
    """
    board, work = board_at(storage, 0), workspaces[0]
    pairings = matched = kinds = kind_offsets[0] = board_offsets[0] = 0
    for index in range(len(positions)):
        load(board, row_at(positions, index))
        analyse(board, work)
        _locate_tiles(board, work)
        cells = start_of(work.cell_of)
        for group in range(work.groups):
            first, end = work.group_start[group], work.group_start[group + 1]
            earliest = pairings
            for tile in range(first, end):
                for other in range(tile + 1, min(end, tile + 1 + PAIRINGS_PER_TILE)):
                    items = row_at(pairing_items, pairings)
                    _write_pairing(board, work, cells[tile], cells[other], items)
                    pairings += 1
            # In the order above, the first pairing goes with the last, and so on inwards.
            for step in range((pairings - earliest + 1) // 2):
                matchings[matched, 0], matchings[matched, 1] = earliest + step, pairings - 1 - step
                matched += 1
            kinds += 1
            kind_offsets[kinds] = matched
        board_offsets[index + 1] = kinds
        _write_board(board, work, row_at(board_items, index))
    return pairings, kinds
