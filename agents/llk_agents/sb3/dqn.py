"""Q-learning among the legal pairs. No tensor here has a place for every action."""

import copy
from typing import Any, ClassVar

import gymnasium as gym
import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3 import DQN
from stable_baselines3.common.type_aliases import Schedule
from stable_baselines3.common.vec_env import VecEnv
from torch import Tensor, nn

from llk_agents.networks.base import IMPOSSIBLE, PolicyNetwork
from llk_agents.sb3.base_policy import OnLegalPairs, boards_of
from llk_agents.sb3.keywords import has_extractor
from llk_agents.sb3.policy import PairPolicy
from llk_env.core import checks
from llk_env.core.types import Array

_MOVES_FOR_AN_UPDATE = 256


def _refuse_boards_alone(network: nn.Module, args: Any, kwargs: Any) -> None:
    if len(args) + len(kwargs) < 2:
        raise TypeError(
            "PairDQN's q_net has no output for each action. For the legal actions and their "
            "Q-values, call model.policy.q_values(boards)"
        )


class PairQPolicy(OnLegalPairs):
    """The policy that `PairDQN` puts in the place of `PairPolicy`. It takes the same keywords.

    A pair's Q-value is the board's value, plus the pair's score, less the mean score of the
    board's legal pairs. This is the duelling form of a Q-network.
    """

    __module__ = "llk_agents.sb3"  # the path that zips store

    def __init__(
        self,
        observation_space: spaces.Space[Any],
        action_space: spaces.Space[Any],
        lr_schedule: Schedule,
        **keywords: Any,
    ) -> None:
        keywords.setdefault("use_sde", False)  # as it has no masks, it must know the rules
        if has_extractor(keywords):  # SB3's DQN leaves an extractor's first weights alone
            keywords.setdefault("ortho_init", False)
        super().__init__(observation_space, action_space, lr_schedule, **keywords)
        self.network.register_forward_pre_hook(_refuse_boards_alone, with_kwargs=True)
        self.q_net_target = copy.deepcopy(self.network).eval()

    @property
    def q_net(self) -> PolicyNetwork:
        return self.network

    def set_training_mode(self, mode: bool) -> None:
        self.network.train(mode)
        self.training = mode

    def q_values(
        self, observations: Any, action_masks: Any = None, target: bool = False
    ) -> tuple[Tensor, Tensor]:
        """Each board's legal actions, padded with -1, and their Q-values. Padding gets -1e9."""
        network = self.q_net_target if target else self.network
        legal, scores, values = self.scored(observations, action_masks, network)
        is_legal = legal >= 0
        total = scores.where(is_legal, 0).sum(1, keepdim=True)
        mean = total / is_legal.sum(1, keepdim=True).clamp(min=1)
        return legal, (values + scores - mean).where(is_legal, IMPOSSIBLE)

    def forward(self, obs: Any, deterministic: bool = True, action_masks: Any = None) -> Tensor:
        """The legal action of each board that has the highest Q-value."""
        legal, scores, _ = self.scored(obs, action_masks)
        return legal.gather(1, scores.argmax(1, keepdim=True))[:, 0].clamp(min=0)

    def _predict(self, observation: Any, deterministic: bool = True) -> Tensor:
        return self(observation)

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Array | None = None,
        deterministic: bool = False,
        action_masks: Array | None = None,
        exploration: float = 0.0,
    ) -> tuple[Array, Any]:
        """Chooses each board's best pair, or with the chance `exploration` a random legal one."""
        self.set_training_mode(False)
        boards, is_batch = self.obs_to_tensor(observation)
        with torch.no_grad():
            actions = self(boards, action_masks=action_masks).cpu().numpy()
        if exploration and not deterministic:
            legal = self.legal_in(boards_of(boards), action_masks)
            coins, draws = torch.rand(2, len(legal), dtype=torch.float64).numpy()
            places = (draws * (legal >= 0).sum(axis=1)).astype(int)
            random = np.maximum(legal[np.arange(len(legal)), places], 0)
            actions = np.where(coins < exploration, random, actions)
        return actions if is_batch else actions.squeeze(0), state


