"""What the training loop needs of a method."""

from abc import ABC, abstractmethod
from typing import Any

import torch
from torch import Tensor

from llk_agents.networks.base import Network, device_named
from llk_agents.networks.catalog import stored_name
from llk_agents.runs.recipe import Recipe, method_of
from llk_agents.training.validation import for_training


class Learner(ABC):
    network: Network
    optimizer: torch.optim.Optimizer

    def __init__(self, recipe: Recipe, seed: int) -> None:
        self.recipe = recipe
        self.setup = for_training(recipe.setup)
        self.task = self.setup.task
        self.network_name = stored_name(method_of(recipe).network, self.task.hidden)
        self.device = str(device_named(recipe.device))
        torch.manual_seed(seed)

    @abstractmethod
    def advance(self, progress: float) -> tuple[int, dict[str, float]]:
        """Plays and learns one round. Returns its environment steps, and figures to log."""

    @abstractmethod
    def close(self) -> None: ...

    def learning_rate(self, progress: float) -> float:
        return self.recipe.learning_rate * (1 - 0.95 * progress)

    def scaled_rewards(self) -> dict[str, Any]:
        """The environment's arguments, with pair rewards that sum to 1 unless the recipe says."""
        rewards = {"pair_reward": 1 / self.setup.pairs, "clear_bonus": self.recipe.clear_bonus}
        return rewards | self.setup.arguments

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
        # With hidden tiles, a run may start from a network that lacks their inputs.
        self.network.load_state_dict(weights, strict=not self.task.hidden)
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": moments})
