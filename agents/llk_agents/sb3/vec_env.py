"""The native batched environment as a stable-baselines3 `VecEnv`."""

import functools
import time
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker, TimeLimit
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from llk_env import DEFAULT_ID, Setup
from llk_env.core import checks
from llk_env.core.types import Array
from llk_env.envs.attributes import FOR_ALL_BOARDS
from llk_env.wrappers.base import Shell, Wrapper, layers_of, masks_of, wrapped

# These must pass through the wrappers, so the batch cannot answer them.
_THROUGH_THE_WRAPPERS = ("action_masks", "render", "reset")
_NO_OBSERVATION_WRAPPERS = (
    "this wrapper cannot take a batch that resets in the same step, as a VecEnv does: Gymnasium's "
    "vector wrappers of observations never can. Use one of ours, such as Planes; put VecNormalize "
    "or a VecEnvWrapper of your own around the VecEnv; or wrap each environment, with make_vec_env"
)


class LianLianKanVecEnv(VecEnv):
    """Behaves as `DummyVecEnv` over `Monitor`ed environments does, only faster.

    The arguments after `num_envs` are those of `gym.make_vec`, such as `threads` or `gravity`.
    `wrappers` are ours, or Gymnasium's vector wrappers of rewards and actions, the innermost first.
    `batch` is the native vector environment inside them.

    `env_method`, `get_attr` and `set_attr` answer for a board exactly as `DummyVecEnv` would, or
    raise.
    """

    __module__ = "llk_agents.sb3"  # the path that zips store
    _has_reset = False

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
        try:
            self._wrapped = wrapped(envs, wrappers or ())
        except (ValueError, AssertionError) as error:
            if "autoreset" not in str(error).lower():
                raise
            raise ValueError(_NO_OBSERVATION_WRAPPERS) from error
        outer = self._wrapped
        super().__init__(num_envs, outer.single_observation_space, outer.single_action_space)
        self.metadata = self.metadata | {"render_fps": envs.metadata["render_fps"]}
        self._actions: Array = np.zeros(num_envs, np.int64)
        self._returns = np.zeros(num_envs)
        self._lengths = np.zeros(num_envs, np.int64)
        self._start_time = time.time()

    def reset(self) -> Any:
        is_plain = np.array([not options for options in self._options])
        # A board that was reset twice would draw twice, but the first reset must be of all.
        if is_plain.all() or not self._has_reset:
            observations, self.reset_infos = self._reset(None, self._seeds, {})
        elif is_plain.any():
            observations, self.reset_infos = self._reset(is_plain, self._seeds, {})
        for index in np.flatnonzero(~is_plain).tolist():
            chosen = np.arange(self.num_envs) == index
            observations, infos = self._reset(chosen, self._seeds, self._options[index])
            self.reset_infos[index] = infos[index]
        self._reset_seeds()
        self._reset_options()
        return observations

    def _reset(
        self, chosen: Array | None, seeds: Sequence[int | None], options: dict[str, Any]
    ) -> tuple[Any, list[dict[str, Any]]]:
        """Resets the chosen boards, or with None all, and their episodes' statistics."""
        options = options if chosen is None else {**options, "reset_mask": chosen}
        observations, info = self._wrapped.reset(seed=seeds, options=options or None)
        which = slice(None) if chosen is None else chosen
        self._returns[which], self._lengths[which], self._has_reset = 0, 0, True
        return observations, _rows(info, list(range(self.num_envs)))

    def _reset_board(
        self, index: int, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        chosen = np.arange(self.num_envs) == index
        observations, infos = self._reset(chosen, [seed] * self.num_envs, options or {})
        return _row_of(observations, index), infos[index]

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

    def set_boards(self, boards: Any) -> None:
        """Starts later games from other boards, as `LianLianKanEnv.set_boards` does."""
        self.batch.set_boards(boards)

    def set_board_weights(self, weights: Any) -> None:
        """Draws later games' boards by weight, as `LianLianKanEnv.set_board_weights` does."""
        self.batch.set_board_weights(weights)

    def _boards_at(self, indices: VecEnvIndices) -> list[int]:
        given = self._get_indices(int(indices) if isinstance(indices, np.integer) else indices)
        count = self.num_envs
        return [checks.integer("an index", each, -count, count - 1) % count for each in given]

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        boards = range(self.num_envs) if indices is None else self._boards_at(indices)
        if method_name in FOR_ALL_BOARDS:
            if len(set(boards)) != self.num_envs:
                raise ValueError(f"the boards of a batch share {method_name}; call it for all")
            getattr(self, method_name)(*args, **kwargs)
            return [None] * len(boards)
        if method_name == "reset":
            return [self._reset_board(index, *args, **kwargs) for index in boards]
        if method_name in _THROUGH_THE_WRAPPERS:
            ask = self.action_masks if method_name == "action_masks" else self._wrapped.render
            answers = ask(*args, **kwargs)
            return [None if answers is None else answers[index] for index in boards]
        return [method(*args, **kwargs) for method in self.get_attr(method_name, boards)]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        boards = self._boards_at(indices)
        if attr_name in (*_THROUGH_THE_WRAPPERS, *FOR_ALL_BOARDS):
            return [functools.partial(self._call_on, index, attr_name) for index in boards]
        if attr_name in ("observation_space", "action_space"):
            return [getattr(self, attr_name)] * len(boards)
        if attr_name != "render_mode":
            self._check_no_wrapper_has(attr_name)
        return [self.batch.attribute_of(index, attr_name) for index in boards]

    def _call_on(self, index: int, name: str, *args: Any, **kwargs: Any) -> Any:
        return self.env_method(name, *args, indices=index, **kwargs)[0]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        self._check_no_wrapper_has(attr_name)
        self.batch.set_attribute_of([(at, value) for at in self._boards_at(indices)], attr_name)

    def _check_no_wrapper_has(self, name: str) -> None:
        *layers, _ = layers_of(self._wrapped)
        for layer in layers:
            if hasattr(layer, name):
                raise AttributeError(
                    f"{name!r} belongs to the wrapper {_class_of(layer).__name__}, which serves "
                    "all the boards at once; use that wrapper itself"
                )

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        *layers, _ = layers_of(self._wrapped)
        # It behaves as these do. SB3 asks for a Monitor in order to use the episodes' statistics.
        classes = [Monitor, OrderEnforcing, PassiveEnvChecker, *map(_class_of, layers)]
        classes += [TimeLimit] if self.batch.time_limit else []
        found = any(issubclass(each, wrapper_class) for each in classes)
        return [found] * len(self._boards_at(indices))

    def get_images(self) -> Sequence[Array | None]:
        if self.render_mode != "rgb_array":
            warnings.warn(
                f"images need render_mode='rgb_array', not {self.render_mode!r}", stacklevel=2
            )
            return [None] * self.num_envs
        return list(self._wrapped.render())

    def close(self) -> None:
        self.batch.close()


def _class_of(layer: Any) -> type:
    return layer.wrapper_class if isinstance(layer, Shell) else type(layer)


def _row_of(observations: Any, index: int) -> Any:
    if isinstance(observations, dict):
        return {key: _row_of(each, index) for key, each in observations.items()}
    return observations[index]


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