class PairDQN(DQN):
    """SB3's `DQN`, changed to explore, act and take its targets among the legal pairs only.

    ```python
    model = PairDQN(PairPolicy, envs, seed=0).learn(300_000)
    ```

    It takes the arguments of `DQN`, and the `policy_kwargs` of `PairPolicy`. The defaults that
    differ from `DQN`'s are those in its signature. Unless you give `train_freq` or
    `gradient_steps`, it makes one update for about every 256 moves, however many boards it plays.
    """

    __module__ = "llk_agents.sb3"  # the path that pickles store
    policy_aliases: ClassVar[dict[str, Any]] = {}
    policy: PairQPolicy  # type: ignore[assignment]

    def __init__(
        self,
        policy: type[OnLegalPairs],
        env: gym.Env[Any, Any] | VecEnv | str,
        learning_rate: float | Schedule = 0.001,
        buffer_size: int = 100_000,
        learning_starts: int = 1000,
        batch_size: int = 512,
        tau: float = 1.0,
        gamma: float = 1.0,
        train_freq: int | tuple[int, str] | None = None,
        gradient_steps: int | None = None,
        *,
        target_update_interval: int = 3840,
        exploration_fraction: float = 0.13,
        _init_setup_model: bool = True,
        **options: Any,
    ) -> None:
        q_policy: Any = PairQPolicy if policy is PairPolicy else policy
        if not (isinstance(q_policy, type) and issubclass(q_policy, PairQPolicy)):
            raise TypeError(
                "PairDQN's policy must be PairPolicy, or a subclass of PairQPolicy; "
                f"got {checks.shown(policy)}"
            )
        super().__init__(
            q_policy,  # type: ignore[arg-type]
            env,
            learning_rate=learning_rate,
            buffer_size=buffer_size,
            learning_starts=learning_starts,
            batch_size=batch_size,
            tau=tau,
            gamma=gamma,
            target_update_interval=target_update_interval,
            exploration_fraction=exploration_fraction,
            _init_setup_model=False,
            **options,
        )
        vars(self).update(train_freq=train_freq, gradient_steps=gradient_steps)
        if _init_setup_model:
            self._setup_model()

    def _setup_model(self) -> None:
        by_boards = {
            "train_freq": max(1, _MOVES_FOR_AN_UPDATE // self.n_envs),
            "gradient_steps": max(1, self.n_envs // _MOVES_FOR_AN_UPDATE),
        }
        names = [name for name in by_boards if getattr(self, name) is None]
        vars(self).update({name: by_boards[name] for name in names})
        super()._setup_model()
        self._defaults = {name: getattr(self, name) for name in names}

    def _excluded_save_params(self) -> list[str]:
        """Leaves out the defaults that follow from the environment, so they follow the next."""
        kept = [name for name, value in self._defaults.items() if getattr(self, name) == value]
        return [*super()._excluded_save_params(), "_defaults", *kept]

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Array | None = None,
        deterministic: bool = False,
        action_masks: Array | None = None,
    ) -> tuple[Array, Any]:
        """A legal action for each board. Unless it is `deterministic`, it may explore."""
        rate = self.exploration_rate
        return self.policy.predict(observation, state, None, deterministic, action_masks, rate)

    def _sample_action(
        self, learning_starts: int, action_noise: Any = None, n_envs: int = 1
    ) -> tuple[Array, Array]:
        rate = 1.0 if self.num_timesteps < learning_starts else self.exploration_rate
        actions, _ = self.policy.predict(self._last_obs, exploration=rate)
        self.policy.count_steps(len(actions))
        return actions, actions

    def train(self, gradient_steps: int, batch_size: int = 100) -> None:
        self.policy.set_training_mode(True)
        self._update_learning_rate(self.policy.optimizer)
        losses = []
        for _ in range(gradient_steps):
            assert self.replay_buffer is not None
            loss = self._loss(self.replay_buffer.sample(batch_size, env=self._vec_normalize_env))
            self.policy.optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(self.q_net.parameters(), self.max_grad_norm)
            self.policy.optimizer.step()
            losses.append(loss.item())
        self._n_updates += gradient_steps
        self.logger.record("train/n_updates", self._n_updates, exclude="tensorboard")
        self.logger.record("train/loss", np.mean(losses))

    def _loss(self, moves: Any) -> Tensor:
        discounts = self.gamma if moves.discounts is None else moves.discounts
        with torch.no_grad():
            _, after = self.policy.q_values(moves.next_observations, target=True)
            best = after.amax(1, keepdim=True)
            best = best.where(best > IMPOSSIBLE, 0)  # a board with no legal pair pays nothing more
            targets = moves.rewards + (1 - moves.dones) * discounts * best
        legal, values = self.policy.q_values(moves.observations)
        is_legal, places = (legal == moves.actions).max(1, keepdim=True)
        # A buffer that the user has filled may hold illegal moves, which have no Q-value.
        return nn.functional.smooth_l1_loss(
            values.gather(1, places).where(is_legal, targets), targets
        )
