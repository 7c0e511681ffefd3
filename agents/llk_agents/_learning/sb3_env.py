"""The native batched environment as a stable-baselines3 `VecEnv`."""

import time
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from llk_env import LianLianKanVectorEnv
from llk_env._checks import Array
from llk_env._registry import DEFAULT_ID


class LianLianKanVecEnv(VecEnv):
    """Behaves as `DummyVecEnv` over `Monitor`ed environments does; `MaskablePPO` takes it as is.

    The arguments after `num_envs` are those of `gym.make_vec`, such as `threads` or `gravity`.
    """

    def __init__(self, env_id: str = DEFAULT_ID, num_envs: int = 1, **arguments: Any) -> None:
        if "autoreset_mode" in arguments:
            raise TypeError("autoreset_mode cannot be set: a VecEnv resets in the same step")
        envs = gym.make_vec(env_id, num_envs, autoreset_mode="same_step", **arguments)
        if not isinstance(envs, LianLianKanVectorEnv):
            raise ValueError(f"env_id must be one of this package's ids, got {env_id!r}")
        self.batch = envs
        super().__init__(num_envs, envs.single_observation_space, envs.single_action_space)
        self._actions: Array = np.zeros(num_envs, np.int64)
        self._returns, self._lengths = np.zeros(num_envs), np.zeros(num_envs, np.int64)
        self._start_time = time.time()

    def reset(self) -> Array:
        if any(self._options):
            self.batch.reset(seed=self._seeds)
            for index, options in enumerate(self._options):
                chosen = {**options, "reset_mask": np.arange(self.num_envs) == index}
                if options:
                    self.batch.reset(seed=self._seeds, options=chosen)
            observations, info = self.batch.set_state([None] * self.num_envs)
        else:
            observations, info = self.batch.reset(seed=self._seeds)
        self.reset_infos = _rows(info, range(self.num_envs))
        self._returns[:], self._lengths[:] = 0, 0
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, terminated, truncated, info = self.batch.step(self._actions)
        dones = terminated | truncated
        self._returns += rewards
        self._lengths += 1
        infos = _rows(info, range(self.num_envs))
        if ended := np.flatnonzero(dones).tolist():
            for index, final in zip(ended, _rows(info["final_info"], ended), strict=True):
                # Copied, or this one row would keep the whole batch's masks alive.
                self.reset_infos[index] = {key: _own(value) for key, value in infos[index].items()}
                final["terminal_observation"] = info["final_obs"][index]
                final["episode"] = {
                    "r": round(float(self._returns[index]), 6),
                    "l": int(self._lengths[index]),
                    "t": round(time.time() - self._start_time, 6),
                }
                infos[index] = final
            self._returns[ended], self._lengths[ended] = 0, 0
        for row, cut_short in zip(infos, truncated.tolist(), strict=True):
            row["TimeLimit.truncated"] = cut_short
        return observations, rewards.astype(np.float32), dones, infos

    def action_masks(self) -> Array:
        return self.batch.action_masks()

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        if method_name in ("action_masks", "get_state", "render"):
            results = getattr(self.batch, method_name)()
            return [results[index] for index in self._get_indices(indices)]
        if method_name in ("encode", "decode"):
            result = getattr(self.batch, method_name)(*args, **kwargs)
            return [result for _ in self._get_indices(indices)]
        raise AttributeError(f"{method_name!r} cannot be called on single boards; use .batch")

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        single = attr_name in ("observation_space", "action_space")
        value = getattr(self if single else self.batch, attr_name)
        return [value for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        if len(set(self._get_indices(indices))) != self.num_envs:
            raise ValueError("the boards of a batch share their attributes; set them for all")
        setattr(self.batch, attr_name, value)

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        # The episode statistics are those of a Monitor, and SB3 asks in order to use them.
        return [wrapper_class.__name__ == "Monitor" for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[Array | None]:
        return self.batch.render() or [None] * self.num_envs

    def close(self) -> None:
        self.batch.close()


def _own(value: Any) -> Any:
    return value.copy() if isinstance(value, np.ndarray) else value


def _rows(info: dict[str, Any], indices: Sequence[int]) -> list[dict[str, Any]]:
    """A batched info as one dict for each of some boards."""
    keys = [key for key in info if not key.startswith(("_", "final_"))]
    columns = [info[key].tolist() if info[key].ndim == 1 else info[key] for key in keys]
    return [
        {key: column[index] for key, column in zip(keys, columns, strict=True)} for index in indices
    ]
