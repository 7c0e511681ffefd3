"""Decides whether a board can be cleared, within a budget of time or of nodes."""

import math
import time
from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from llk_env import _checks
from llk_env._checks import Array, Move
from llk_env._kernels import beam, pairing
from llk_env._kernels.board import Boards
from llk_env._rules import Rules, rules_or_default
from llk_env._storage import moves_of, surveyed

# A search yields the nodes of each short slice of work, so that its caller can stop it and
# Ctrl-C is heard. It returns the packed moves of a win, or None when it has proved a loss, with
# the nodes of its last slice.
Search = Generator[int, None, tuple[Array | None, int]]

_SLICE_WORK = 500_000
_BEAM_BYTES = 192 * 2**20
_CHILDREN_PER_POSITION = 8


@dataclass(frozen=True)
class Solution:
    """The solver's answer.

    Attributes:
        status: "solved"; "unsolvable", only when proved; or "unknown", when the budget ran out.
        moves: The pairs that clear the board, each in the cells of the board as it then stands.
        nodes: The positions examined.
    """

    __module__ = "llk_env"

    status: Literal["solved", "unsolvable", "unknown"]
    moves: list[Move] = field(default_factory=list)
    nodes: int = 0


def solve(
    board: ArrayLike,
    rules: Rules | None = None,
    time_limit: float | None = 10.0,
    *,
    node_limit: int | None = None,
) -> Solution:
    """Looks for a way to clear the board without a shuffle.

    `time_limit` is in seconds, and does not count compiling on first use. With `time_limit=None`
    and a `node_limit`, the answer is the same on every machine.
    """
    grid = _checks.grids("board", board)
    _checks.paired("board", grid)
    rules = rules_or_default(rules)
    unlimited = time_limit is None or time_limit == math.inf
    seconds = math.inf if unlimited else _checks.real("time_limit", time_limit)
    if seconds < 0:
        raise ValueError(f"time_limit must be 0 seconds or more, got {time_limit}")
    most_nodes = math.inf if node_limit is None else _checks.integer("node_limit", node_limit, 0)
    deadline = None

    def spent(nodes: int) -> bool:
        nonlocal deadline
        deadline = deadline or time.monotonic() + seconds  # from the end of the first slice
        return nodes >= most_nodes or time.monotonic() >= deadline

    return solve_until(grid, rules, spent)


def solve_until(board: Array, rules: Rules, should_stop: Callable[[int], bool]) -> Solution:
    """Solves a checked board, asking `should_stop(nodes)` every few milliseconds."""
    boards = surveyed(board, rules, count=2)
    if not boards.counts["legal"][0]:
        return Solution("unsolvable" if boards.counts["tiles"][0] else "solved")
    slice_nodes = max(1, _SLICE_WORK // node_cost(board.size, boards.pairs.shape[1], rules))
    search = (_widening_beams if boards.grid["lane_count"][0] else _pairings)(boards, slice_nodes)
    nodes = 0
    try:
        while True:
            nodes += next(search)
            if should_stop(nodes):
                return Solution("unknown", nodes=nodes)
    except StopIteration as end:
        pairs, last_nodes = end.value
        if pairs is None:
            return Solution("unsolvable", nodes=nodes + last_nodes)
        return Solution("solved", moves_of(pairs, board.shape[1]), nodes + last_nodes)


def node_cost(cells: int, pairs: int, rules: Rules) -> int:
    """Roughly what one node costs, in units of a few nanoseconds, on any machine."""
    floods = 0 if rules.max_turns == 2 else cells * min(cells // 4, 4 * (rules.max_turns + 1) ** 2)
    return cells + pairs + floods


def _pairings(boards: Boards, slice_nodes: int) -> Search:
    all_pairs = boards.pairs[0, : boards.counts["pairs"][0]].copy()
    searches = np.zeros(1, pairing.SEARCH)
    search = searches[0]
    search["start"][: boards.cells.shape[1]] = boards.cells[0]
    search["partner"] = -1
    while True:
        before = int(search["nodes"])
        verdict = pairing.search_pairings(boards, searches, all_pairs, before + slice_nodes)
        nodes = int(search["nodes"]) - before
        if verdict == pairing.SEARCHING:
            yield nodes
        else:
            solved = verdict == pairing.SOLVED
            return (search["moves"][: search["move_count"]] if solved else None), nodes


def _widening_beams(boards: Boards, slice_nodes: int) -> Search:
    """Runs ever wider beams. One that never had to drop a position has tried everything."""
    start, depth = boards.cells[:1].copy(), int(boards.counts["tiles"][0]) // 2
    bytes_per_position = (_CHILDREN_PER_POSITION + 2) * (start.nbytes + 40) + 8 * depth
    width, salt = 4, 0
    while True:
        level = _empty_level(width * _CHILDREN_PER_POSITION + 64, start.shape[1])
        positions, complete = start, True
        trail: list[tuple[Array, Array]] = []
        while len(positions) and len(trail) < depth:
            level.slots.fill(beam.FREE_SLOT)
            count, parents = 0, max(1, slice_nodes // _CHILDREN_PER_POSITION)
            for first in range(0, len(positions), parents):
                last = min(first + parents, len(positions))
                count, nodes, fits = beam.expand(boards, positions, first, last, level, count, salt)
                complete &= fits
                yield nodes
            complete &= count <= width
            best = np.argsort(-level.score[:count], kind="stable")[:width]
            positions = level.cells[best]
            trail.append((level.parent[best], level.move[best]))
        if len(positions):
            return _moves_along(trail), 0
        if complete:
            return None, 0
        width, salt = min(width * 4, _BEAM_BYTES // bytes_per_position), salt + 1


def _empty_level(rows: int, cells: int) -> beam.Level:
    return beam.Level(
        cells=np.empty((rows, cells), np.int16),
        parent=np.empty(rows, np.int32),
        move=np.empty(rows, np.int32),
        score=np.empty(rows, np.int64),
        slots=np.empty(2 << rows.bit_length(), np.int32),
    )


def _moves_along(trail: list[tuple[Array, Array]]) -> Array:
    moves, row = [], 0
    for parent, move in reversed(trail):
        moves.append(move[row])
        row = parent[row]
    return np.array(moves[::-1])
