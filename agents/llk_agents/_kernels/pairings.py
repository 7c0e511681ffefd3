"""What the search's network sees of a board: each two tiles of a kind, as embedding rows.

Where every move shifts the board, what blocks a path now soon stops mattering. So these features
also say where two tiles lie: how far apart, on which sides of the middle lines, and how deep in
the heap. Mirroring a board changes none of them, and none plays a move.

Stored weights depend on every number here: a change needs a new network name.
"""

import numpy as np

from llk_agents._kernels.analysis import (
    DOWN,
    LEFT,
    RIGHT,
    UP,
    group_tiles,
    kind_span,
    path_cost,
    sum_costs,
)
from llk_agents._kernels.places import locate_tiles
from llk_env.toolkit import Array
from llk_env.toolkit.kernels import (
    BoardView,
    Pointer,
    Record,
    Storage,
    board_at,
    count_ones,
    inlined,
    kernel,
    lines_of,
    load,
    row_at,
    start_of,
    unpack,
)

_NEAR = 3  # a tile is paired with this many later ones of its kind
_SIZES = (
    *(2 * 4 * 8 * 10, 2 * 16 * 4 * 4, 2 * 4 * 25, 2 * 4 * 36, 2 * 2 * 25, 2 * 2 * 36),
    *(2 * 2 * 16 * 3, 2 * 2 * 16 * 3, 2 * 9 * 4, 2 * 4 * 7 * 7),
    *(2 * 25 * 4 * 16, 2 * 4 * 4 * 16, 2 * 16 * 16),  # so far, of two tiles
    *(73, 24 * 8, 41, 24, 24),  # of the board
)
(
    _OFFSET,
    _PATH,
    _ROWS_OUT,
    _COLS_OUT,
    _ROW_DEPTHS,
    _COL_DEPTHS,
    _STACKED,
    _ABREAST,
    _CROSSING,
    _EXPOSURE,
    _SLIDING,
    _UNCOVERING,
    _LIDS,
    _STAGE,
    _MOBILITY,
    _LAST_PAIRS,
    _SAFE_MOVES,
    _MOVABLE_KINDS,
    PAIRING_FEATURES,
) = (int(start) for start in np.cumsum((0, *_SIZES)))
PAIRING_ITEMS, BOARD_ITEMS, PAIRINGS_PER_TILE = 13, 5, _NEAR
_PROSPECTS_AT = 10


@inlined
def _either_order(values: Pointer, a: int, b: int, span: int) -> int:
    return min(values[a], values[b]) * span + max(values[a], values[b])


@inlined
def _crossing(beyond: Pointer, a: int, b: int, way: int, opposite: int) -> int:
    """How many last pairs have one tile beyond `a` and the other on the opposite side of `b`."""
    one = beyond[4 * a + way] & beyond[4 * b + opposite]
    other = beyond[4 * a + opposite] & beyond[4 * b + way]
    return min(count_ones(one | other), 2)


@inlined
def _write_pairing(
    board: BoardView, work: Record, places: Record, a: int, b: int, last: int, items: Pointer
) -> None:
    (row_a, col_a), (row_b, col_b) = lines_of(board, a), lines_of(board, b)
    down, across = abs(row_b - row_a), abs(col_b - col_a)
    middle_row, middle_col = board.grid.rows // 2, board.grid.cols // 2
    split_rows = int((row_a <= middle_row) != (row_b <= middle_row))
    split_cols = int((col_a <= middle_col) != (col_b <= middle_col))
    sides = last * 4 + split_rows * 2 + split_cols
    cost = min(path_cost(board, work, a, b), 15)
    cover_row, cover_col = start_of(places.cover_row), start_of(places.cover_col)
    beyond = start_of(places.beyond)
    crossing = _crossing(beyond, a, b, UP, DOWN) * 3 + _crossing(beyond, a, b, LEFT, RIGHT)
    row_covers = min(min(cover_row[a], cover_row[b]), 3) * 4 + min(
        max(cover_row[a], cover_row[b]), 3
    )
    col_covers = min(min(cover_col[a], cover_col[b]), 3) * 4 + min(
        max(cover_col[a], cover_col[b]), 3
    )
    items[0] = _OFFSET + (sides * 8 + min(down, 7)) * 10 + min(across, 9)
    items[1] = _PATH + ((last * 16 + cost) * 4 + min(down, 3)) * 4 + min(across, 3)
    items[2] = _ROWS_OUT + sides * 25 + _either_order(start_of(places.off_row), a, b, 5)
    items[3] = _COLS_OUT + sides * 36 + _either_order(start_of(places.off_col), a, b, 6)
    items[4] = _ROW_DEPTHS + (last * 2 + split_rows) * 25 + _either_order(cover_row, a, b, 5)
    items[5] = _COL_DEPTHS + (last * 2 + split_cols) * 36 + _either_order(cover_col, a, b, 6)
    items[6] = _STACKED + ((last * 2 + split_rows) * 16 + row_covers) * 3 + min(across, 2)
    items[7] = _ABREAST + ((last * 2 + split_cols) * 16 + col_covers) * 3 + min(down, 2)
    items[8] = _CROSSING + (last * 9 + crossing) * 4 + (sides & 3)
    items[9] = _EXPOSURE + sides * 49 + _either_order(start_of(places.exposure), a, b, 7)


