"""What the training loop needs of a method."""

from abc import ABC, abstractmethod
from typing import Any

import torch
from torch import Tensor

from llk_agents._catalog import method_for
from llk_agents._learning.recipe import Recipe
from llk_agents._networks.base import Network
from llk_env.toolkit import parse_arguments


class Learner(ABC):
    network: Network
    optimizer: torch.optim.Optimizer

    def __init__(self, recipe: Recipe, seed: int) -> None:
        self.recipe = recipe
        self.task = recipe.task
        self.method = method_for(recipe.method, recipe.backend, recipe.network)
        if recipe.device == "cuda" and not torch.cuda.is_available():
            raise ValueError('device is "cuda", but torch finds no GPU')
        self.device = "cuda" if recipe.device != "cpu" and torch.cuda.is_available() else "cpu"
        torch.manual_seed(seed)

    @abstractmethod
    def advance(self, progress: float) -> tuple[int, dict[str, float]]:
        """Plays and learns one round. Returns its environment steps, and figures to log."""

    @abstractmethod
    def close(self) -> None: ...

    def learning_rate(self, progress: float) -> float:
        return self.recipe.learning_rate * (1 - 0.95 * progress)

    def scaled_rewards(self) -> dict[str, Any]:
        """The recipe's environment arguments, with pair rewards that sum to 1 unless it says."""
        starts = parse_arguments(self.recipe.arguments, deal_levels=False).settings.starts
        pairs = int((starts > 0).sum(axis=(1, 2)).max()) // 2
        rewards = {"pair_reward": 1 / pairs, "clear_bonus": self.recipe.clear_bonus}
        return rewards | self.recipe.env_arguments

    def snapshot(self) -> dict[str, Tensor]:
        """The network and the optimizer's moments, as plain tensors."""
        tensors = {f"network/{name}": each for name, each in self.network.state_dict().items()}
        for index, moments in self.optimizer.state_dict()["state"].items():
            tensors |= {f"optimizer/{index}/{name}": each for name, each in moments.items()}
        return tensors

    def restore(self, tensors: dict[str, Tensor]) -> None:
        """Takes a snapshot, or only its network."""
        weights: dict[str, Tensor] = {}
        moments: dict[int, dict[str, Tensor]] = {}
        for key, tensor in tensors.items():
            part, *rest = key.split("/")
            if part == "network":
                weights[rest[0]] = tensor
            else:
                moments.setdefault(int(rest[0]), {})[rest[1]] = tensor
        self.network.load_state_dict(weights)
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": moments})
