"""What the methods that learn by search share: a value network, fitted to labelled positions."""

import numpy as np
import torch
from torch import Tensor

from llk_agents.networks.base import ValueNetwork, adam, chance_of
from llk_agents.networks.catalog import network_class
from llk_agents.runs.recipe import Recipe
from llk_agents.training.learner import Learner
from llk_env import EMPTY
from llk_env.core.types import Array
from llk_env.planning import Children, Model

_SHARED = 0.9


class ValueLearner(Learner):
    network: ValueNetwork

    def __init__(self, recipe: Recipe, seed: int) -> None:
        super().__init__(recipe, seed)
        self.network = network_class(self.network_name)(self.task.rules, recipe.width)
        self.network.to(self.device)
        self.optimizer = adam(self.network.parameters())
        self.model = Model(self.task.rules)
        self.generator = np.random.default_rng(seed)

    def chances(self, children: Children, may_shuffle: Array) -> Array:
        """Each child's chance of being cleared. With a shuffle left, a dead end goes on."""
        odds = self.network.log_odds(children)
        stuck = (odds == -np.inf) & may_shuffle
        if stuck.any():
            boards = children.board[stuck]
            for board in boards:
                board[board > EMPTY] = self.generator.permutation(board[board > EMPTY])
            with torch.inference_mode():
                odds[stuck] = self.network(boards).cpu().numpy()
        return chance_of(odds)

    def fit(
        self, positions: Array, labels: Array, progress: float, parents: Array | None = None
    ) -> float:
        """Returns the mean loss. Positions with one of `parents` are the choices of one move."""
        self.optimizer.param_groups[0]["lr"] = self.learning_rate(progress)
        targets = torch.from_numpy(labels).float().to(self.device)
        losses = []
        for _ in range(self.recipe.epochs):
            order = self.generator.permutation(len(positions))
            if parents is not None:
                order = np.argsort(order[parents], kind="stable")
            for rows in np.array_split(order, max(1, len(order) // self.recipe.batch_size)):
                odds = self.network(positions[rows])
                wanted = targets[rows]
                if parents is not None:
                    wanted = wanted + _shared_luck(odds.detach().sigmoid() - wanted, parents[rows])
                loss = torch.nn.functional.binary_cross_entropy_with_logits(odds, wanted)
                self.optimizer.zero_grad()
                loss.backward()
                self.optimizer.step()
                losses.append(loss.item())
        return float(np.mean(losses))


def _shared_luck(errors: Tensor, parents: Array) -> Tensor:
    """Estimates the error that one move's choices share.

    It comes of the hidden tiles, and would drown the small differences between the choices.
    """
    _, moves, counts = np.unique(parents, return_inverse=True, return_counts=True)
    owners, sizes = (torch.from_numpy(each).to(errors.device) for each in (moves, counts))
    return _SHARED * (errors.new_zeros(len(sizes)).index_add_(0, owners, errors) / sizes)[owners]
