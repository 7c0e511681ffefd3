"""`beam_search`, on many boards at once.

It sweeps from the first move to the last, and at each depth expands the best-rated positions.
Those that it passes over are kept, so a sweep that dies is followed by a wider one that takes
the next best, and no position is rated twice. Each board's search is called a game here.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from llk_env.core import checks
from llk_env.core.types import EMPTY, MAX_NODES, Array, Board, Integers
from llk_env.planning.expansion import Children
from llk_env.planning.model import Model, are_among, checked_stack

Rater = Callable[[Children], Any]
_KEPT_BACK_PER_PAIR = 8  # nodes to finish the furthest line: about the legal pairs of a position
_FIRST_SWEEP_NODES, _GROWTH = 1500, 4
_NODES_AT_ONCE = 2**20  # of all the boards that are searched side by side
_NO_KEYS = np.empty(0, np.uint64)


class Found(NamedTuple):
    """What `beam_search` found, with an entry for each board."""

    actions: list[list[int]]
    """A win, or else the line that got furthest."""
    won: NDArray[np.bool_]
    nodes: Integers


def beam_search(
    model: Model,
    boards: ArrayLike,
    rate: Callable[[Children], ArrayLike],
    nodes: ArrayLike = 5000,
    *,
    among: ArrayLike | None = None,
) -> Found:
    """Looks for a win on each board, trying first the positions that `rate` likes best.

    If `rate` rates each row by itself, a board's result does not depend on the other boards.

    Args:
        model: Makes the positions, and counts them.
        boards: A stack.
        rate: Gets the `Children` of many boards, and returns a number for each; higher is better.
        nodes: The most positions to make for a board; or an array with a budget for each.
        among: The only first moves to try: a row for each board, padded with -1.
    """
    if not isinstance(model, Model) or not callable(rate):
        raise TypeError("beam_search takes a Model, a stack of boards, and a function to rate them")
    stack = checked_stack("boards", boards)
    budgets = checks.integers("nodes", nodes)
    if budgets.shape not in ((), (len(stack),)):
        raise ValueError(f"nodes must be one budget or {len(stack)}, got shape {budgets.shape}")
    budgets = np.broadcast_to(budgets, len(stack))
    checks.within("nodes", budgets, 0, MAX_NODES)
    most = int(budgets.max(initial=1))
    cells = stack.shape[1] * stack.shape[2]
    checks.array_bytes(f"a search of {most:,} nodes", most * cells, "give it fewer")
    first_moves, _ = model.legal(stack)
    if among is not None:
        rows, places = np.nonzero(first_moves >= 0)
        refused = ~are_among(rows, first_moves[rows, places], among, stack.shape)
        first_moves[rows[refused], places[refused]] = -1
    found = Found([], np.zeros(len(stack), bool), budgets.copy())
    size = _NODES_AT_ONCE // most or 1
    for some in (slice(first, first + size) for first in range(0, len(stack), size)):
        sweeps = Sweeps(model, rate, stack[some], budgets[some])
        found.actions.extend(sweeps.run(first_moves[some]))
        found.won[some], found.nodes[some] = sweeps.fewest_pairs == 0, budgets[some] - sweeps.left
    return found


class Level(NamedTuple):
    """The new positions one move on. The last four have a row for each."""

    parent: Array  # for every child, the row of the board that it came from
    position: Array  # for every child, the row of its position; unless `seen` dropped any
    children: Children
    game: Array
    key: Array
    rating: Array


def next_level(
    model: Model,
    boards: Board,
    games: Array,
    rate: Rater,
    among: Any = None,
    seen: Array = _NO_KEYS,
) -> Level:
    """Expands the boards, drops each game's repeats and the keys `seen`, and rates the rest."""
    made = model.expand(boards, among=among)
    keys = model.keys(made.board) + games[made.parent].astype(np.uint64)
    keys, first, position = np.unique(keys, return_index=True, return_inverse=True)
    new = ~np.isin(keys, seen, assume_unique=True)
    children = made.rows(first[new])
    # `rate` gets its own copy, which it may write into.
    ratings = np.asarray(rate(made.rows(first[new])) if new.any() else [], np.float64)
    if ratings.shape != children.action.shape or np.isnan(ratings).any():
        raise ValueError(
            f"rate must return a number for each of the {len(children.action)} children, got "
            + ("NaN" if ratings.shape == children.action.shape else f"shape {ratings.shape}")
        )
    return Level(made.parent, position, children, games[children.parent], keys[new], ratings)


