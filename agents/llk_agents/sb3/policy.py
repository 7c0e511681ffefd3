"""Our networks as a policy for PPO, A2C and MaskablePPO."""

import math
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor

from llk_agents.networks.base import PolicyNetwork, dense_logits
from llk_agents.networks.catalog import network_class, stored_name
from llk_agents.networks.features.memo import FeatureMemo
from llk_env import Rules, Task, offered_actions
from llk_env.core import checks
from llk_env.core.types import Array
from llk_env.planning.expansion import legal_of_seen
from llk_env.wrappers.base import hides_tiles


def _boards(observations: Tensor) -> Array:
    values = observations.cpu().numpy()
    boards: Array = values.astype(np.int8)
    if values.dtype != np.int8 and not np.array_equal(boards, values):
        raise ValueError(
            "PairPolicy needs the board's own whole numbers, but these observations are scaled; "
            "under VecNormalize, pass norm_obs=False"
        )
    return boards


def _chosen(legal: Tensor, log_chances: Tensor, deterministic: bool) -> tuple[Tensor, Tensor]:
    """The actions, and their places among the legal ones."""
    if deterministic:
        places = log_chances.argmax(1, keepdim=True)
    else:  # one draw for a board, where `multinomial` makes one for each place
        running = log_chances.softmax(1).cumsum(1)
        drawn = (1 - torch.rand_like(running[:, -1:])) * running[:, -1:]
        places = (running < drawn).sum(1, keepdim=True)
    return legal.gather(1, places)[:, 0].clamp(min=0), places


def _as_text(rules: set[tuple[str, Any]]) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in sorted(rules))


_UNKNOWN_RULES = (
    "PairPolicy cannot tell which pairs are legal: the observation space does not say the rules, "
    "as when a wrapper has replaced it. "
    "Give them in policy_kwargs={'rules': env.unwrapped.rules}"
)


class PairPolicy(MaskableActorCriticPolicy):
    """A policy for `PPO`, `A2C` and `MaskablePPO` that scores only the legal pairs.

    It works them out from the board, so it needs no masks; given masks, it obeys them. It plays
    boards of any size. Its `policy_kwargs` are `width`; `network`, "pairs" or "raw"; and `rules`,
    which by default are the environment's.
    """

    __module__ = "llk_agents.sb3"  # the path that zips store

    def __init__(
        self,
        observation_space: spaces.Space[Any],
        action_space: spaces.Space[Any],
        lr_schedule: Schedule,
        rules: Rules | None = None,
        width: int = 32,
        network: str = "pairs",
        use_sde: bool | None = None,  # given only by the algorithms that have no masks
        **options: Any,
    ) -> None:
        shape = observation_space.shape or ()
        self._action_count = math.comb(math.prod(shape), 2)
        if len(shape) != 2 or action_space != spaces.Discrete(self._action_count):
            raise ValueError(
                "PairPolicy needs the environment's own board and pair actions, with no wrapper "
                f"that changes them; got {observation_space} and {action_space}"
            )
        own = getattr(observation_space, "rules", None)
        if rules and own and (rules.max_turns, rules.border) != (own.max_turns, own.border):
            raise ValueError(f"PairPolicy was given {rules}, but the environment has {own}")
        if use_sde:
            raise ValueError("use_sde is for continuous actions, which this game does not have")
        self.rules, self.width = rules or own, width
        if self.rules is None and use_sde is not None:
            raise ValueError(_UNKNOWN_RULES)
        self._network_name = checks.choice("network", network, ("pairs", "raw"))
        super().__init__(observation_space, action_space, lr_schedule, **options)

    def _build(self, lr_schedule: Schedule) -> None:
        name = stored_name(self._network_name, hides_tiles(self.observation_space))
        self.network: PolicyNetwork = network_class(name)(self.rules or Rules(), self.width)
        self._memo = FeatureMemo()
        options = {"lr": lr_schedule(1), **self.optimizer_kwargs}
        if self.optimizer_class is torch.optim.Adam and "foreach" not in options:
            options.setdefault("fused", True)
        self.optimizer = self.optimizer_class(self.parameters(), **options)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        own = {"rules": self.rules, "width": self.width, "network": self._network_name}
        return super()._get_constructor_parameters() | own

    def misfit(self, task: Task) -> str | None:
        """Why it cannot play a game of its shape."""
        if self.rules and self.rules != task.rules:
            learned, played = vars(self.rules).items(), vars(task.rules).items()
            theirs, ours = _as_text(learned - played), _as_text(played - learned)
            return f"it learned the rules {theirs}, and this game has {ours}"
        if self.network.hidden != task.hidden:
            return (
                f"it learned with hidden={not task.hidden}, and this game has hidden={task.hidden}"
            )
        return None

    def set_training_mode(self, mode: bool) -> None:
        if self.training and not mode:  # an update has ended
            self._memo.forget()
        super().set_training_mode(mode)

    def _choices(
        self, obs: Any, masks: Any, memo: FeatureMemo | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The legal actions, the logarithm of each one's chance, and the values."""
        boards = _boards(obs)
        if masks is None:
            if self.rules is None:
                raise ValueError(_UNKNOWN_RULES)
            legal = legal_of_seen(boards, self.rules)
        else:
            masks = masks.cpu().numpy() if isinstance(masks, Tensor) else np.asarray(masks)
            masks = masks.reshape(len(boards), -1)
            is_dense = masks.shape[1] == self._action_count
            legal = offered_actions({"action_mask": masks}) if is_dense else masks
        logits, values = self.network.logits_and_values(boards, legal, memo)
        actions = torch.from_numpy(legal).to(logits.device).long()
        return actions, logits.log_softmax(1), values[:, None]

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Array | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        legal, log_chances, values = self._choices(obs, action_masks, self._memo)
        actions, places = _chosen(legal, log_chances, deterministic)
        return actions, values, log_chances.gather(1, places)[:, 0]

    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        legal, log_chances, values = self._choices(obs, action_masks, self._memo)
        places = (legal == actions.reshape(-1, 1)).int().argmax(1, keepdim=True)
        entropy = -(log_chances.softmax(1) * log_chances).sum(1)
        return values, log_chances.gather(1, places)[:, 0], entropy

    def _predict(  # type: ignore[override]
        self, observation: Tensor, deterministic: bool = False, action_masks: Array | None = None
    ) -> Tensor:
        legal, log_chances, _ = self._choices(observation, action_masks)
        return _chosen(legal, log_chances, deterministic)[0]

    def predict_values(self, obs: Any) -> Tensor:
        return self.network.logits_and_values(_boards(obs), None)[1][:, None]

    def get_distribution(self, obs: Any, action_masks: Array | None = None) -> MaskableDistribution:
        """The distribution over all actions. It is dense, so training does not use it."""
        legal, log_chances, _ = self._choices(obs, action_masks)
        logits = dense_logits(legal, log_chances, self._action_count)
        return self.action_dist.proba_distribution(logits)
