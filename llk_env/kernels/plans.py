"""The wins that have been found in one game, which make its later searches short.

A *plan* is a list of pairs that clears a position. It names tiles, not cells, so it still makes
sense after other moves have let them fall. A tile's number is the cell on which it began, plus 1.

Each *step* of a plan is stored with the key of the position that it is made in, and points to the
next step. So a search that meets such a position has won, and its plan ends with the stored one.
Most moves commute, so a search that follows an earlier plan soon meets one.
"""

import numpy as np

from llk_env.core.types import EMPTY, MAX_CELLS
from llk_env.kernels.board import BoardView, action_of, copy, fill, pack, unpack
from llk_env.kernels.gravity import fall
from llk_env.kernels.jit import Pointer, Record, helper, inlined
from llk_env.kernels.primitives import start_of
from llk_env.kernels.vectors import CELL_LANES

NONE = -1
_MOST_STEPS, _SLOTS = 2**16, 2**14

PLANS = np.dtype(
    [
        ("steps", "i8"),  # how many are stored
        ("key_low", "i8", _MOST_STEPS),  # by step
        ("key_high", "i8", _MOST_STEPS),
        ("tiles_taken", "i4", _MOST_STEPS),  # a packed pair
        ("next_step", "i4", _MOST_STEPS),
        ("slots", "i4", _SLOTS),  # by a key's lowest bits, the last step that was stored with them
        ("met", "i8"),  # the stored step at which a search won, or NONE
        ("of_position", "i8"),  # the first step of a plan for the game's position
        ("of_move", "i4", MAX_CELLS * (MAX_CELLS - 1) // 2),  # the last that began with two tiles
        ("turn", "i2", MAX_CELLS + 1),  # by tile, when the plan that is followed takes it
        ("is_left", "i1", MAX_CELLS + 1),  # by tile
        ("tiles", "i2", (MAX_CELLS // 2 + 1) * MAX_CELLS + 2 * CELL_LANES),  # by depth and cell
    ],
    align=True,
)


@inlined
def tiles_at(plans: Record, depth: int, size: int) -> Pointer:
    """Gives the position at one depth of the search, with tiles' numbers in place of kinds."""
    return start_of(plans.tiles[depth * size :])


@inlined
def _tiles_of(tiles: Pointer, pair: int) -> int:
    a, b = unpack(pair)
    return pack(min(tiles[a], tiles[b]), max(tiles[a], tiles[b]))


@inlined
def _move_number(plans: Record, pair: int, size: int) -> int:
    """Gives a move of the game's position a number that stays the same as its tiles fall."""
    return action_of(_tiles_of(tiles_at(plans, 0, size), pair) - pack(1, 1), size)


@helper
def _forget(plans: Record, size: int) -> None:
    plans.steps, plans.of_position = 0, NONE
    fill(start_of(plans.of_move), NONE, size * (size - 1) >> 1)


@inlined
def begin_game(plans: Record, cells: Pointer, size: int) -> None:
    _forget(plans, size)
    for cell in range(size):
        plans.tiles[cell] = cell + 1 if cells[cell] > EMPTY else cells[cell]
    fill(start_of(plans.turn), NONE, size + 1)


@inlined
def track(board: BoardView, plans: Record, pair: int, depth: int, to_depth: int) -> None:
    """Makes a move on the numbered tiles."""
    size = board.grid.size
    tiles = tiles_at(plans, to_depth, size)
    copy(tiles_at(plans, depth, size), tiles, size)
    a, b = unpack(pair)
    tiles[a] = tiles[b] = EMPTY
    fall(board.grid, tiles)


@inlined
def advance(board: BoardView, plans: Record, pair: int) -> None:
    """Makes a winning move in the game itself."""
    plans.of_position = plan_for(plans, pair, board.grid.size)
    track(board, plans, pair, 0, 0)


@inlined
def plan_for(plans: Record, pair: int, size: int) -> int:
    """Picks the plan that best fits a move: the last that won with it, or else the position's."""
    own = plans.of_move[_move_number(plans, pair, size)]
    return plans.of_position if own == NONE else own


@inlined
def credit(plans: Record, pair: int, size: int, plan: int) -> None:
    """Notes the plan by which a move wins. The pair NONE stands for the position itself."""
    if pair == NONE:
        plans.of_position = plan
    else:
        plans.of_move[_move_number(plans, pair, size)] = plan


@helper
def follow(plans: Record, plan: int, pair: int, size: int) -> bool:
    """Gives each tile that a move leaves its turn in a plan, and says if all kept their partners.

    Those that have lost theirs share one turn, so that they pair up among themselves.
    """
    tiles, turns, is_left = tiles_at(plans, 0, size), start_of(plans.turn), start_of(plans.is_left)
    fill(is_left, 0, size + 1)
    fill(turns, NONE, size + 1)
    for cell in range(size):
        is_left[max(tiles[cell], EMPTY)] = 1
    for cell in unpack(pair):
        is_left[tiles[cell]] = 0
    step, turn, shared_turn = plan, 0, NONE
    while step != NONE:
        a, b = unpack(plans.tiles_taken[step])
        turns[a] = turns[b] = turn
        if is_left[a] != is_left[b]:
            shared_turn = turn if shared_turn == NONE else shared_turn
            turns[a] = turns[b] = shared_turn
        step, turn = plans.next_step[step], turn + 1
    return plan != NONE and shared_turn == NONE


@inlined
def turn_of(plans: Record, tiles: Pointer, pair: int) -> int:
    """Says when the plan that is followed takes a pair of cells, or NONE if it parts them."""
    a, b = unpack(pair)
    turns = start_of(plans.turn)
    return turns[tiles[a]] if turns[tiles[a]] == turns[tiles[b]] else NONE


@inlined
def step_at(plans: Record, key: Pointer) -> int:
    """Finds the stored step that wins a position, or NONE. A slot may be an earlier game's."""
    step = plans.slots[key[0] & (_SLOTS - 1)]
    is_same = plans.key_low[step] == key[0] and plans.key_high[step] == key[1]
    return step if is_same and step < plans.steps else NONE


@inlined
def make_room(plans: Record, size: int) -> None:
    """Forgets all plans if one more might not fit."""
    if plans.steps + size > _MOST_STEPS:
        _forget(plans, size)


@inlined
def add_step(plans: Record, tiles: Pointer, pair: int, next_step: int) -> int:
    """Stores a step before another, and returns it."""
    step = plans.steps
    plans.tiles_taken[step], plans.next_step[step] = _tiles_of(tiles, pair), next_step
    plans.steps += 1
    return step


@inlined
def file_step(plans: Record, step: int, key: Pointer) -> None:
    """Lets `step_at` find a step."""
    plans.key_low[step], plans.key_high[step] = key[0], key[1]
    plans.slots[key[0] & (_SLOTS - 1)] = step
