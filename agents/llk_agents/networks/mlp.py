"""The stock `MlpPolicy` of MaskablePPO, for comparison. It fits one board size only."""

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from torch import Tensor

from llk_agents.networks.base import IMPOSSIBLE, PolicyNetwork
from llk_env import Rules
from llk_env.core.actions import count_actions
from llk_env.core.types import Array


class MlpNetwork(PolicyNetwork):
    def __init__(self, shape: tuple[int, int], policy: MaskableActorCriticPolicy | None = None):
        super().__init__(Rules())  # this network does not use the rules
        board = spaces.Box(-1, 127, shape, np.int8)
        pairs = spaces.Discrete(count_actions(shape))
        self.policy = policy or MaskableActorCriticPolicy(board, pairs, lambda _: 0.0)

    def logits_and_values(self, observations: Array, legal: Array | None) -> tuple[Tensor, Tensor]:
        boards = torch.tensor(observations, device=self.policy.device).flatten(1).float()
        actor, critic = self.policy.mlp_extractor(boards)
        places = self._offered(observations, legal)
        logits = self.policy.action_net(actor).gather(1, places.clamp(min=0))
        return logits.masked_fill(places < 0, IMPOSSIBLE), self.policy.value_net(critic)[:, 0]
