"""The native batched environment as a stable-baselines3 `VecEnv`."""

import functools
import time
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from llk_agents.sb3.single_boards import SingleBoards
from llk_env import DEFAULT_ID, Setup
from llk_env.core.types import Array
from llk_env.wrappers.base import Wrapper, masks_of, wrapped

# MaskablePPO asks for masks at every step, and only the batch knows the last move to draw.
_FOR_ALL_AT_ONCE = ("action_masks", "render")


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
        if method_name in _FOR_ALL_AT_ONCE:
            answers = (
                self.action_masks() if method_name == "action_masks" else self._wrapped.render()
            )
            return [None if answers is None else answers[at] for at in self._get_indices(indices)]
        return [method(*args, **kwargs) for method in self.get_attr(method_name, indices)]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        chosen = self._get_indices(indices)
        if attr_name == "render_mode":
            return [self.batch.render_mode for _ in chosen]
        if attr_name in _FOR_ALL_AT_ONCE:
            return [lambda at=at: self.env_method(attr_name, indices=at)[0] for at in chosen]
        return [self._boards.attribute(index, attr_name) for index in chosen]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        self._boards.set_attribute(list(self._get_indices(indices)), attr_name, value)

    @functools.cached_property
    def _boards(self) -> SingleBoards:
        return SingleBoards(self._wrapped, self._on_single_step)

    def _on_single_step(self, index: int, reward: float | None) -> None:
        """Keeps the statistics of a board that `env_method` has stepped, or with None, reset."""
        self._returns[index] = 0 if reward is None else self._returns[index] + reward
        self._lengths[index] = 0 if reward is None else self._lengths[index] + 1

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        # The episode statistics are those of a Monitor, and SB3 asks in order to use them.
        found = issubclass(Monitor, wrapper_class) or self._boards.is_wrapped(wrapper_class)
        return [found for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[Array | None]:
        if self.render_mode != "rgb_array":
            warnings.warn(
                f"images need render_mode='rgb_array', not {self.render_mode!r}", stacklevel=2
            )
            return [None] * self.num_envs
        return list(self._wrapped.render())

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
