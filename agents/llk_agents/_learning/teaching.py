"""Teaching by search: the network learns each position's chance of being cleared.

At first the labels are the win rates of random playouts. After that they come from the network's
own games: a search one move deep at every step, backed up along the game as a lambda-return.
"""

import numpy as np
import torch

from llk_agents._kernels.lookahead import GOES_ON
from llk_agents._learning.learner import Learner
from llk_agents._learning.networks import LookaheadNetwork
from llk_agents._lookahead import Lookahead
from llk_agents._recipe import Recipe
from llk_env import LianLianKanVectorEnv
from llk_env._checks import Array


class Teacher(Learner):
    network: LookaheadNetwork

    def __init__(self, recipe: Recipe, seed: int) -> None:
        super().__init__(recipe, seed)
        self.network = LookaheadNetwork(self.config.rules, recipe.width).to(self.device)
        self.optimizer = torch.optim.Adam(self.network.parameters(), fused=True)
        self._generator = np.random.default_rng(seed)
        self._playouts = Lookahead(self.config.shape, self.config.rules, seed)
        self._envs = LianLianKanVectorEnv(
            recipe.envs, autoreset_mode="same_step", masks="compact", **recipe.arguments
        )
        self._observations, _ = self._envs.reset(seed=seed)
        self._results: list[bool] = []

    def advance(self, progress: float) -> tuple[int, dict[str, float]]:
        self._results.clear()
        positions, labels = self._play()
        if progress < self.recipe.playout_share:
            labels = self._playouts.win_rates(positions, self.recipe.playouts)
        self.optimizer.param_groups[0]["lr"] = self.learning_rate(progress)
        figures = {"train/loss": self._fit(positions, labels)}
        if self._results:
            figures["train/clear_rate"] = float(np.mean(self._results))
        return len(positions), figures

    def _play(self) -> tuple[Array, Array]:
        """Positions from the network's own games, with their backed-up chances."""
        recipe, everyone = self.recipe, np.arange(self.recipe.envs)
        positions, best_chances, follows_best = [], [], []
        for _ in range(recipe.rollout_steps):
            children, table, chances = self.network.look_ahead(self._observations)
            best = chances.argmax(axis=1)
            random = self._generator.integers((table >= 0).sum(axis=1))
            place = np.where(self._generator.random(recipe.envs) < recipe.exploration, random, best)
            chosen = table[everyone, place]
            positions.append(self._observations)
            best_chances.append(chances[everyone, best])
            follows_best.append((place == best) & (children.fate[chosen] == GOES_ON))
            self._observations, _, ended, _, info = self._envs.step(children.action[chosen])
            if ended.any():
                self._results += info["final_info"]["is_success"][ended].tolist()
        labels = np.array(best_chances)
        for step in reversed(range(recipe.rollout_steps - 1)):
            # What follows a random pair, or the end of a game, says nothing about the best pair.
            weight = recipe.trace_decay * follows_best[step]
            labels[step] += weight * (labels[step + 1] - labels[step])
        return np.concatenate(positions), labels.ravel()

    def _fit(self, positions: Array, labels: Array) -> float:
        targets = torch.from_numpy(labels).float().to(self.device)
        losses = []
        for _ in range(self.recipe.epochs):
            order = self._generator.permutation(len(positions))
            for rows in np.array_split(order, max(1, len(order) // self.recipe.batch_size)):
                odds = self.network(positions[rows])
                loss = torch.nn.functional.binary_cross_entropy_with_logits(odds, targets[rows])
                self.optimizer.zero_grad()
                loss.backward()
                self.optimizer.step()
                losses.append(loss.item())
        return float(np.mean(losses))

    def close(self) -> None:
        self._envs.close()
