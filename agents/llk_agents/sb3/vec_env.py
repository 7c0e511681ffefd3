"""The native batched environment as a stable-baselines3 `VecEnv`."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from llk_env import DEFAULT_ID, Setup
from llk_env.core.types import Array
from llk_env.wrappers.base import Wrapper, layers_of, masks_of, wrapped


class LianLianKanVecEnv(VecEnv):
    """Behaves as `DummyVecEnv` over `Monitor`ed environments does, only faster.

    The arguments after `num_envs` are those of `gym.make_vec`, such as `threads` or `gravity`.
    `wrappers` are ours, or Gymnasium's vector wrappers, the innermost first. `batch` is the native
    vector environment inside them.
    """

    __module__ = "llk_agents.sb3"  # the path that zips store

    def __init__(
        self,
        env_id: str = DEFAULT_ID,
        num_envs: int = 1,
        *,
        wrappers: Sequence[Wrapper] | None = None,
        **arguments: Any,
    ) -> None:
        if "autoreset_mode" in arguments:
            raise TypeError("autoreset_mode cannot be set: a VecEnv resets in the same step")
        envs = Setup(env_id).make_vec(num_envs, autoreset_mode="same_step", **arguments)
        self.batch = envs
        self._wrapped = wrapped(envs, wrappers or ())
        outer = self._wrapped
        super().__init__(num_envs, outer.single_observation_space, outer.single_action_space)
        self.metadata = self.metadata | {"render_fps": envs.metadata["render_fps"]}
        self._actions: Array = np.zeros(num_envs, np.int64)
        self._returns = np.zeros(num_envs)
        self._lengths = np.zeros(num_envs, np.int64)
        self._start_time = time.time()

    def reset(self) -> Any:
        observations, info = self._wrapped.reset(seed=self._seeds)
        self.reset_infos = _rows(info, list(range(self.num_envs)))
        for index, options in enumerate(self._options):
            if options:
                chosen = {**options, "reset_mask": np.arange(self.num_envs) == index}
                observations, info = self._wrapped.reset(seed=self._seeds, options=chosen)
                (self.reset_infos[index],) = _rows(info, [index])
        self._returns[:], self._lengths[:] = 0, 0
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, terminated, truncated, info = self._wrapped.step(self._actions)
        dones = terminated | truncated
        self._returns += rewards
        self._lengths += 1
        infos = _rows(info, list(range(self.num_envs)))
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
        for row, is_cut_short in zip(infos, (truncated & ~terminated).tolist(), strict=True):
            row["TimeLimit.truncated"] = is_cut_short
        return observations, rewards.astype(np.float32), dones, infos

    def action_masks(self) -> Array:
        return masks_of(self._wrapped)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        is_masks = method_name == "action_masks"
        results = self.action_masks() if is_masks else self.batch.call(method_name, *args, **kwargs)
        return [results[index] for index in self._get_indices(indices)]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        if attr_name in ("observation_space", "action_space", "action_masks"):
            values = [getattr(self, attr_name)] * self.num_envs
        elif callable(method := getattr(self.batch, attr_name, None)):
            values = [method] * self.num_envs
        else:
            values = list(self.batch.get_attr(attr_name))
        return [values[index] for index in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        if len(set(self._get_indices(indices))) != self.num_envs:
            raise ValueError("the boards of a batch share their attributes; set them for all")
        self.batch.set_attr(attr_name, [value] * self.num_envs)

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        # The episode statistics are those of a Monitor, and SB3 asks in order to use them.
        found = wrapper_class.__name__ == "Monitor" or any(
            issubclass(vars(layer).get("wrapper_class", type(layer)), wrapper_class)
            for layer in layers_of(self._wrapped)
        )
        return [found for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[Array | None]:
        return self.batch.render() or [None] * self.num_envs

    def close(self) -> None:
        self.batch.close()


def _own(value: Any) -> Any:
    return value.copy() if isinstance(value, np.ndarray) else value


def _rows(info: dict[str, Any], indices: list[int]) -> list[dict[str, Any]]:
    """A batched info as one dict for each of some boards."""
    keys = [key for key in info if not key.startswith(("_", "final_"))]
    columns = [_values(info[key], indices) for key in keys]
    rows = [dict(zip(keys, values, strict=True)) for values in zip(*columns, strict=True)]
    for key in keys:
        if f"_{key}" in info:
            for place in np.flatnonzero(~info[f"_{key}"][indices]).tolist():
                del rows[place][key]
    return rows or [{} for _ in indices]


def _values(column: Any, indices: list[int]) -> list[Any]:
    if isinstance(column, dict):
        return _rows(column, indices)
    return column[indices].tolist() if column.ndim == 1 else [column[each] for each in indices]
