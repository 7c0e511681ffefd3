"""Playing the pair that a network rates best."""

from typing import Any

import numpy as np

from llk_agents.policies.protocol import BoardPolicy, legal_now, one_board
from llk_env import Rules
from llk_env.core.types import Array, Info
from llk_env.planning import Model


class NetworkPolicy(BoardPolicy):
    def __init__(self, network: Any, rules: Rules) -> None:
        self.network = network  # the `torch.nn.Module`
        self.model = Model(rules)
        self.track = network.track

    def ratings(self, observation: Array, info: Info) -> dict[int, float]:
        """A rating from 0 to 1 for each legal action."""
        legal = legal_now(info)
        ratings = self.judge(one_board(self._boards(observation, info)), legal[None])[0]
        return dict(zip(legal.tolist(), np.maximum(ratings, 0).tolist(), strict=True))

    def _boards(self, observations: Array, infos: Info) -> Array:
        if not self.network.hidden or "hidden_counts" not in infos:
            return observations
        from llk_agents.networks.base import with_counts  # which loads torch

        return with_counts(observations, infos["hidden_counts"])

    def judge(self, boards: Array, legal: Array) -> Array:
        return self.network.rate(boards, legal, self.model)
