"""Plays one game by random winning moves, and labels every move of each position on the way.

The walk asks the solver one question after another: first whether the start can be won, and then
whether each move keeps the win. The searches of a game share what they prove: see `plans.py`.
Which move is played depends only on the position and its labels, not on how those were proved.
"""

from typing import NamedTuple

import numpy as np

from llk_env.core.types import MAX_CELLS, Array
from llk_env.kernels import depth_first, pairing
from llk_env.kernels import plans as memory
from llk_env.kernels.board import BoardView, Storage, action_of, board_at, copy
from llk_env.kernels.children import key_of
from llk_env.kernels.depth_first import Line
from llk_env.kernels.generator import lot_of
from llk_env.kernels.jit import Record, helper, inlined, kernel
from llk_env.kernels.moves import load, take_pair
from llk_env.kernels.plans import NONE
from llk_env.kernels.primitives import row_at, start_of, widened
from llk_env.kernels.verdicts import PAUSED, UNDECIDED, WON

WALK = np.dtype(
    [
        ("cells", "i2", MAX_CELLS),  # the position
        ("salt", "u8"),  # for the lots that choose its moves
        ("question", "i8"),  # the packed pair that is asked about, or NONE for the start
        ("is_over", "i8"),
        ("positions", "i8"),  # in the trail, before this one
        ("first", "i8"),  # this position's moves in the trail, and the one that is asked about
        ("end", "i8"),
        ("asked", "i8"),
        ("wins", "i8"),  # among its moves so far
        ("is_decided", "i8"),
        ("moves_made", "i8"),
    ]
)


class Trail(NamedTuple):
    """The positions in which every move is decided: a row for each, and then one for each move."""

    boards: Array
    moves_made: Array
    played: Array
    legal_count: Array
    pairs: Array
    actions: Array
    verdicts: Array


@helper
def _arrive(board: BoardView, walk: Record, trail: Trail) -> None:
    """Lists the moves of the position, and asks about the first."""
    load(board, start_of(walk.cells))
    walk.asked, walk.end = walk.first, walk.first + board.counts.legal
    walk.is_over = walk.first == walk.end or walk.end > len(trail.pairs)
    if not walk.is_over:
        for index in range(board.counts.legal):
            trail.pairs[walk.first + index] = board.legal[index]
            trail.actions[walk.first + index] = action_of(board.legal[index], board.grid.size)
        walk.question, walk.wins, walk.is_decided = trail.pairs[walk.first], 0, 1


@inlined
def _choose(board: BoardView, walk: Record, trail: Trail) -> int:
    """Draws one of the winning moves by lot, and returns its place in the trail."""
    key = key_of(board.grid, board.scratch, start_of(walk.cells))
    to_skip, place = lot_of(key, walk.salt) % walk.wins, walk.first
    while to_skip or trail.verdicts[place] != WON:
        to_skip -= trail.verdicts[place] == WON
        place += 1
    return place


@helper
def _answer(board: BoardView, walk: Record, trail: Trail, verdict: int) -> int:
    """Notes a verdict, and turns to the next question. Returns the pair that it played, or NONE.

    One undecided move spoils a position, so the walk then leaves by any win that it has found.
    """
    if walk.question == NONE:
        walk.is_over = verdict != WON
        if verdict == WON:
            _arrive(board, walk, trail)
        return NONE
    trail.verdicts[walk.asked] = verdict
    walk.asked += 1
    walk.wins += verdict == WON
    walk.is_decided &= verdict != UNDECIDED
    if walk.asked < walk.end and (walk.is_decided or not walk.wins):
        walk.question = trail.pairs[walk.asked]
        return NONE
    if not walk.wins:
        walk.is_over = 1
        return NONE
    chosen, size = _choose(board, walk, trail), board.grid.size
    pair = widened(trail.pairs[chosen])
    if walk.is_decided:
        row = walk.positions
        copy(start_of(walk.cells), row_at(trail.boards, row), size)
        trail.moves_made[row], trail.played[row] = walk.moves_made, trail.actions[chosen]
        trail.legal_count[row] = walk.end - walk.first
        walk.positions, walk.first = row + 1, walk.end
    copy(start_of(walk.cells), board.cells, size)
    take_pair(board, pair)
    copy(board.cells, start_of(walk.cells), size)
    walk.moves_made += 1
    _arrive(board, walk, trail)
    return pair


