"""The exact solver for games without gravity.

There, removing a pair never blocks another, so only the choice of partners matters. The search
fixes partners one tile at a time and tests each choice with a relaxed game, in which a tile
whose partner is open may also leave alone once it links to a place where one of its kind stood.

- If the relaxed game gets stuck, so does every real game with these partners.
- If it clears the board and no tile left alone, it was a real game.
- Otherwise the search branches on the partner of a tile that left alone.

Kinds that took part in failures are branched on first, and restarts let that knowledge shape the
top of the tree. Each restart is allowed more nodes, so the search is complete.
"""

import numpy as np

from llk_env.core.types import EMPTY, MAX_CELLS, Array
from llk_env.kernels.board import BoardView, Storage, board_at, copy, effort, fill, unpack
from llk_env.kernels.jit import Pointer, Record, helper, inlined, kernel
from llk_env.kernels.lines import map_lines
from llk_env.kernels.links import keep_linked, measure_reach
from llk_env.kernels.moves import refresh, unblock
from llk_env.kernels.primitives import row_at, start_of
from llk_env.kernels.verdicts import LOST, PAUSED, PROGRESS, UNDECIDED, WON, conclude

_STUCK, _CLEARED, _RELAXED, _UNFINISHED = range(4)
_OPEN = -1
_FIRST_RESTART = 32