def best_first(games: Array, ratings: Array, costs: Array | int = 1) -> tuple[Array, Array]:
    """Orders the rows game by game, the best first, and adds up the cost of the better ones."""
    order = np.lexsort((-ratings, games))
    in_order = np.broadcast_to(costs, games.shape)[order]
    before = np.cumsum(in_order) - in_order
    return order, before - before[np.searchsorted(games[order], games[order])]


class _Waiting(NamedTuple):
    """Positions of one depth that are rated, but not yet expanded."""

    game: Array
    rating: Array
    board: Board
    legal_count: Array
    number: Array  # of the move that made it, in `Sweeps`' history

    def rows(self, which: Array) -> "_Waiting":
        return _Waiting(*(column[which] for column in self))


class Sweeps:
    def __init__(self, model: Model, rate: Rater, boards: Board, budgets: Array) -> None:
        self._model, self._rate, self._boards = model, rate, boards
        self.left = budgets.copy()  # by game, as are the next two
        self.fewest_pairs = (boards > EMPTY).sum(axis=(1, 2)) // 2
        self._furthest = np.full(len(boards), -1)
        self._waiting: dict[int, _Waiting] = {}  # by pairs left, as is the next
        self._seen: dict[int, Array] = {}
        self._history = [np.empty((0, 2), np.int64)]  # each move's action, and the move before it
        self._moves = 0

    def run(self, first_moves: Array) -> list[list[int]]:
        """Searches from `first_moves`, which is padded with -1, and returns each furthest line."""
        allowed = np.where((first_moves >= 0).cumsum(axis=1) <= self.left[:, None], first_moves, -1)
        starts = self.fewest_pairs.copy()
        for pairs in np.unique(starts).tolist():
            games = np.flatnonzero(starts == pairs)
            self._expand(pairs, self._boards[games], games, np.full(len(games), -1), allowed[games])
        sweep_nodes = float(_FIRST_SWEEP_NODES)
        while self._sweep(sweep_nodes):
            sweep_nodes *= _GROWTH
        history = np.concatenate(self._history)
        return [_line(history, last) for last in self._furthest.tolist()]

    def _sweep(self, nodes: float) -> bool:
        """Spends about `nodes` on each game, and says whether any could go on."""
        before = self.left.sum()
        depths = np.ones_like(self.left)
        for pairs in sorted(self._waiting):
            depths[self._waiting[pairs].game] = pairs
        for pairs in range(depths.max(initial=0), 0, -1):
            if waiting := self._waiting.get(pairs):
                spare = self.left - _KEPT_BACK_PER_PAIR * self.fewest_pairs
                # Each depth overshoots a little, and the last sweep must still reach the end.
                wanted = np.minimum(nodes / depths, spare / pairs)
                most = np.where(self.fewest_pairs == pairs, self.left, spare)
                order, spent = best_first(waiting.game, waiting.rating, waiting.legal_count)
                games = waiting.game[order]
                taken = ((spent == 0) | (spent < wanted[games])) & (self.fewest_pairs[games] > 0)
                taken &= spent + waiting.legal_count[order] <= most[games]
                if taken.any():
                    best = waiting.rows(order[taken])
                    self._waiting[pairs] = waiting.rows(order[~taken])
                    self._expand(pairs, best.board, best.game, best.number)
        return bool(self.left.sum() < before)

    def _expand(
        self, pairs: int, boards: Board, games: Array, numbers: Array, among: Any = None
    ) -> None:
        seen = self._seen.get(pairs - 1, _NO_KEYS)
        level = next_level(self._model, boards, games, self._rate, among, seen)
        self._seen[pairs - 1] = np.concatenate([seen, level.key])
        children = level.children
        self.left -= np.bincount(games[level.parent], minlength=len(self.left))
        self._history.append(np.stack([children.action, numbers[children.parent]], axis=1))
        numbers = self._moves + np.arange(len(level.game))
        self._moves += len(numbers)

        order, better = best_first(level.game, level.rating)
        leaders = order[(better == 0) & (self.fewest_pairs[level.game[order]] >= pairs)]
        self.fewest_pairs[level.game[leaders]] = pairs - 1
        self._furthest[level.game[leaders]] = numbers[leaders]

        found = _Waiting(level.game, level.rating, children.board, children.legal_count, numbers)
        found = found.rows(children.legal_count > 0)
        if earlier := self._waiting.get(pairs - 1):
            found = _Waiting(*map(np.concatenate, zip(earlier, found, strict=True)))
        self._waiting[pairs - 1] = found


def _line(history: Array, number: int) -> list[int]:
    actions = []
    while number >= 0:
        action, number = history[number].tolist()
        actions.append(action)
    return actions[::-1]
