"""Decides whether a board can be cleared, within a budget of time or of nodes."""

import math
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from llk_env.core import checks
from llk_env.core.rules import Rules, rules_or_default
from llk_env.core.types import EMPTY, MAX_KINDS, Array, Move
from llk_env.kernels.storage import fixed_effort, moves_of, renumbered
from llk_env.kernels.verdicts import LOST, UNDECIDED, WON
from llk_env.planning.searches import decide

_MOST_NODES_FOR_A_BOARD, _WORK_FOR_A_BOARD = 200_000, 80_000_000  # work is as in `node_cost`
Status = Literal["solved", "unsolvable", "unknown"]
STATUSES: dict[int, Status] = {WON: "solved", LOST: "unsolvable", UNDECIDED: "unknown"}


@dataclass(frozen=True)
class Solution:
    """The solver's answer.

    Attributes:
        status: "solved"; "unsolvable", only when proved; or "unknown", when the budget ran out.
        moves: The pairs that clear the board, each in the cells of the board as it then stands.
        nodes: The positions whose links it tested. One that it recognised as already lost does
            not count again.
    """

    status: Status
    moves: list[Move] = field(default_factory=list)
    nodes: int = 0


def solve(
    board: ArrayLike,
    rules: Rules | None = None,
    time_limit: float | None = 10.0,
    *,
    node_limit: int | None = None,
    cancelled: Callable[[], bool] | None = None,
) -> Solution:
    """Looks for a way to clear the board without a shuffle.

    `time_limit` is in seconds, and does not count compiling on first use. With `time_limit=None`
    and a `node_limit`, the answer is the same on every machine. `cancelled` is asked every few
    milliseconds, and ends the search by returning True.
    """
    grid = checks.grids("board", board)
    checks.paired("board", grid)
    rules = rules_or_default(rules)
    unlimited = time_limit is None or time_limit == math.inf
    seconds = math.inf if unlimited else checks.real("time_limit", time_limit)
    if seconds < 0:
        raise ValueError(f"time_limit must be 0 seconds or more, got {time_limit}")
    most_nodes = sys.maxsize if node_limit is None else checks.integer("node_limit", node_limit, 0)
    deadline = None

    def should_stop() -> bool:
        nonlocal deadline
        deadline = deadline or time.monotonic() + seconds  # from the end of the first slice
        return (cancelled is not None and cancelled()) or time.monotonic() >= deadline

    cells = grid.astype(np.int8) if grid.max() <= MAX_KINDS else renumbered(grid)
    (verdict,), nodes, pairs = decide(cells[None], rules, most_nodes, should_stop)
    moves = moves_of(pairs, grid.shape[1]) if verdict == WON else []
    return Solution(STATUSES[verdict], moves, nodes)


def same_kind_pairs(board: Array) -> int:
    tiles = np.bincount(board[board > EMPTY])
    return int((tiles * (tiles - 1) // 2).sum())


def node_budget(cost: int, tiles: int) -> int:
    """Gives the nodes for one of many boards: fewer where each costs much, but enough to win."""
    return max(min(_MOST_NODES_FOR_A_BOARD, _WORK_FOR_A_BOARD // cost), 2 * tiles)


def node_cost(cells: int, pairs: int, rules: Rules) -> int:
    """Estimates what one node costs, in units of a few nanoseconds, on any machine."""
    return fixed_effort(cells, rules) + pairs
