"""Learning from rewards alone, with RLlib's PPO and workers on a Ray cluster."""

import contextlib
import dataclasses
import logging
import os
import warnings
from typing import Any

from torch import Tensor

from llk_agents import ray_cluster
from llk_agents.networks.base import device_named
from llk_agents.runs.recipe import Recipe
from llk_agents.training.learner import Learner

_ENV_NAME = "llk-env"
_WORKER_SECONDS = 600


def _count_outcomes(*, episode: Any, metrics_logger: Any, **_: Any) -> None:
    infos = episode.get_infos()
    metrics_logger.log_value("clear_rate", float(infos[-1]["is_success"]), window=500)


def _count_illegal(*, samples: Any, metrics_logger: Any, **_: Any) -> None:
    illegal = sum(bool(info["illegal"]) for episode in samples for info in episode.get_infos()[1:])
    metrics_logger.log_value("illegal_moves", illegal, reduce="sum")


def _remove_if_empty(folder: str) -> None:
    """Removes the empty folder that RLlib makes for each run in the user's home."""
    with contextlib.suppress(OSError):
        os.rmdir(folder)


class RllibLearner(Learner):
    def __init__(self, recipe: Recipe, seed: int) -> None:
        super().__init__(recipe, seed)
        if self.device.partition(":")[0] not in ("cpu", "cuda"):
            raise ValueError(f'the backend "rllib" trains on cpu or cuda, not on {self.device}')
        with contextlib.ExitStack() as stack:
            stack.enter_context(ray_cluster.connected(recipe.ray_address, recipe.workers))
            with warnings.catch_warnings(action="ignore"):  # of RLlib's own deprecations
                self._algorithm = self._settings(seed).build_algo()
            stack.callback(_remove_if_empty, self._algorithm.logdir)
            stack.callback(self._algorithm.stop)
            self._algorithm.learner_group.foreach_learner(self._adopt)
            if device_named(str(self.network.device)) != device_named(self.device):
                raise ValueError(
                    f"RLlib put the network on {self.network.device}, not on {self.device}"
                )
            self._resources = stack.pop_all()

    def _adopt(self, learner: Any) -> None:
        """RLlib's learner runs in this process, so its network is the one that is saved."""
        self.network = learner.module["default_policy"].network
        self.optimizer = learner.get_optimizer()

    def _settings(self, seed: int) -> Any:
        from ray.rllib.algorithms.ppo import PPOConfig
        from ray.rllib.core.rl_module import RLModuleSpec
        from ray.tune import register_env

        from llk_agents.rllib import PairModule, make_env

        logging.getLogger("ray.rllib").setLevel(logging.ERROR)
        recipe = self.recipe
        device, _, index = self.device.partition(":")
        # A worker on another machine may be lost and replaced; a local one that dies is a fault.
        restarts = {} if recipe.ray_address else {"restart_failed_env_runners": False}
        register_env(_ENV_NAME, make_env)
        model = {"width": recipe.width, "rules": dataclasses.asdict(self.task.rules)}
        # Files are sent as their contents, since workers may be on other machines.
        arguments = self.scaled_rewards() | {"id": self.setup.preset}
        steps = recipe.envs * recipe.rollout_steps
        return (
            PPOConfig()
            .environment(_ENV_NAME, env_config=arguments, disable_env_checking=True)
            .env_runners(
                num_env_runners=recipe.workers,
                num_envs_per_env_runner=max(1, recipe.envs // max(1, recipe.workers)),
                gym_env_vectorize_mode="vector_entry_point",
                rollout_fragment_length=recipe.rollout_steps,
                sample_timeout_s=_WORKER_SECONDS,
            )
            .fault_tolerance(**restarts)
            .learners(
                num_learners=0,
                num_gpus_per_learner=int(device == "cuda"),
                local_gpu_idx=int(index or 0),
            )
            .rl_module(rl_module_spec=RLModuleSpec(module_class=PairModule, model_config=model))
            .training(
                train_batch_size_per_learner=steps,
                minibatch_size=min(recipe.batch_size, steps),
                num_epochs=recipe.epochs,
                lr=recipe.learning_rate,
                gamma=1.0,
                lambda_=recipe.trace_decay,
                entropy_coeff=recipe.entropy,
                clip_param=0.2,
                vf_loss_coeff=0.5,
                use_kl_loss=False,
                grad_clip=0.5,
            )
            .callbacks(on_episode_end=_count_outcomes, on_sample_end=_count_illegal)
            .debugging(seed=seed % 2**30, log_level="ERROR", log_sys_usage=False)
        )

    def advance(self, progress: float) -> tuple[int, dict[str, float]]:
        self.optimizer.param_groups[0]["lr"] = self.learning_rate(progress)
        played = self._algorithm.train()["env_runners"]
        names = {"clear_rate", "illegal_moves", "episode_return_mean"} & set(played)
        figures = {f"train/{name}": float(played[name]) for name in names}
        return int(played["num_env_steps_sampled"]), figures

    def restore(self, tensors: dict[str, Tensor]) -> None:
        super().restore(tensors)
        # Unless told to wait, RLlib skips a worker that has yet to take its first weights.
        self._algorithm.env_runner_group.sync_weights(
            from_worker_or_learner_group=self._algorithm.learner_group,
            inference_only=True,
            timeout_seconds=_WORKER_SECONDS,
        )

    def close(self) -> None:
        self._resources.close()
