"""The method `expert`: expert iteration, in which a network learns from the search that it guides.

Each round runs a beam search on fresh deals, ranked by the network. Then values are backed up
through the tree: a position is worth its best child, and a child that was searched is worth a mix
of the network's estimate and what the search found below it. Every searched position is a lesson.
"""

from collections import deque
from typing import NamedTuple

import numpy as np

from llk_agents._learning.recipe import Recipe
from llk_agents._learning.value_learner import ValueLearner
from llk_env import LianLianKanVectorEnv
from llk_env.toolkit import Array

_TYPICAL_CHILDREN = 5  # of a position


class _Depth(NamedTuple):
    boards: Array  # the positions that were expanded
    parent: Array  # for each child, its row among those
    position: Array  # and its row among the distinct children
    chance: Array  # by distinct child
    kept: Array  # the distinct children that make the next depth


class ExpertLearner(ValueLearner):
    def __init__(self, recipe: Recipe, seed: int) -> None:
        super().__init__(recipe, seed)
        self._dealers = deque(
            LianLianKanVectorEnv(
                recipe.envs, masks="compact", **recipe.arguments | {"preset": each}
            )
            for each in (recipe.env, *recipe.other_envs)
        )
        for dealer in self._dealers:
            dealer.reset(seed=int(self.generator.integers(2**48)))

    def advance(self, progress: float) -> tuple[int, dict[str, float]]:
        self._dealers.rotate()
        depths, wins = self._search(self._dealers[0].reset()[0])
        positions = np.concatenate([depth.boards for depth in depths])
        loss = self.fit(positions, self._labels(depths), progress)
        return len(positions), {"train/loss": loss, "train/clear_rate": wins / self.recipe.envs}

    def _search(self, boards: Array) -> tuple[list[_Depth], int]:
        """A beam for each board, side by side. Also returns how many won."""
        games, depths, winners = np.arange(len(boards)), [], set[int]()
        while len(boards):
            children = self.model.expand(boards)
            keys = self.model.keys(children.board) + games[children.parent].astype(np.uint64)
            _, first, position = np.unique(keys, return_index=True, return_inverse=True)
            distinct = children.rows(first)
            chance = self.chances(distinct, np.array(self.task.shuffles > 0))
            games = games[distinct.parent]
            winners.update(games[distinct.pairs_left == 0].tolist())
            kept = self._best_of_each_game(games, chance, np.flatnonzero(distinct.legal_count))
            depths.append(_Depth(boards, children.parent, position, chance, kept))
            boards, games = distinct.board[kept], games[kept]
        return depths, len(winners)

    def _best_of_each_game(self, games: Array, chance: Array, alive: Array) -> Array:
        # The network must also learn how bad the positions are that it would not choose.
        lucky = self.generator.random(len(alive)) < self.recipe.exploration / _TYPICAL_CHILDREN
        ranked = alive[np.lexsort((-(chance[alive] + lucky), games[alive]))]
        rank = np.arange(len(ranked)) - np.searchsorted(games[ranked], games[ranked])
        kept: Array = ranked[rank < self.recipe.beam]
        return kept

    def _labels(self, depths: list[_Depth]) -> Array:
        labels = [np.empty(0)]
        for depth in reversed(depths):
            values = depth.chance.copy()
            values[depth.kept] += self.recipe.trace_decay * (labels[-1] - values[depth.kept])
            labels.append(np.zeros(len(depth.boards)))
            np.maximum.at(labels[-1], depth.parent, values[depth.position])
        return np.concatenate(labels[::-1])

    def close(self) -> None:
        for dealer in self._dealers:
            dealer.close()
