"""Decides whether a board can be cleared, within a budget of time or of nodes."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from llk_env.core import checks
from llk_env.core.rules import Rules, rules_or_default
from llk_env.core.types import EMPTY, Array, Move
from llk_env.kernels import pairing
from llk_env.kernels.board import Storage
from llk_env.kernels.moves import find_legal_in
from llk_env.kernels.storage import fixed_effort, make_storage, moves_of, renumbered
from llk_env.planning.solver_beams import Search, widening_beams

_SLICE_WORK = 500_000


@dataclass(frozen=True)
class Solution:
    """The solver's answer.

    Attributes:
        status: "solved"; "unsolvable", only when proved; or "unknown", when the budget ran out.
        moves: The pairs that clear the board, each in the cells of the board as it then stands.
        nodes: The positions examined.
    """

    status: Literal["solved", "unsolvable", "unknown"]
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
    most_nodes = math.inf if node_limit is None else checks.integer("node_limit", node_limit, 0)
    deadline = None

    def spent(nodes: int) -> bool:
        nonlocal deadline
        deadline = deadline or time.monotonic() + seconds  # from the end of the first slice
        is_cancelled = cancelled is not None and cancelled()
        return is_cancelled or nodes >= most_nodes or time.monotonic() >= deadline

    return _solve_until(grid, rules, spent)


def _solve_until(board: Array, rules: Rules, should_stop: Callable[[int], bool]) -> Solution:
    """Solves a checked board, asking `should_stop(nodes)` every few milliseconds."""
    cells = renumbered(board)
    pairs = same_kind_pairs(cells)
    storage = make_storage(1, board.shape, rules, pairs)
    storage.cells[0] = cells.ravel()
    if not find_legal_in(storage):
        return Solution("unsolvable" if pairs else "solved")
    slice_nodes = max(1, _SLICE_WORK // node_cost(board.size, pairs, rules))
    search = (widening_beams if rules.moves_tiles else _pairings)(storage, cells, slice_nodes)
    nodes = 0
    try:
        while True:
            nodes += next(search)
            if should_stop(nodes):
                return Solution("unknown", nodes=nodes)
    except StopIteration as end:
        moves, last_nodes = end.value
        if moves is None:
            return Solution("unsolvable", nodes=nodes + last_nodes)
        return Solution("solved", moves, nodes + last_nodes)


def same_kind_pairs(board: Array) -> int:
    tiles = np.bincount(board[board > EMPTY])
    return int((tiles * (tiles - 1) // 2).sum())


def node_cost(cells: int, pairs: int, rules: Rules) -> int:
    """Roughly what one node costs, in units of a few nanoseconds, on any machine."""
    return fixed_effort(cells, rules) + pairs


def _pairings(storage: Storage, board: Array, slice_nodes: int) -> Search:
    all_pairs = storage.pairs[0, : storage.counts["pairs"][0]].copy()
    searches = np.zeros(1, pairing.PAIRING_SEARCH)
    search = searches[0]
    search["start"][: board.size] = board.ravel()
    search["partner"] = -1
    while True:
        before = int(search["nodes"])
        verdict = pairing.search_pairings(storage, searches, all_pairs, before + slice_nodes)
        nodes = int(search["nodes"]) - before
        if verdict in (pairing.SEARCHING, pairing.PAUSED):
            yield nodes
        else:
            moves = moves_of(search["moves"][: search["move_count"]], board.shape[1])
            return (moves if verdict == pairing.SOLVED else None), nodes
