"""Runs the walk of `kernels/walk.py` through one game, one short slice at a time."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from llk_env.core.rules import Rules
from llk_env.core.types import EMPTY, Array, Board
from llk_env.kernels.children import SLICE_EFFORT
from llk_env.kernels.plans import NONE, PLANS
from llk_env.kernels.walk import WALK, Trail
from llk_env.planning.searches import Shelf, searches
from llk_env.planning.solver import node_budget, node_cost, same_kind_pairs

_WORK_FOR_A_GAME = 2_000_000_000  # in the units of `node_cost`
_MOST_MOVES = 2**20  # in all the positions of a game


class Walked(NamedTuple):
    """The positions of a game in which every move is decided, and the cost of deciding them."""

    boards: Board
    moves_made: Array
    played: Array
    legal_count: Array
    actions: Array  # those of all positions, one position after another
    verdicts: Array
    work: int


def nodes_for_a_move(board: Board, rules: Rules) -> int:
    """Gives the solver's budget for each move of a game, which is smaller where nodes cost much."""
    cost = node_cost(board.size, same_kind_pairs(board), rules)
    return node_budget(cost, int((board > EMPTY).sum()))


def _new_memory(shape: tuple[int, ...], _rules: Rules) -> tuple[Array, Trail, Array]:
    most = math.prod(shape) // 2
    by_position = (np.empty(most, np.int32) for _ in range(3))
    by_move = (np.empty(_MOST_MOVES, kind) for kind in (np.int32, np.int32, np.int8))
    trail = Trail(np.empty((most, *shape), np.int8), *by_position, *by_move)
    return np.zeros(1, WALK), trail, np.zeros(1, PLANS)


_memories = Shelf(_new_memory)


def walk(start: Board, rules: Rules, salt: int, should_stop: Callable[[], bool] = bool) -> Walked:
    """Plays a checked board by winning moves, which `salt` chooses, and labels each position.

    A start that is not proved winnable gives no position. A game that costs too much ends early.
    """
    with searches.lend(start.shape, rules) as search, _memories.lend(start.shape, rules) as memory:
        walks, trail, plans = memory
        walks.fill(0)
        state, progress, work = walks[0], search.reset(nodes_for_a_move(start, rules)), 0
        state["cells"][: start.size] = start.ravel()
        state["salt"], state["question"] = salt % 2**64, NONE
        while not (state["is_over"] or work > _WORK_FOR_A_GAME or should_stop()):
            progress["effort_left"] = SLICE_EFFORT
            search.walk(walks, trail, plans)
            work += SLICE_EFFORT - int(progress["effort_left"])
        search.shrink()
        by_position = trail.boards, trail.moves_made, trail.played, trail.legal_count
        columns = [column[: state["positions"]].copy() for column in by_position]
        columns += [column[: state["first"]].copy() for column in (trail.actions, trail.verdicts)]
        return Walked._make([*columns, work])
