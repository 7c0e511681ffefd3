"""The method `distilled`: a network learns each position's chance of being cleared.

At first the labels are the win rates of random playouts. After that they come from the network's
own games: a search one move deep at every step, backed up along the game as a lambda-return.

With hidden tiles there are no playouts, and a position is what a move leaves before any tile turns
over. So the network itself learns the average over what may be uncovered.
"""

import numpy as np

from llk_agents._learning.recipe import Recipe
from llk_agents._learning.value_learner import ValueLearner
from llk_agents._networks.base import with_counts
from llk_env import offered_actions
from llk_env.planning import Generator
from llk_env.toolkit import Array


class DistilledLearner(ValueLearner):
    def __init__(self, recipe: Recipe, seed: int) -> None:
        super().__init__(recipe, seed)
        self._playout_generator = Generator(seed)
        self._envs = self.setup.make_vec(recipe.envs, autoreset_mode="same_step", masks="compact")
        self._observations, self._info = self._envs.reset(seed=seed)
        self._results: list[bool] = []

    def advance(self, progress: float) -> tuple[int, dict[str, float]]:
        self._results.clear()
        positions, labels, may_shuffle = self.play()
        if progress < self.settings.playout_share and not self.task.hidden:
            # A playout stops at a dead end, so it says too little where a shuffle is left.
            boards, games = positions[~may_shuffle], self.settings.playouts
            left = self.model.playouts(boards, games, self._playout_generator)
            labels[~may_shuffle] = (left == 0).mean(axis=1)
        figures = {"train/loss": self.fit(positions, labels, progress)}
        if self._results:
            figures["train/clear_rate"] = float(np.mean(self._results))
        return self.recipe.envs * self.settings.rollout_steps, figures

    def play(self) -> tuple[Array, Array, Array]:
        """Positions from the network's own games, their labels, and whether a shuffle is left."""
        recipe, everyone = self.recipe, np.arange(self.recipe.envs)
        steps = []
        for _ in range(self.settings.rollout_steps):
            boards, legal = self._observations, offered_actions(self._info)
            may_shuffle = self._info["shuffles_left"] > 0
            if self.task.hidden:
                boards = with_counts(boards, self._info["hidden_counts"])
            children, places = self.network.look_ahead(boards, legal, self.model)
            chances, rows = np.full(legal.shape, -1.0), np.zeros(legal.shape, np.int64)
            chances[children.parent, places] = self.chances(children, may_shuffle[children.parent])
            rows[children.parent, places] = np.arange(len(places))
            best = chances.argmax(axis=1)
            random = self.generator.integers((chances >= 0).sum(axis=1))
            explores = self.generator.random(recipe.envs) < self.settings.exploration
            place = np.where(explores, random, best)
            self._observations, _, ended, _, self._info = self._envs.step(legal[everyone, place])
            won = self._info["final_info"]["is_success"] if ended.any() else ended
            self._results += won[ended].tolist()
            position = children.board[rows[everyone, place]] if self.task.hidden else boards
            steps.append(
                (position, chances[everyone, best], place == best, ended, won, may_shuffle)
            )
        positions, labels, follows_best, ended, won, may_shuffle = map(
            np.array, zip(*steps, strict=True)
        )
        outcomes, is_known = won.astype(float), ended.copy()  # of each step's move
        for step in reversed(range(len(steps))):
            if step + 1 < len(steps):
                outcomes[step] = np.where(ended[step], won[step], labels[step + 1])
                is_known[step] = True
            # What follows a random pair says nothing about the best pair.
            weight = recipe.trace_decay * (follows_best[step] & is_known[step])
            labels[step] += weight * (outcomes[step] - labels[step])
        if self.task.hidden:
            return positions[is_known], outcomes[is_known], may_shuffle[is_known]
        return np.concatenate(positions), labels.ravel(), may_shuffle.ravel()

    def close(self) -> None:
        self._envs.close()
