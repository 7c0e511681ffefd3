"""The exact solver for games with gravity: a depth-first search over moves.

A position is lost when every move from it leads to a lost one. Such positions go into a table,
since many orders of moves meet again. Only one rule leaves a move untried: see `_is_safe`.

One early mistake can bury the search under a huge lost subtree. So after some failures it
restarts: it backs up, and tries the moves there in a new order. The table is kept. It mostly backs
up a little, and ever more seldom further: by 8, 16, 8, 32, 8, 16, 8, 64 moves and so on. Each
restart may fail more often than the last, so the search is complete.
"""

from typing import NamedTuple

import numpy as np

from llk_env.core.types import MAX_CELLS, Array
from llk_env.kernels import lost_positions as lost
from llk_env.kernels.board import BoardView, Storage, board_at, copy, effort
from llk_env.kernels.generator import word_at
from llk_env.kernels.jit import Record, helper, inlined, kernel
from llk_env.kernels.move_order import cover_of, noise_of, others_of_kind, score_of
from llk_env.kernels.moves import find_legal, is_legal, take_pair
from llk_env.kernels.primitives import row_at, rows_from, trailing_zeros, widened
from llk_env.kernels.verdicts import LOST, PAUSED, PROGRESS, UNDECIDED, WON, conclude

MOVES_AT_ONCE = 256  # of one position; if it has more, they are listed in turns
_FIRST_PATIENCE, _PATIENCE_GROWS_BY_ONE_IN = 64, 64
_LEAST_RETREAT = 8
_ALL_LISTED = -1

DEPTH_FIRST = np.dtype(
    [
        *PROGRESS,  # its `move_count` is the depth
        *lost.TABLE,
        ("draws", "i8"),  # the random words used so far
        ("failures", "i8"),  # since the last restart
        ("patience", "i8"),  # the failures before the next one
        ("restarts", "i8"),
        ("untried", "i8", MAX_CELLS // 2 + 1),  # by depth, how many of the listed moves are left
        ("listed", "i8", MAX_CELLS // 2 + 1),  # by depth, how many of the legal moves were listed
    ]
)


class Line(NamedTuple):
    """The positions from the first board down to the present one. Each has a row for each depth."""

    cells: Array
    keys: Array
    choices: Array  # the listed moves, each a packed pair under its score


@inlined
def _is_safe(
    board: BoardView, order: Record, cover: int, others: int, rest: int, has_fallen: bool
) -> bool:
    """Whether a move cannot lose, so that no other need be tried.

    That holds if all the tiles of its kind can leave now, and none has cover. With gravity along
    one axis, a tile stays in its lane and passes no other, so nothing will ever stand behind
    those tiles, and their leaving moves no other tile. Take any win, and play their moves first.
    Every other tile then stands where it stood in that win, among more empty cells, so each of
    the other moves is still legal.

    The proof needs both conditions. Along two axes, a tile can slide in behind them later. And
    while tiles still float, as they may before the first move, any move makes those fall.
    """
    if cover or not (has_fallen and order.one_axis):
        return False
    return others == 0 or (
        others == 2 and not cover_of(board, order, rest) and is_legal(board, rest)
    )


@helper
def _list_moves(board: BoardView, search: Record, order: Record, line: Line) -> None:
    """Scores the next turn of moves of the deepest position, whose legal pairs `board` holds."""
    depth = search.move_count
    first, choices = search.listed[depth], row_at(line.choices, depth)
    count = min(board.counts.legal - first, MOVES_AT_ONCE)
    search.untried[depth] = count
    search.listed[depth] = first + count if first + count < board.counts.legal else _ALL_LISTED
    if count == 1:
        choices[0] = board.legal[first]
        return
    for index in range(count):
        pair = widened(board.legal[first + index])
        search.draws += 1
        noise = noise_of(word_at(search.draws), search.restarts)
        cover = cover_of(board, order, pair)
        others, rest = others_of_kind(board, pair)
        if _is_safe(board, order, cover, others, rest, depth > 0):
            choices[0], search.untried[depth], search.listed[depth] = pair, 1, _ALL_LISTED
            return
        choices[index] = (noise + score_of(board, order, pair, cover, others, rest)) << 32 | pair


@inlined
def _take_best(search: Record, line: Line) -> int:
    """Takes the untried move with the best score off its list."""
    depth = search.move_count
    choices, last, best = row_at(line.choices, depth), search.untried[depth] - 1, 0
    for index in range(1, last + 1):
        best = index if choices[index] > choices[best] else best
    pair = choices[best] & 0xFFFFFFFF
    choices[best], search.untried[depth] = choices[last], last
    return pair


@inlined
def _restart(search: Record) -> None:
    search.restarts += 1
    search.failures = 0
    search.patience += search.patience // _PATIENCE_GROWS_BY_ONE_IN
    depth = max(search.move_count - (_LEAST_RETREAT << trailing_zeros(search.restarts)), 0)
    search.move_count, search.untried[depth], search.listed[depth] = depth, 0, 0


@helper
def _search(board: BoardView, search: Record, order: Record, line: Line, table: Array) -> int:
    """Goes on with one board. It also pauses when the table needs a larger array."""
    size = board.grid.size
    while search.effort_left > 0:
        if lost.is_crowded(search):
            if 2 * search.buckets > len(table):
                break
            lost.double(search, table)
        if search.failures > search.patience:
            _restart(search)
        depth = search.move_count
        cells, key = rows_from(line.cells, depth), row_at(line.keys, depth)
        is_new = False
        if search.untried[depth]:
            search.moves[depth] = pair = _take_best(search, line)
            copy(cells, board.cells, size)
            take_pair(board, pair)
            child_key = row_at(line.keys, depth + 1)
            lost.derive_key(key, cells, board.cells, size, child_key)
            search.effort_left -= size
            if lost.holds(search, table, child_key):
                search.failures += 1
                continue
            if search.nodes >= search.node_limit:
                return UNDECIDED
            search.nodes += 1
            search.move_count, search.listed[depth + 1], is_new = depth + 1, 0, True
        elif search.listed[depth] != _ALL_LISTED:
            copy(cells, board.cells, size)
        elif depth:
            lost.store(search, table, key)
            search.move_count -= 1
            search.failures += 1
            continue
        else:
            return LOST
        find_legal(board)
        search.effort_left -= effort(board)
        if not board.counts.tiles:
            return WON
        if is_new:
            copy(board.cells, row_at(line.cells, depth + 1), size)
        _list_moves(board, search, order, line)
    return PAUSED


@kernel
def search_moves(
    storage: Storage,
    searches: Array,
    orders: Array,
    line: Line,
    table: Array,
    boards: Array,
    verdicts: Array,
) -> None:
    """Decides the boards in turn, until it has spent the slice's effort."""
    board, search = board_at(storage, 0), searches[0]
    while search.row < len(boards):
        if not search.has_begun:
            copy(row_at(boards, search.row), row_at(line.cells, 0), board.grid.size)
            lost.clear(search, table)
            lost.start_key(row_at(line.keys, 0))
            search.move_count = search.untried[0] = search.listed[0] = 0
            search.draws = search.failures = search.restarts = 0
            search.patience, search.has_begun = _FIRST_PATIENCE, 1
        verdict = _search(board, search, orders[0], line, table)
        if verdict == PAUSED:
            return
        conclude(search, verdicts, verdict)
