"""Playing the pair that a network rates best."""

from typing import Any

import numpy as np

from llk_agents._policies.protocol import BoardPolicy, best_of, legal_now, one_board
from llk_agents.unpickling import movable
from llk_env import Rules
from llk_env.planning import Model
from llk_env.toolkit import Array, Info


@movable
class NetworkPolicy(BoardPolicy):
    def __init__(self, network: Any, rules: Rules) -> None:
        self._network, self.model = network, Model(rules)

    @property
    def network(self) -> Any:
        """The `torch.nn.Module`."""
        return self._network

    @property
    def track(self) -> str:
        return str(self._network.track)

    def ratings(self, observation: Array, info: Info) -> dict[int, float]:
        """A rating from 0 to 1 for each legal action."""
        legal = legal_now(info)
        ratings = self._network.rate(one_board(observation), legal[None], self.model)[0]
        return dict(zip(legal.tolist(), np.maximum(ratings, 0).tolist(), strict=True))

    def choose(self, boards: Array, legal: Array) -> Array:
        return best_of(legal, self._network.rate(boards, legal, self.model))