@inlined
def _next_question(search: Record) -> None:
    search.earlier_nodes += search.nodes
    search.nodes = search.has_begun = 0


@helper
def _stored_line(board: BoardView, search: Record, line: Line, plans: Record) -> int:
    """Stores the moves by which a search has won as a plan, and returns its first step."""
    if search.failures or search.restarts:  # from its first failure, it did not track the tiles
        for depth in range(search.move_count - 1):
            memory.track(board, plans, search.moves[depth], depth, depth + 1)
    plan = plans.met
    for depth in range(search.move_count - 1, -1, -1):
        tiles = memory.tiles_at(plans, depth, board.grid.size)
        plan = memory.add_step(plans, tiles, search.moves[depth], plan)
        memory.file_step(plans, plan, row_at(line.keys, depth))
    return plan


@kernel
def walk_by_moves(
    storage: Storage,
    searches: Array,
    orders: Array,
    line: Line,
    table: Array,
    walks: Array,
    trail: Trail,
    all_plans: Array,
) -> None:
    """Goes on with a game with gravity, until it has spent the slice's effort."""
    board, search, walk, plans = board_at(storage, 0), searches[0], walks[0], all_plans[0]
    size = board.grid.size
    while not walk.is_over:
        pair = walk.question
        if not search.has_begun and pair == NONE:
            memory.begin_game(plans, start_of(walk.cells), size)
            depth_first.begin(search, line, table, start_of(walk.cells), size)
        elif not search.has_begun:
            memory.make_room(plans, size)
            memory.follow(plans, memory.plan_for(plans, pair, size), pair, size)
            depth_first.begin_with_move(search, line, pair)
        verdict = depth_first.go_on(board, search, orders[0], line, table, plans)
        if verdict == PAUSED:
            return
        if verdict == WON:
            memory.credit(plans, pair, size, _stored_line(board, search, line, plans))
        _next_question(search)
        played = _answer(board, walk, trail, verdict)
        if played != NONE:
            memory.advance(board, plans, played)
            depth_first.move_root(line, start_of(walk.cells), size)


@helper
def _is_in_a_plan(plans: Record, pair: int, size: int) -> bool:
    """Whether a known plan proves that a move wins, in a game without gravity.

    There a removal blocks no link, so a plan still wins after any of its own pairs have left early.
    """
    for plan in (memory.plan_for(plans, pair, size), plans.of_position):
        if memory.follow(plans, plan, pair, size):
            memory.credit(plans, pair, size, plan)
            return True
    return False


@kernel
def walk_by_pairings(
    storage: Storage,
    searches: Array,
    all_pairs: Array,
    walks: Array,
    trail: Trail,
    all_plans: Array,
) -> None:
    """Goes on with a game without gravity, until it has spent the slice's effort."""
    board, search, walk, plans = board_at(storage, 0), searches[0], walks[0], all_plans[0]
    size, tiles = board.grid.size, memory.tiles_at(all_plans[0], 0, 0)
    while not walk.is_over and search.effort_left > 0:
        pair, verdict = walk.question, WON
        search.effort_left -= 0 if search.has_begun else size
        if search.has_begun or pair == NONE or not _is_in_a_plan(plans, pair, size):
            if not search.has_begun:
                copy(start_of(walk.cells), board.cells, size)
                if pair == NONE:
                    memory.begin_game(plans, start_of(walk.cells), size)
                else:
                    take_pair(board, pair)
                pairing.begin(board, search, all_pairs)
            verdict = pairing.go_on(board, search, all_pairs)
            if verdict == PAUSED:
                return
            if verdict == WON:
                memory.make_room(plans, size)
                plan = widened(NONE)
                for index in range(search.move_count):
                    plan = memory.add_step(plans, tiles, search.moves[index], plan)
                memory.credit(plans, pair, size, plan)
            _next_question(search)
        played = _answer(board, walk, trail, verdict)
        if played != NONE:
            memory.advance(board, plans, played)