@inlined
def _write_prospects(
    board: BoardView, places: Record, a: int, b: int, last: int, items: Pointer
) -> None:
    """What may come of two tiles once those with a legal pair have gone."""
    (row_a, col_a), (row_b, col_b) = lines_of(board, a), lines_of(board, b)
    middle_row, middle_col = board.grid.rows // 2, board.grid.cols // 2
    split = int((row_a <= middle_row) != (row_b <= middle_row)) * 2
    split += (col_a <= middle_col) != (col_b <= middle_col)
    slides = start_of(places.slides)
    # How much farther out b lies than a; across a middle line, only how far apart they are.
    down = (row_b - row_a) * (-1 if row_a <= middle_row else 1)
    across = (col_b - col_a) * (-1 if col_a <= middle_col else 1)
    down = max(-2, min(abs(down) if split & 2 else down, 2))
    across = max(-2, min(abs(across) if split & 1 else across, 2))
    swapped = (down if split & 2 else -down) * 5 + (across if split & 1 else -across) + 12
    sliding = min(
        (down * 5 + across + 12) * 16 + slides[a] * 4 + slides[b],
        swapped * 16 + slides[b] * 4 + slides[a],
    )
    items[0] = _SLIDING + (last * 4 + split) * 400 + sliding
    covers, fixed = start_of(places.covers), start_of(places.fixed_covers)
    best = second = 15
    for way in range(4):
        stuck = fixed[4 * a + way] + fixed[4 * b + way]
        cover = min(stuck, 3) * 4 + min(covers[4 * a + way] + covers[4 * b + way] - stuck, 3)
        best, second = min(best, cover), min(second, max(best, cover))
    free_a = start_of(places.free_in_row)[row_a] >> col_a & 1
    free_b = start_of(places.free_in_row)[row_b] >> col_b & 1
    items[1] = _UNCOVERING + ((last * 4 + free_a + free_b) * 4 + split) * 16 + best
    items[2] = _LIDS + (last * 16 + best) * 16 + second


@inlined
def _write_board(board: BoardView, work: Record, items: Pointer) -> None:
    last_pairs = safe_moves = movable = 0
    for group in range(work.groups):
        last_pairs += work.group_start[group + 1] - work.group_start[group] == 2
    for move in range(board.counts.legal):
        cell = unpack(board.legal[move])[0]
        first, end = kind_span(work, cell)
        safe_moves += end - first == 2
        movable |= 1 << (work.group_of[cell] & 63)
    pairs_left = board.counts.tiles >> 1
    items[0] = _STAGE + min(pairs_left, 72)
    items[1] = _MOBILITY + min(board.counts.legal, 23) * 8 + min(pairs_left >> 3, 7)
    items[2] = _LAST_PAIRS + min(last_pairs, 40)
    items[3] = _SAFE_MOVES + min(safe_moves, 23)
    items[4] = _MOVABLE_KINDS + min(count_ones(movable), 23)


@kernel
def describe_pairings(
    storage: Storage,
    workspaces: Array,
    all_places: Array,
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
    board, work, places = board_at(storage, 0), workspaces[0], all_places[0]
    pairings = matched = kinds = kind_offsets[0] = board_offsets[0] = 0
    for index in range(len(positions)):
        load(board, row_at(positions, index))
        group_tiles(board, work)
        sum_costs(board, work)
        locate_tiles(board, work, places)
        cells = start_of(work.cell_of)
        for group in range(work.groups):
            first, end = work.group_start[group], work.group_start[group + 1]
            earliest = pairings
            for tile in range(first, end):
                for other in range(tile + 1, min(end, tile + 1 + _NEAR)):
                    a, b, last = cells[tile], cells[other], int(end - first == 2)
                    _write_pairing(board, work, places, a, b, last, row_at(pairing_items, pairings))
                    _write_prospects(
                        board, places, a, b, last, start_of(pairing_items[pairings, _PROSPECTS_AT:])
                    )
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
