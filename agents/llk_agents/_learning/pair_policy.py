"""The pair network as a MaskablePPO policy, and a rollout buffer without dense masks."""

import math
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor
from torch.distributions import Categorical

from llk_agents._catalog import network_class, stored_name
from llk_agents._networks.base import PolicyNetwork, dense_logits
from llk_env import HIDDEN, Rules, offered_actions
from llk_env.planning import Model
from llk_env.toolkit import Array, checks


def _boards(observations: Tensor) -> Array:
    values = observations.cpu().numpy()
    boards: Array = values.astype(np.int8)
    if values.dtype != np.int8 and not np.array_equal(boards, values):
        raise ValueError(
            "PairPolicy needs the board's own whole numbers, but these observations are scaled; "
            "under VecNormalize, pass norm_obs=False"
        )
    return boards


class LegalPairPolicy(MaskableActorCriticPolicy):
    def __init__(
        self,
        observation_space: spaces.Space[Any],
        action_space: spaces.Space[Any],
        lr_schedule: Schedule,
        rules: Rules | None = None,
        width: int = 32,
        network: str = "pairs",
        **options: Any,
    ) -> None:
        shape = observation_space.shape or ()
        if len(shape) != 2 or action_space != spaces.Discrete(math.comb(math.prod(shape), 2)):
            raise ValueError(
                "PairPolicy needs the environment's own board and pair actions, with no wrapper "
                f"that changes them; got {observation_space} and {action_space}"
            )
        own = getattr(observation_space, "rules", None)
        if rules and own and (rules.max_turns, rules.border) != (own.max_turns, own.border):
            raise ValueError(f"PairPolicy was given {rules}, but the environment has {own}")
        self.rules, self.width = rules or own or Rules(), width
        self._network_name = checks.choice("network", network, ("pairs", "raw"))
        self._action_count = math.comb(math.prod(shape), 2)
        super().__init__(observation_space, action_space, lr_schedule, **options)

    def _build(self, lr_schedule: Schedule) -> None:
        name = stored_name(
            self._network_name, bool(np.min(vars(self.observation_space)["low"]) == HIDDEN)
        )
        self.network: PolicyNetwork = network_class(name)(self.rules, self.width)
        options = {"lr": lr_schedule(1), **self.optimizer_kwargs}
        self.optimizer = self.optimizer_class(self.parameters(), **options)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        own = {"rules": self.rules, "width": self.width, "network": self._network_name}
        return super()._get_constructor_parameters() | own

    def _choices(self, obs: Any, masks: Any) -> tuple[Tensor, Categorical, Tensor]:
        """The legal actions, a distribution over their places, and the values."""
        boards = _boards(obs)
        if masks is None:
            if self.network.hidden:
                raise ValueError("with hidden tiles, PairPolicy needs action_masks")
            legal, _ = Model(self.rules).legal(boards)
        else:
            masks = masks.cpu().numpy() if isinstance(masks, Tensor) else np.asarray(masks)
            masks = masks.reshape(len(boards), -1)
            is_dense = masks.shape[1] == self._action_count
            legal = offered_actions({"action_mask": masks}) if is_dense else masks
        logits, values = self.network.logits_and_values(boards, legal)
        actions = torch.from_numpy(legal).to(logits.device).long()
        return actions, Categorical(logits=logits, validate_args=False), values[:, None]

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Array | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        legal, choices, values = self._choices(obs, action_masks)
        places = choices.logits.argmax(1) if deterministic else choices.sample()
        actions = legal.gather(1, places[:, None])[:, 0].clamp(min=0)
        return actions, values, choices.log_prob(places)

    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        legal, choices, values = self._choices(obs, action_masks)
        places = (legal == actions.reshape(-1, 1)).int().argmax(1)
        return values, choices.log_prob(places), choices.entropy()

    def _predict(  # type: ignore[override]
        self, observation: Tensor, deterministic: bool = False, action_masks: Array | None = None
    ) -> Tensor:
        return self.forward(observation, deterministic, action_masks)[0]

    def predict_values(self, obs: Any) -> Tensor:
        return self.network.logits_and_values(_boards(obs), None)[1][:, None]

    def get_distribution(self, obs: Any, action_masks: Array | None = None) -> MaskableDistribution:
        """The distribution over all actions. It is dense, so training does not use it."""
        legal, choices, _ = self._choices(obs, action_masks)
        return self.action_dist.proba_distribution(
            dense_logits(legal, choices.logits, self._action_count)
        )


class LegalPairBuffer(MaskableRolloutBuffer):
    def reset(self) -> None:
        self.mask_dims = 1
        self.action_masks = np.full((self.buffer_size, self.n_envs, 1), -1, np.int32)
        RolloutBuffer.reset(self)

    def add(self, *args: Any, action_masks: Array | None = None, **kwargs: Any) -> None:
        if action_masks is None:
            raise ValueError("CompactRolloutBuffer needs masks; do not pass use_masking=False")
        dense = action_masks.reshape(self.n_envs, -1)
        legal = offered_actions({"action_mask": dense})
        # The policy knows a dense mask by its width, so a compact one must never have that width.
        width = legal.shape[1] + (legal.shape[1] == dense.shape[1])
        if width > self.mask_dims or self.mask_dims == dense.shape[1]:
            extra = ((0, 0), (0, 0), (0, width - self.mask_dims))
            self.action_masks = np.pad(self.action_masks, extra, constant_values=-1)
            self.mask_dims = width
        self.action_masks[self.pos, :, : legal.shape[1]] = legal
        RolloutBuffer.add(self, *args, **kwargs)
