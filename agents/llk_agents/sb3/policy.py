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
from torch.distributions import Categorical

from llk_agents.networks.base import PolicyNetwork, dense_logits
from llk_agents.networks.catalog import network_class, stored_name
from llk_env import HIDDEN, Rules, Task, offered_actions
from llk_env.core import checks
from llk_env.core.types import Array
from llk_env.planning.expansion import legal_of_seen


def _boards(observations: Tensor) -> Array:
    values = observations.cpu().numpy()
    boards: Array = values.astype(np.int8)
    if values.dtype != np.int8 and not np.array_equal(boards, values):
        raise ValueError(
            "PairPolicy needs the board's own whole numbers, but these observations are scaled; "
            "under VecNormalize, pass norm_obs=False"
        )
    return boards


_UNKNOWN_RULES = (
    "PairPolicy cannot tell which pairs are legal: the observation space does not say the rules, "
    "as "
    "when a wrapper has replaced it. Give them in policy_kwargs={'rules': env.unwrapped.rules}"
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
        if len(shape) != 2 or action_space != spaces.Discrete(math.comb(math.prod(shape), 2)):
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
        self._action_count = math.comb(math.prod(shape), 2)
        super().__init__(observation_space, action_space, lr_schedule, **options)

    def _build(self, lr_schedule: Schedule) -> None:
        name = stored_name(
            self._network_name, bool(np.min(vars(self.observation_space)["low"]) == HIDDEN)
        )
        self.network: PolicyNetwork = network_class(name)(self.rules or Rules(), self.width)
        options = {"lr": lr_schedule(1), **self.optimizer_kwargs}
        self.optimizer = self.optimizer_class(self.parameters(), **options)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        own = {"rules": self.rules, "width": self.width, "network": self._network_name}
        return super()._get_constructor_parameters() | own

    def misfit(self, task: Task) -> str | None:
        """Why it cannot play a game of its shape."""
        if self.rules and self.rules != task.rules:
            differing = [
                key for key, each in vars(self.rules).items() if each != vars(task.rules)[key]
            ]
            theirs, ours = (
                ", ".join(f"{key}={vars(each)[key]!r}" for key in differing)
                for each in (self.rules, task.rules)
            )
            return f"it learned the rules {theirs}, and this game has {ours}"
        if self.network.hidden != task.hidden:
            return (
                f"it learned with hidden={self.network.hidden}, "
                f"and this game has hidden={task.hidden}"
            )
        return None

    def _choices(self, obs: Any, masks: Any) -> tuple[Tensor, Categorical, Tensor]:
        """The legal actions, a distribution over their places, and the values."""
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
