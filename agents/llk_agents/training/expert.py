"""The method `expert`: expert iteration, in which a network learns from the search that it guides.

Each round runs a beam search on fresh deals, ranked by the network. Then values are backed up
through the tree: a position is worth its best child, and a child that was searched is worth a mix
of the network's estimate and what the search found below it. Every searched position is a lesson.
"""

import functools
from collections import deque
from typing import Any

import numpy as np

from llk_agents.runs.recipe import Recipe
from llk_agents.training.value_learner import ValueLearner
from llk_env.core.types import Array
from llk_env.planning.beam import best_first, next_level

_TYPICAL_CHILDREN = 5  # of a position


class ExpertLearner(ValueLearner):
    def __init__(self, recipe: Recipe, seed: int) -> None:
        super().__init__(recipe, seed)
        self._dealers = deque(
            self.setup.replace(env_id=each).make_vec(recipe.envs, masks="compact")
            for each in (recipe.env, *self.recipe.other_envs)
        )
        for dealer in self._dealers:
            dealer.reset(seed=int(self.generator.integers(2**48)))

    def advance(self, progress: float) -> tuple[int, dict[str, float]]:
        self._dealers.rotate()
        boards = self._dealers[0].reset()[0]
        games = np.arange(self.recipe.envs)
        rate = functools.partial(self.chances, may_shuffle=np.array(self.task.shuffles > 0))
        positions, depths = [], []
        winners: set[int] = set()
        while len(boards):
            level = next_level(self.model, boards, games, rate)
            winners.update(level.game[level.children.pairs_left == 0].tolist())
            kept = self._best_of_each_game(level)
            positions.append(boards)
            depths.append((len(boards), level, kept))
            boards, games = level.children.board[kept], level.game[kept]
        labels = self._labels(depths)
        loss = self.fit(np.concatenate(positions), labels, progress)
        clear_rate = len(winners) / self.recipe.envs
        return len(labels), {"train/loss": loss, "train/clear_rate": clear_rate}

    def _best_of_each_game(self, level: Any) -> Array:
        alive = np.flatnonzero(level.children.legal_count)
        # The network must also learn how bad the positions are that it would not choose.
        lucky = self.generator.random(len(alive)) < self.recipe.exploration / _TYPICAL_CHILDREN
        order, rank = best_first(level.game[alive], level.rating[alive] + lucky)
        return alive[order[rank < self.recipe.beam]]

    def _labels(self, depths: list[tuple[int, Any, Array]]) -> Array:
        """Labels the positions of a search, depth by depth.

        Each depth is the number of its boards, their children, and those that were kept.
        """
        labels = [np.empty(0)]
        for count, level, kept in reversed(depths):
            values = level.rating.copy()
            values[kept] += self.recipe.trace_decay * (labels[-1] - values[kept])
            labels.append(np.zeros(count))
            np.maximum.at(labels[-1], level.parent, values[level.position])
        return np.concatenate(labels[::-1])

    def close(self) -> None:
        for dealer in self._dealers:
            dealer.close()
