"""What our two policies for stable-baselines3 share: a network that scores the legal pairs."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor

from llk_agents.networks.base import PolicyNetwork, adam
from llk_agents.sb3.extractor import ExtractorNetwork
from llk_agents.sb3.keywords import network_for
from llk_agents.upgrades.zips import upgraded_policy
from llk_env import Rules, offered_actions
from llk_env.core.types import Array
from llk_env.planning.expansion import legal_of_seen

_UNKNOWN = -1  # as a count of steps
_UNKNOWN_RULES = (
    "PairPolicy cannot tell which pairs are legal: the observation space does not say the rules, "
    "as when a wrapper has replaced it. "
    "Give them in policy_kwargs={'rules': env.unwrapped.rules}"
)


def boards_of(observations: Any) -> Array:
    """Converts observations, a tensor or an array, to the type that our networks take."""
    if torch.jit.is_tracing():
        raise RuntimeError(
            "torch.jit.trace cannot follow PairPolicy, which finds the legal pairs outside torch. "
            'Export policy.network with torch.export, with an extractor or with the network "raw"'
        )
    values = _as_array(observations)
    boards: Array = values.astype(np.int8)
    if values.dtype != np.int8 and not np.array_equal(boards, values):
        raise ValueError(
            "PairPolicy needs the board's own whole numbers, but these observations are scaled; "
            "under VecNormalize, pass norm_obs=False"
        )
    return boards


def _as_array(values: Any) -> Array:
    return values.cpu().numpy() if isinstance(values, Tensor) else np.asarray(values)


class OnLegalPairs(BasePolicy):
    """A policy around a network that scores the legal pairs. It counts its training steps."""

    network: PolicyNetwork
    steps: Tensor

    def __init__(
        self,
        observation_space: spaces.Space[Any],
        action_space: spaces.Space[Any],
        lr_schedule: Schedule,
        rules: Rules | None = None,
        use_sde: bool | None = None,  # given only by the algorithms that have no masks
        optimizer_class: type[torch.optim.Optimizer] = torch.optim.Adam,
        optimizer_kwargs: dict[str, Any] | None = None,
        **keywords: Any,
    ) -> None:
        shape = observation_space.shape or ()
        action_count = math.comb(math.prod(shape), 2)
        if len(shape) != 2 or action_space != spaces.Discrete(action_count):
            raise ValueError(
                "PairPolicy needs the environment's own board and pair actions, with no wrapper "
                f"that changes them; got {observation_space} and {action_space}"
            )
        own = getattr(observation_space, "rules", None)
        if rules and own and (rules.max_turns, rules.border) != (own.max_turns, own.border):
            raise ValueError(f"PairPolicy was given {rules}, but the environment has {own}")
        if use_sde:
            raise ValueError("use_sde is for continuous actions, which this game does not have")
        if not (rules or own) and use_sde is not None:
            raise ValueError(_UNKNOWN_RULES)
        if optimizer_kwargs is None:
            optimizer_kwargs = {"eps": 1e-5} if optimizer_class is torch.optim.Adam else {}
        # SB3's subclasses of BasePolicy would build layers for all the actions.
        BasePolicy.__init__(self, observation_space, action_space)
        self.optimizer_class, self.optimizer_kwargs = optimizer_class, optimizer_kwargs
        self.rules, self._keywords, self._action_count = rules or own, keywords, action_count
        self.network = network_for(observation_space, self.rules or Rules(), keywords)
        if isinstance(self.network, ExtractorNetwork):
            self.features_extractor = self.network.extractor
        options = {"lr": lr_schedule(1), **optimizer_kwargs}
        build: Any = adam if optimizer_class is torch.optim.Adam else optimizer_class
        self.optimizer = build(self.network.parameters(), **options)
        # As a buffer, the count follows the weights through `load` and `set_parameters`.
        self.register_buffer("steps", torch.tensor(0))

    @property
    def counted_steps(self) -> int | None:
        """How many boards it has acted on in training, or None if that is unknown."""
        return None if self.steps == _UNKNOWN else int(self.steps)

    def count_steps(self, boards: int) -> None:
        if self.counted_steps is not None:
            self.steps = self.steps + boards

    def lose_count(self) -> None:
        self.steps = torch.full_like(self.steps, _UNKNOWN)

    def extract_features(self, obs: Any, features_extractor: Any = None) -> Any:
        """The extractor's vectors, shape (n, rows, cols, features_dim).

        As in SB3, a policy with an extractor of its own for the value returns a pair.
        """
        if not isinstance(self.network, ExtractorNetwork):
            raise TypeError("this PairPolicy has no extractor; give it a features_extractor_class")
        boards = torch.tensor(boards_of(obs), device=self.device).long()
        if self.network.value_extractor is not None:
            return self.network.extractor(boards), self.network.value_extractor(boards)
        return (self.network.extractor if features_extractor is None else features_extractor)(
            boards
        )

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return {
            "observation_space": self.observation_space,
            "action_space": self.action_space,
            "lr_schedule": self._dummy_schedule,
            "rules": self.rules,
            "optimizer_class": self.optimizer_class,
            "optimizer_kwargs": self.optimizer_kwargs,
            **self._keywords,
        }

    def load_state_dict(self, state_dict: Mapping[str, Any], *args: Any, **kwargs: Any) -> Any:
        # A policy that was saved under `torch.compile` has this before each name.
        state_dict = {name.removeprefix("_orig_mod."): each for name, each in state_dict.items()}
        has_extractor = isinstance(self.network, ExtractorNetwork)
        state_dict = upgraded_policy(state_dict, has_extractor, torch.tensor(_UNKNOWN))
        return super().load_state_dict(state_dict, *args, **kwargs)

    def legal_in(self, boards: Array, masks: Any = None) -> Array:
        """The actions that the masks offer, padded with -1; without masks, the legal ones."""
        if masks is not None:
            masks = _as_array(masks).reshape(len(boards), -1)
            is_dense = masks.shape[1] == self._action_count
            # Under `use_masking=False`, a buffer's masks allow every action, or list none.
            if not (masks.all() if is_dense else masks.max() < 0) or self.rules is None:
                return offered_actions({"action_mask": masks}) if is_dense else masks
        if self.rules is None:
            raise ValueError(_UNKNOWN_RULES)
        return legal_of_seen(boards, self.rules)

    @torch.compiler.disable  # type: ignore[untyped-decorator]
    def scored(
        self, observations: Any, masks: Any = None, network: PolicyNetwork | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The legal actions, padded with -1; a score for each; and a value for each board."""
        boards, network = boards_of(observations), network or self.network
        legal = self.legal_in(boards, masks)
        with network.precision():
            scores, values = network.logits_and_values(boards, legal)
        return torch.from_numpy(legal).to(scores.device).long(), scores, values[:, None]
