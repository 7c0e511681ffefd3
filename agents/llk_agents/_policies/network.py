"""Playing the pair that a network rates best."""

from typing import Any

import numpy as np

from llk_agents._policies.protocol import BoardPolicy, best_of, offered_actions, one_board
from llk_env import Rules
from llk_env.planning import Model
from llk_env.toolkit import Array, Info


class NetworkPolicy(BoardPolicy):
    def __init__(self, network: Any, rules: Rules) -> None:
        self._network, self.model = network, Model(rules)

    def __setstate__(self, saved: dict[str, Any]) -> None:
        vars(self).update(saved)
        if "model" not in saved:  # a pickle of release 1
            self.model = Model(getattr(self._network, "rules", None))

    @property
    def network(self) -> Any:
        """The `torch.nn.Module`."""
        return self._network

    @property
    def track(self) -> str:
        return str(self._network.track)

    def ratings(self, observation: Array, info: Info) -> dict[int, float]:
        """A rating from 0 to 1 for each legal action."""
        legal = offered_actions(info)
        ratings = self._rate(one_board(observation), legal[None])[0]
        return dict(zip(legal.tolist(), np.maximum(ratings, 0).tolist(), strict=True))

    def choose(self, boards: Array, legal: Array) -> Array:
        return best_of(legal, self._rate(boards, legal))

    def _rate(self, boards: Array, legal: Array) -> Array:
        with self._network.on_one_thread():
            ratings: Array = self._network.rate(boards, legal, self.model)
        return ratings
