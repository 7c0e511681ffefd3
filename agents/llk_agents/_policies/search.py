"""A search that a value network guides, within a budget of positions for each game.

It sweeps from the first move to the last, as a beam search does, and at each depth expands the
best-rated positions. Those that it passes over are kept, so a sweep that dies is followed by one
that takes the next best, and no position is rated twice.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from llk_agents._policies.protocol import one_board
from llk_agents._policies.scripted import Planner
from llk_agents._tracks import affordable_children
from llk_env import Rules
from llk_env.planning import Children, Model
from llk_env.toolkit import EMPTY, Array, Info, check_fits

DEFAULT_NODES = 5000
_KEPT_BACK_PER_PAIR = 8  # about the legal pairs of a position
_FIRST_SWEEP_NODES, _GROWTH = 1500, 4
_BYTES_PER_NODE = 400

Rater = Callable[[Children], Array]


class _Waiting(NamedTuple):
    """Positions of one depth that are rated, but not yet expanded."""

    rating: Array
    board: Array
    legal_count: Array
    number: Array

    def rows(self, which: Array) -> "_Waiting":
        return _Waiting(*(column[which] for column in self))


class _Tree:
    def __init__(self, model: Model, rate: Rater, pairs: int) -> None:
        self._model, self._rate = model, rate
        self.waiting: dict[int, _Waiting] = {}  # by pairs left
        self._seen: set[int] = set()
        self._parents: list[int] = []  # by number
        self._actions: list[int] = []
        self.fewest_pairs, self._furthest = pairs, -1

    def add(self, children: Children, parents: Array) -> None:
        """`parents` has the number of each board that was expanded."""
        keys = self._model.keys(children.board).tolist()
        new = np.array([key not in self._seen for key in keys], bool)
        if not new.any():
            return
        self._seen.update(keys)
        children = children.rows(new)
        numbers = len(self._actions) + np.arange(len(children.action))
        self._parents += parents[children.parent].tolist()
        self._actions += children.action.tolist()
        ratings, pairs = self._rate(children), int(children.pairs_left[0])
        if pairs < self.fewest_pairs:
            self.fewest_pairs, self._furthest = pairs, int(numbers[ratings.argmax()])
        found = _Waiting(ratings, children.board, children.legal_count, numbers)
        if pairs in self.waiting:
            found = _Waiting(*map(np.concatenate, zip(self.waiting.pop(pairs), found, strict=True)))
        if (alive := found.legal_count > 0).any():
            self.waiting[pairs] = found.rows(alive)

    def expand(self, pairs: int, wanted: float, most: int) -> None:
        """Makes about `wanted` children of the best positions, and never more than `most`."""
        waiting = self.waiting[pairs]
        order = np.argsort(-waiting.rating, kind="stable")
        costs = np.cumsum(waiting.legal_count[order])
        count = min(np.searchsorted(costs, wanted) + 1, np.searchsorted(costs, most, "right"))
        if not count:
            return
        best, self.waiting[pairs] = waiting.rows(order[:count]), waiting.rows(order[count:])
        if count == len(order):
            del self.waiting[pairs]
        self.add(self._model.expand(best.board, distinct=True), best.number)

    def furthest_line(self) -> list[int]:
        actions, number = [], self._furthest
        while number >= 0:
            actions.append(self._actions[number])
            number = self._parents[number]
        return actions[::-1]


class Search(Planner):
    def __init__(self, rules: Rules, network: Any, nodes: int = DEFAULT_NODES) -> None:
        super().__init__(rules)
        check_fits(nodes * _BYTES_PER_NODE, f"a search of {nodes:,} nodes", "give it fewer")
        self._network, self._budget = network, nodes
        self._pairs_left = self._last_node = 0

    def __call__(self, observation: Array, info: Info) -> int:
        pairs_left = int((one_board(observation) > EMPTY).sum()) // 2
        if pairs_left > self._pairs_left:  # a new game
            self._last_node = self.nodes + self._budget
        self._pairs_left = pairs_left
        with self._network.on_one_thread():
            return super().__call__(observation, info)

    def _left(self) -> int:
        return self._last_node - self.nodes

    def _make_plan(self, board: Array, legal: Array) -> list[int]:
        if not self._left():
            return [int(legal[0])]
        tree = _Tree(self.model, self._network.log_odds, self._pairs_left)
        first, _ = affordable_children(self.model, board[None], legal[None, : self._left()])
        tree.add(first, np.array([-1]))

        def spare() -> int:
            """Beyond what it takes to finish the furthest line one move at a time."""
            return self._left() - _KEPT_BACK_PER_PAIR * tree.fewest_pairs

        sweep_nodes = _FIRST_SWEEP_NODES
        while tree.waiting and tree.fewest_pairs:
            before, depths = self.nodes, max(tree.waiting)
            for pairs in range(depths, 0, -1):
                if pairs in tree.waiting:
                    # Each depth overshoots a little, and the last sweep must still reach the end.
                    share = min(sweep_nodes / depths, spare() / pairs)
                    tree.expand(
                        pairs, share, self._left() if pairs == tree.fewest_pairs else spare()
                    )
            if self.nodes == before:
                break
            sweep_nodes *= _GROWTH
        return tree.furthest_line()
