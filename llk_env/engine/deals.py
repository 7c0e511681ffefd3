"""A function for each way to deal. Each begins new episodes on some boards of an engine."""

from collections.abc import Callable, Sequence

import numpy as np

from llk_env.core.types import Array, Board
from llk_env.engine.engine import Engine
from llk_env.kernels.dealing import CONSTRUCTION, construct
from llk_env.kernels.storage import workspace
from llk_env.planning.solver import node_cost, solve
from llk_env.tasks.task import Task

# What a solvable deal may spend, in the units of `node_cost`.
_WORK_FOR_ONE_DEAL = 60_000_000
_WORK_IN_ALL = 600_000_000
_MOST_DEALS = 2_000
_SEEDS_AT_ONCE = 4096


def _solvable(engine: Engine, indices: Array) -> None:
    """Deals uniformly among the boards that the solver wins within a budget."""
    rules = engine.task.rules
    cost = node_cost(engine.starts[0].size, engine.max_pairs, rules)
    for one in indices[:, None]:
        deals = work = 0
        while True:
            engine.deal_shuffled(one)
            board = engine.board(one[0])
            solution = solve(board, rules, None, node_limit=_WORK_FOR_ONE_DEAL // cost)
            if solution.status == "solved":
                break
            deals, work = deals + 1, work + cost * solution.nodes
            if work > _WORK_IN_ALL or deals == _MOST_DEALS:
                raise ValueError(
                    f'deal="solvable" gave up after {deals} deals without a win: winnable boards '
                    'are too rare with this size and these rules. Use deal="constructed".'
                )


def _constructed(engine: Engine, indices: Array) -> None:
    """Builds boards that can be won without a shuffle. They are easier than uniform deals."""
    task = engine.task
    plans = np.empty(1, CONSTRUCTION)
    storage = workspace(task.shape, task.rules)
    starts = engine.drawn_from.cells
    for one in indices[:, None]:
        if not construct(storage, engine.episodes, int(one[0]), starts, plans):
            raise ValueError(
                f'deal="constructed" found no way to clear this layout under {task.rules}; '
                "it may allow no win, as when walls shut in an odd number of tiles"
            )
        board = plans["result"][:, : starts.shape[1]].astype(np.int8)
        engine.begin(one, board.reshape(1, *task.shape))


_DEALS: dict[str, Callable[[Engine, Array], None]] = {
    "shuffled": Engine.deal_shuffled,  # uniform among boards with a legal pair; may be unwinnable
    "solvable": _solvable,
    "constructed": _constructed,
}


def deal_anew(engine: Engine, indices: Array) -> None:
    _DEALS[engine.deal or "shuffled"](engine, indices)


def dealt_from_seeds(task: Task, starts: Board, deal: str | None, seeds: Sequence[int]) -> Board:
    """The board that `reset(seed=seed)` deals, for each seed."""
    boards = np.empty((len(seeds), *task.shape), np.int8)
    engine = Engine(task, starts, deal, min(len(seeds) or 1, _SEEDS_AT_ONCE))
    for first in range(0, len(seeds), _SEEDS_AT_ONCE):
        some = seeds[first : first + _SEEDS_AT_ONCE]
        for index, seed in enumerate(some):
            engine.seed(index, seed)
        deal_anew(engine, np.arange(len(some)))
        boards[first : first + len(some)] = engine.boards()[: len(some)]
    return boards
