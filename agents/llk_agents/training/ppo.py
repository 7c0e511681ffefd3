"""Learning from rewards alone, with the PPO of stable-baselines3."""

import warnings
from typing import Any

import numpy as np
from gymnasium.vector import VectorWrapper
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO
from stable_baselines3.common.logger import Logger

from llk_agents.networks.base import with_counts
from llk_agents.networks.mlp import MlpNetwork
from llk_agents.runs.recipe import Recipe
from llk_agents.sb3 import LianLianKanVecEnv, PairPolicy
from llk_agents.training.learner import Learner


class _WithCounts(VectorWrapper):
    """Puts the hidden counts into the observation, since PPO shows a network nothing else."""

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> Any:
        boards, info = self.env.reset(seed=seed, options=options)
        return with_counts(boards, info["hidden_counts"]), info

    def step(self, actions: Any) -> Any:
        boards, *outcome, info = self.env.step(actions)
        # PPO asks for the value of the last board of a game that a time limit has ended.
        for index in np.flatnonzero(info.get("_final_obs", ())):
            counts = info["final_info"]["hidden_counts"][index]
            info["final_obs"][index] = with_counts(info["final_obs"][index], counts)
        return with_counts(boards, info["hidden_counts"]), *outcome, info


class PpoLearner(Learner):
    def __init__(self, recipe: Recipe, seed: int) -> None:
        super().__init__(recipe, seed)
        self._progress = 0.0
        ours = recipe.network != "mlp"
        arguments = self.scaled_rewards() | {"masks": "compact"}
        wrappers = [_WithCounts] if self.task.hidden else []
        self._envs = LianLianKanVecEnv(
            self.setup.preset, recipe.envs, wrappers=wrappers, **arguments
        )
        algorithm: Any = PPO if ours else MaskablePPO  # ours needs no masks
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "You have specified a mini-batch")  # a short last one
            self._model = algorithm(
                PairPolicy if ours else "MlpPolicy",
                self._envs,
                learning_rate=lambda _: self.learning_rate(self._progress),
                n_steps=self.recipe.rollout_steps,
                batch_size=recipe.batch_size,
                n_epochs=recipe.epochs,
                gamma=1.0,
                gae_lambda=recipe.trace_decay,
                ent_coef=self.recipe.entropy,
                policy_kwargs={"width": recipe.width, "network": recipe.network} if ours else None,
                seed=seed,
                device=self.device,
            )
        self._model.set_logger(Logger(None, []))
        policy = self._model.policy
        self.optimizer = policy.optimizer
        if isinstance(policy, PairPolicy):
            self.network = policy.network
        else:
            self.network = MlpNetwork(self.task.shape, policy)

    def advance(self, progress: float) -> tuple[int, dict[str, float]]:
        self._progress = progress
        steps = self.recipe.envs * self.recipe.rollout_steps
        self._model.learn(steps, log_interval=None, reset_num_timesteps=False)
        figures = dict(self._model.logger.name_to_value)
        if self._model.ep_success_buffer:
            figures["train/clear_rate"] = float(np.mean(self._model.ep_success_buffer))
        return steps, figures

    def close(self) -> None:
        self._envs.close()