PAIRING_SEARCH = np.dtype(
    [
        *PROGRESS,
        ("start", "i2", MAX_CELLS),
        ("pair_count", "i8"),  # of all the pairs of one kind at the start
        ("places", "i2", MAX_CELLS),  # the cells that may still be an end of a path
        ("place_count", "i8"),
        ("partner", "i2", MAX_CELLS),
        ("open_tiles", "i2", MAX_CELLS + 1),  # by kind: tiles on the board with an open partner
        ("failures", "f8", MAX_CELLS + 1),  # by kind
        ("loner", "i8"),  # the tile to branch on, and the place by which it left
        ("loner_exit", "i8"),
        ("branch_tile", "i2", MAX_CELLS // 2),  # by depth
        ("branch_first", "i2", MAX_CELLS // 2),
        ("depth", "i8"),
        ("games_since_restart", "i8"),
        ("restart_after", "i8"),
        ("paused_pairs", "i8"),  # the length of the list of pairs in a paused game, or 0
    ]
)


@inlined
def _leave(board: BoardView, search: Record, cell: int) -> None:
    search.open_tiles[board.cells[cell]] -= search.partner[cell] == _OPEN
    board.cells[cell] = EMPTY
    board.counts.tiles -= 1
    unblock(board, cell)


@helper
def _set_up(board: BoardView, search: Record, all_pairs: Array) -> int:
    """Restores the start, and lists the pairs that the fixed partners allow."""
    size = board.grid.size
    copy(start_of(search.start), board.cells, size)
    map_lines(board)
    for cell in range(size):
        search.open_tiles[max(board.cells[cell], EMPTY)] = 0
    places = 0
    for cell in range(size):
        if board.cells[cell] > EMPTY:
            search.open_tiles[board.cells[cell]] += search.partner[cell] == _OPEN
            search.places[places] = cell
            places += 1
    search.place_count = places
    count = 0
    for index in range(search.pair_count):
        a, b = unpack(all_pairs[index])
        board.pairs[count] = all_pairs[index]
        count += (search.partner[a] == b) | (search.partner[a] == search.partner[b])
    search.move_count = 0
    search.loner = _OPEN
    return count


@helper
def _remove_real_pairs(board: BoardView, search: Record, linked: int) -> bool:
    """Removes every linked pair that decides no pairing; failing that, one that does."""
    before, gamble = search.move_count, -1
    for index in range(linked):
        pair = board.legal[index]
        a, b = unpack(pair)
        kind = board.cells[a]
        if kind == EMPTY or board.cells[b] == EMPTY:
            continue
        if search.partner[a] != _OPEN or search.open_tiles[kind] == 2:
            _take(board, search, pair)
        elif gamble < 0 or (
            search.failures[kind] < search.failures[search.start[unpack(gamble)[0]]]
        ):
            gamble = pair
    if search.move_count == before and gamble >= 0:
        _take(board, search, gamble)
    return search.move_count > before


@inlined
def _take(board: BoardView, search: Record, pair: int) -> None:
    for cell in unpack(pair):
        _leave(board, search, cell)
    search.moves[search.move_count] = pair
    search.move_count += 1


@helper
def _remove_a_loner(board: BoardView, search: Record, linked: int) -> None:
    """Lets one tile leave alone: of the kind that failed most, as it is the one to branch on."""
    loner, way_out, weight = 0, 0, -1.0
    for index in range(linked):
        a, b = unpack(board.legal[index])
        if search.failures[search.start[a]] > weight:
            weight = search.failures[search.start[a]]
            loner, way_out = (a, b) if board.cells[a] != EMPTY else (b, a)
    _leave(board, search, loner)
    if search.loner == _OPEN or weight > search.failures[search.start[search.loner]]:
        search.loner, search.loner_exit = loner, way_out


@inlined
def _measure_places(board: BoardView, search: Record) -> None:
    """Measures the reach of each tile, and of each place by which a tile may still leave alone."""
    places, kept = start_of(search.places), 0
    start, open_tiles = start_of(search.start), start_of(search.open_tiles)
    for index in range(search.place_count):
        cell = places[index]
        measure_reach(board, cell)
        places[kept] = cell
        kept += (board.cells[cell] | open_tiles[start[cell]]) != 0
    search.place_count = kept


@helper
def _play_relaxed(board: BoardView, search: Record, all_pairs: Array) -> int:
    count = search.paused_pairs or _set_up(board, search, all_pairs)
    search.paused_pairs = 0
    while board.counts.tiles:
        # On a huge board of few kinds, one game would take seconds.
        if search.effort_left <= 0 or search.nodes >= search.node_limit:
            search.paused_pairs = count
            return _UNFINISHED
        search.nodes += 1
        search.effort_left -= board.grid.fixed_effort + count
        _measure_places(board, search)
        kept = 0
        for index in range(count):
            pair = board.pairs[index]
            a, b = unpack(pair)
            board.pairs[kept] = pair
            kept += (board.cells[a] | board.cells[b]) != EMPTY
        count = kept
        linked = keep_linked(board, board.pairs, count, board.legal)
        if not linked:
            return _STUCK
        if not _remove_real_pairs(board, search, linked):
            _remove_a_loner(board, search, linked)
    return _CLEARED if search.loner == _OPEN else _RELAXED


@inlined
def _pair_up(partner: Pointer, a: int, b: int) -> None:
    partner[a], partner[b] = b, a


@helper
def _next_branch(search: Record, size: int) -> bool:
    """Moves on to the next untried partner, backing up as needed. False when none is left."""
    partner = start_of(search.partner)
    while search.depth:
        tile, first = search.branch_tile[search.depth - 1], search.branch_first[search.depth - 1]
        tried = partner[tile]
        partner[tile] = partner[tried] = _OPEN
        other = (tried + 1) % size
        while other != first:
            is_free = other != tile and partner[other] == _OPEN
            if is_free and search.start[other] == search.start[tile]:
                _pair_up(partner, tile, other)
                return True
            other = (other + 1) % size
        search.depth -= 1
    return False


@helper
def go_on(board: BoardView, search: Record, all_pairs: Array) -> int:
    """Goes on with the search of one board, and returns its verdict or PAUSED."""
    partner, size = start_of(search.partner), board.grid.size
    if not (search.nodes or board.counts.legal):
        return LOST if board.counts.tiles else WON
    while True:
        result = _play_relaxed(board, search, all_pairs)
        if result == _UNFINISHED:
            return UNDECIDED if search.nodes >= search.node_limit else PAUSED
        search.games_since_restart += 1
        if result == _CLEARED:
            return WON
        if result == _RELAXED:
            search.branch_tile[search.depth] = search.loner
            search.branch_first[search.depth] = search.loner_exit
            search.depth += 1
            _pair_up(partner, search.loner, search.loner_exit)
            continue
        if search.depth:
            search.failures[search.start[search.branch_tile[search.depth - 1]]] += 1
        if not _next_branch(search, size):
            return LOST
        if search.games_since_restart > _FIRST_RESTART + search.restart_after:
            search.restart_after += (_FIRST_RESTART + search.restart_after) // 4
            search.games_since_restart = search.depth = 0
            fill(partner, _OPEN, size)


@inlined
def begin(board: BoardView, search: Record, all_pairs: Array) -> None:
    """Starts on the cells that `board` holds, and finds their legal pairs."""
    for cell in range(board.grid.size):
        search.start[cell], search.partner[cell] = board.cells[cell], _OPEN
        search.failures[max(board.cells[cell], EMPTY)] = 0
    refresh(board)
    search.effort_left -= effort(board)
    search.pair_count = board.counts.pairs
    copy(board.pairs, start_of(all_pairs), search.pair_count)
    search.depth = search.games_since_restart = search.restart_after = 0
    search.paused_pairs = search.move_count = 0
    search.has_begun = 1


@kernel
def search_pairings(
    storage: Storage, searches: Array, all_pairs: Array, boards: Array, verdicts: Array
) -> None:
    """Decides the boards in turn, until it has spent the slice's effort."""
    board, search = board_at(storage, 0), searches[0]
    while search.row < len(boards) and search.effort_left > 0:
        if not search.has_begun:
            copy(row_at(boards, search.row), board.cells, board.grid.size)
            begin(board, search, all_pairs)
        verdict = go_on(board, search, all_pairs)
        if verdict == PAUSED:
            return
        conclude(search, verdicts, verdict)
