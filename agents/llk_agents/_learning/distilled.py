"""The method `distilled`: a network learns each position's chance of being cleared.

At first the labels are the win rates of random playouts. After that they come from the network's
own games: a search one move deep at every step, backed up along the game as a lambda-return.
"""

import numpy as np

from llk_agents._learning.recipe import Recipe
from llk_agents._learning.value_learner import ValueLearner
from llk_agents._tracks import affordable_children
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
        if progress < self.settings.playout_share:
            # A playout stops at a dead end, so it says too little where a shuffle is left.
            boards, games = positions[~may_shuffle], self.settings.playouts
            left = self.model.playouts(boards, games, self._playout_generator)
            labels[~may_shuffle] = (left == 0).mean(axis=1)
        figures = {"train/loss": self.fit(positions, labels, progress)}
        if self._results:
            figures["train/clear_rate"] = float(np.mean(self._results))
        return len(positions), figures

    def play(self) -> tuple[Array, Array, Array]:
        """Positions from the network's own games, their labels, and whether a shuffle is left."""
        recipe, everyone = self.recipe, np.arange(self.recipe.envs)
        positions, best_chances, follows_best, may_shuffle = [], [], [], []
        for _ in range(self.settings.rollout_steps):
            legal = offered_actions(self._info)
            may_shuffle.append(self._info["shuffles_left"] > 0)
            children, places = affordable_children(self.model, self._observations, legal)
            chances = np.full(legal.shape, -1.0)
            chances[children.parent, places] = self.chances(
                children, may_shuffle[-1][children.parent]
            )
            best = chances.argmax(axis=1)
            random = self.generator.integers(self._info["legal_count"])
            place = np.where(
                self.generator.random(recipe.envs) < self.settings.exploration, random, best
            )
            positions.append(self._observations)
            best_chances.append(chances[everyone, best])
            self._observations, _, ended, _, self._info = self._envs.step(legal[everyone, place])
            follows_best.append((place == best) & ~ended)
            if ended.any():
                self._results += self._info["final_info"]["is_success"][ended].tolist()
        labels = np.array(best_chances)
        for step in reversed(range(self.settings.rollout_steps - 1)):
            # What follows a random pair, or the end of a game, says nothing about the best pair.
            weight = recipe.trace_decay * follows_best[step]
            labels[step] += weight * (labels[step + 1] - labels[step])
        return np.concatenate(positions), labels.ravel(), np.concatenate(may_shuffle)

    def close(self) -> None:
        self._envs.close()
