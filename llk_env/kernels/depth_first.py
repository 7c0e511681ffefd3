"""The exact solver for games with gravity: a depth-first search over moves.

A position is lost when every move from it leads to a lost one. Such positions go into a table,
since many orders of moves meet again. Only one rule leaves a move untried: see `_is_safe`.

One early mistake can bury the search under a huge lost subtree. So after some failures it
restarts: it backs up, and tries the moves there in a new order. The table is kept. It mostly backs
up a little, and ever more seldom further: by 8, 16, 8, 32, 8, 16, 8, 64 moves and so on. Each
restart may fail more often than the last, so the search is complete.

The searches of a walk also have the `plans` that won earlier in its game. Until its first failure,
such a search follows one of those.
"""

from typing import NamedTuple

import numpy as np

from llk_env.core.types import MAX_CELLS, Array
from llk_env.kernels import lost_positions as lost
from llk_env.kernels import plans as memory
from llk_env.kernels.board import BoardView, Storage, board_at, copy, effort
from llk_env.kernels.generator import word_at
from llk_env.kernels.jit import Pointer, Record, helper, inlined, kernel
from llk_env.kernels.move_order import cover_of, noise_of, others_of_kind, score_of
from llk_env.kernels.moves import find_legal, is_legal, take_pair
from llk_env.kernels.plans import NONE
from llk_env.kernels.primitives import row_at, rows_from, trailing_zeros, widened
from llk_env.kernels.verdicts import LOST, PAUSED, PROGRESS, UNDECIDED, WON, conclude

MOVES_AT_ONCE = 256  # of one position; if it has more, they are listed in turns
_FIRST_PATIENCE, _PATIENCE_GROWS_BY_ONE_IN = 64, 64
_LEAST_RETREAT = 8
_ALL_LISTED = -1
_NO_CHOICE = 2**62

DEPTH_FIRST = np.dtype(
    [
        *PROGRESS,  # its `move_count` is the depth
        *lost.TABLE,
        ("given_moves", "i8"),  # 1 if the first move is given, and else 0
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
        score = noise + score_of(board, order, pair, cover, others, rest)
        choices[index] = score << 32 | pair


@inlined
def _list_planned_move(board: BoardView, search: Record, line: Line, plans: Record) -> bool:
    """Lists only the legal pair that the plan takes first, if any. All are listed if it fails."""
    if search.failures or search.restarts:
        return False
    depth, best = search.move_count, _NO_CHOICE
    memory.track(board, plans, search.moves[depth - 1], depth - 1, depth)
    tiles = memory.tiles_at(plans, depth, board.grid.size)
    for index in range(board.counts.legal):
        pair = widened(board.legal[index])
        turn = memory.turn_of(plans, tiles, pair)
        best = best if turn == NONE else min(best, turn << 32 | pair)
    row_at(line.choices, depth)[0], search.untried[depth] = best, best != _NO_CHOICE
    return best != _NO_CHOICE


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
    retreat = _LEAST_RETREAT << trailing_zeros(search.restarts)
    depth = max(search.move_count - retreat, search.given_moves)
    search.move_count, search.untried[depth], search.listed[depth] = depth, 0, 0


@helper
def go_on(
    board: BoardView, search: Record, order: Record, line: Line, table: Array, plans: Record | None
) -> int:
    """Goes on with the search of one board, and returns its verdict or PAUSED.

    It also pauses when the table needs a larger array.
    """
    size = board.grid.size
    while search.effort_left > 0:
        if lost.is_crowded(search):
            if 2 * search.buckets > len(table):
                break
            lost.double(search, table)
        if search.failures > search.patience and search.move_count >= search.given_moves:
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
            if plans is not None:
                plans.met = memory.step_at(plans, child_key)
                if plans.met != NONE:
                    return WON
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
            if plans is not None:  # noqa: SIM102 (numba drops only a branch that tests this alone)
                if _list_planned_move(board, search, line, plans):
                    continue
        _list_moves(board, search, order, line)
    return PAUSED


@inlined
def _start_counts(search: Record, given_moves: int) -> None:
    search.move_count = search.draws = search.failures = search.restarts = 0
    search.patience, search.has_begun, search.given_moves = _FIRST_PATIENCE, 1, given_moves


@inlined
def begin(search: Record, line: Line, table: Array, cells: Pointer, size: int) -> None:
    """Begins the search of a new board."""
    copy(cells, row_at(line.cells, 0), size)
    lost.clear(search, table)
    lost.start_key(row_at(line.keys, 0))
    _start_counts(search, 0)
    search.untried[0] = search.listed[0] = 0


@inlined
def begin_with_move(search: Record, line: Line, pair: int) -> None:
    """Begins another search of the same board, for a win that starts with this move."""
    _start_counts(search, 1)
    row_at(line.choices, 0)[0], search.untried[0], search.listed[0] = pair, 1, _ALL_LISTED


@inlined
def move_root(line: Line, cells: Pointer, size: int) -> None:
    """Turns to a later position of the same game, and keeps the table of lost positions."""
    key = row_at(line.keys, 0)
    copy(cells, row_at(line.cells, 1), size)
    lost.derive_key(key, rows_from(line.cells, 0), rows_from(line.cells, 1), size, key)
    copy(cells, row_at(line.cells, 0), size)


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
            begin(search, line, table, row_at(boards, search.row), board.grid.size)
        verdict = go_on(board, search, orders[0], line, table, None)
        if verdict == PAUSED:
            return
        conclude(search, verdicts, verdict)
