"""The pair network as a MaskablePPO policy, and a rollout buffer without dense masks."""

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

from llk_agents._learning.inputs import compact
from llk_agents._learning.networks import IMPOSSIBLE, Network, PairNetwork, dense_logits
from llk_env import Rules
from llk_env._checks import Array


class PairPolicy(MaskableActorCriticPolicy):
    """A policy for `MaskablePPO` that scores only the legal pairs, on boards of any size.

    Its `policy_kwargs` are `width`, and `rules`: pass the environment's if `max_turns` or
    `border` are not the defaults. Masks may be dense, or come from `CompactRolloutBuffer`.
    """

    def __init__(
        self,
        observation_space: spaces.Space[Any],
        action_space: spaces.Space[Any],
        lr_schedule: Schedule,
        rules: Rules | None = None,
        width: int = 32,
        **options: Any,
    ) -> None:
        shape = observation_space.shape or ()
        cells = int(np.prod(shape))
        if len(shape) != 2 or action_space != spaces.Discrete(cells * (cells - 1) // 2):
            raise ValueError(
                "PairPolicy needs the environment's own board and pair actions, with no wrapper "
                f"that changes them; got {observation_space} and {action_space}"
            )
        self.rules, self.width = rules or Rules(), width
        self._action_count = cells * (cells - 1) // 2
        super().__init__(observation_space, action_space, lr_schedule, **options)

    def _build(self, lr_schedule: Schedule) -> None:
        self.network = PairNetwork(self.rules, self.width)
        options = {"lr": lr_schedule(1), **self.optimizer_kwargs}
        self.optimizer = self.optimizer_class(self.parameters(), **options)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return super()._get_constructor_parameters() | {"rules": self.rules, "width": self.width}

    def _choices(self, obs: Any, masks: Any) -> tuple[Tensor, Categorical, Tensor]:
        """The legal actions, a distribution over their places, and the values."""
        boards = obs.cpu().numpy().astype(np.int8)
        if masks is None:
            children = self.network.describe.lookahead(boards.shape[1:]).children(boards)
            masks = np.zeros((len(boards), self._action_count), bool)
            masks[children.parent, children.action] = True
        masks = masks.cpu().numpy() if isinstance(masks, Tensor) else np.asarray(masks)
        masks = masks.reshape(len(boards), -1)
        legal = compact(masks) if masks.shape[1] == self._action_count else masks
        logits, values = self.network(boards, legal)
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
        values: Tensor = self.network(obs.cpu().numpy().astype(np.int8), None)[1]
        return values[:, None]

    def get_distribution(self, obs: Any, action_masks: Array | None = None) -> MaskableDistribution:
        """The distribution over all actions. It is dense, so training does not use it."""
        legal, choices, _ = self._choices(obs, action_masks)
        return self.action_dist.proba_distribution(
            dense_logits(legal, choices.logits, self._action_count)
        )


class CompactRolloutBuffer(MaskableRolloutBuffer):
    """The `rollout_buffer_class` for `PairPolicy`: it keeps only the legal actions' numbers."""

    def reset(self) -> None:
        self.mask_dims = 1
        self.action_masks = np.full((self.buffer_size, self.n_envs, 1), -1, np.int32)
        RolloutBuffer.reset(self)

    def add(self, *args: Any, action_masks: Array | None = None, **kwargs: Any) -> None:
        if action_masks is None:
            raise ValueError("CompactRolloutBuffer needs masks; do not pass use_masking=False")
        dense = action_masks.reshape(self.n_envs, -1)
        legal = compact(dense)
        # The policy knows a dense mask by its width, so a compact one must never have that width.
        width = legal.shape[1] + (legal.shape[1] == dense.shape[1])
        if width > self.mask_dims or self.mask_dims == dense.shape[1]:
            extra = ((0, 0), (0, 0), (0, width - self.mask_dims))
            self.action_masks = np.pad(self.action_masks, extra, constant_values=-1)
            self.mask_dims = width
        self.action_masks[self.pos, :, : legal.shape[1]] = legal
        RolloutBuffer.add(self, *args, **kwargs)


class StockNetwork(Network):
    """The stock `MlpPolicy`, for comparison. It fits one board size only."""

    def __init__(self, shape: tuple[int, ...], policy: MaskableActorCriticPolicy | None = None):
        super().__init__()
        cells = shape[0] * shape[1]
        board, pairs = (
            spaces.Box(-1, 127, shape, np.int8),
            spaces.Discrete(cells * (cells - 1) // 2),
        )
        self.policy = policy or MaskableActorCriticPolicy(board, pairs, lambda _: 0.0)

    @torch.no_grad()
    def rate(self, observations: Array, legal: Array) -> Array:
        boards = torch.from_numpy(observations).to(self.policy.device).flatten(1).float()
        logits = self.policy.action_net(self.policy.mlp_extractor.forward_actor(boards)).cpu()
        places = torch.from_numpy(legal).long()
        chosen = logits.gather(1, places.clamp(min=0)).masked_fill(places < 0, IMPOSSIBLE)
        return np.where(legal >= 0, chosen.softmax(1).numpy(), -1)
