"""The policy for PPO, A2C and MaskablePPO."""

from typing import Any

import torch
from sb3_contrib.common.maskable.distributions import (
    MaskableCategoricalDistribution,
    MaskableDistribution,
)
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from torch import Tensor

from llk_agents.networks.base import IMPOSSIBLE, dense_logits
from llk_agents.sb3.base_policy import OnLegalPairs, boards_of
from llk_agents.sb3.steps import is_called_by_a_rollout
from llk_env.core.types import Array

_NO_Q_VALUES = "has no Q-values; for Q-learning, use llk_agents.sb3.PairDQN(PairPolicy, env)"
# An algorithm that cannot use this policy shows itself by the first attribute that it asks for.
_LACKS = {
    "q_net": _NO_Q_VALUES,
    "quantile_net": _NO_Q_VALUES,
    "lstm_actor": "has no memory, which RecurrentPPO needs; use PPO, A2C, MaskablePPO or PairDQN",
}


def _chosen(legal: Tensor, log_chances: Tensor, deterministic: bool) -> tuple[Tensor, Tensor]:
    """Chooses an action for each board. Returns the actions, and their places among the legal."""
    if deterministic:
        places = log_chances.argmax(1, keepdim=True)
    else:  # one draw for a board, where `multinomial` makes one for each place
        running = log_chances.softmax(1).cumsum(1)
        drawn = (1 - torch.rand_like(running[:, -1:])) * running[:, -1:]
        places = (running < drawn).sum(1, keepdim=True)
    return legal.gather(1, places)[:, 0].clamp(min=0), places


class PairPolicy(OnLegalPairs, MaskableActorCriticPolicy):
    """A policy for `PPO`, `A2C`, `MaskablePPO` and `PairDQN` that scores only the legal pairs.

    It works out the legal pairs from the board, so it needs no masks. If it gets masks, it obeys
    them. Its `policy_kwargs` choose the network in one of two ways:

    - One of ours: `network`, which is "pairs" or "raw", and `width`, by default 32.
    - Your own: `features_extractor_class`, with any `features_extractor_kwargs`. The extractor gets
      int64 boards of shape (n, rows, cols), and returns (n, rows, cols, features_dim).
      `net_arch` and `activation_fn` shape the heads, which by default have one layer of 64 ReLUs.
      `ortho_init` and `share_features_extractor` work as in SB3.

    `rules` is needed only if a wrapper has replaced the observation space, which holds them.
    """

    __module__ = "llk_agents.sb3"  # the path that zips store

    def __getattr__(self, name: str) -> Any:
        if name in _LACKS:
            raise TypeError(f"PairPolicy {_LACKS[name]}")
        return super().__getattr__(name)

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Array | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        legal, scores, values = self.scored(obs, action_masks)
        log_chances = scores.log_softmax(1)
        actions, places = _chosen(legal, log_chances, deterministic)
        self._count_if_training(len(obs))
        return actions, values, log_chances.gather(1, places)[:, 0]

    @torch.compiler.disable  # type: ignore[untyped-decorator]
    def _count_if_training(self, boards: int) -> None:
        if is_called_by_a_rollout():
            self.count_steps(boards)

    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        legal, scores, values = self.scored(obs, action_masks)
        log_chances = scores.log_softmax(1)
        if self.training and torch.is_grad_enabled() and self.counted_steps == 0:
            self.lose_count()  # it learns from moves that it did not count, as in imitation
        is_legal, places = (legal == actions.reshape(-1, 1)).max(1, keepdim=True)
        entropy = -(log_chances.softmax(1) * log_chances).sum(1)
        return values, log_chances.gather(1, places).where(is_legal, IMPOSSIBLE)[:, 0], entropy

    def _predict(  # type: ignore[override]
        self, observation: Tensor, deterministic: bool = False, action_masks: Array | None = None
    ) -> Tensor:
        legal, scores, _ = self.scored(observation, action_masks)
        return _chosen(legal, scores.log_softmax(1), deterministic)[0]

    def predict_values(self, obs: Any) -> Tensor:
        with self.network.precision():
            return self.network.logits_and_values(boards_of(obs), None)[1][:, None]

    def get_distribution(self, obs: Any, action_masks: Array | None = None) -> MaskableDistribution:
        """The distribution over all actions. It is dense, so PPO's training does not use it."""
        legal, scores, _ = self.scored(obs, action_masks)
        logits = dense_logits(legal, scores.log_softmax(1), self._action_count)
        return MaskableCategoricalDistribution(self._action_count).proba_distribution(logits)
