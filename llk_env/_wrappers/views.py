"""Wrappers that pass every observation through a view."""

from typing import Any, Protocol

import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import batch_space

from llk_env._core.types import Array, Info
from llk_env._wrappers.base import BatchWrapper, SingleWrapper, final_infos


class View(Protocol):
    """Turns an observation, or a batch of them, into another."""

    space: Any  # of one

    def __call__(self, observation: Array, info: Info, /) -> Any: ...


def shows_selection(wrapper: str, space: Any) -> bool:
    """Whether observations are those of `TwoClick`. They must be boards, with it or without."""
    if (
        not isinstance(space, spaces.Box)
        or space.dtype != np.int8
        or len(space.shape) not in (2, 3)
    ):
        raise TypeError(f"{wrapper} needs boards as observations, got {space}")
    return len(space.shape) == 3


class SingleViewWrapper(SingleWrapper):
    def _look_through(self, view: View) -> None:
        self._view, self.observation_space = view, view.space

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, Info]:
        observation, info = self.env.reset(seed=seed, options=options)
        return self._view(observation, info), info

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, Info]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        return self._view(observation, info), reward, terminated, truncated, info


class BatchViewWrapper(BatchWrapper):
    def _look_through(self, view: View) -> None:
        self._view, self.single_observation_space = view, view.space
        self.observation_space = batch_space(view.space, self.num_envs)

    def _whole_info(self, info: Info) -> Info:
        """After a `reset_mask`, the info says nothing of the other boards. A view may need it."""
        return info

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Any, Info]:
        observations, info = self.env.reset(seed=seed, options=options)
        whole = info if info["_shuffles_left"].all() else self._whole_info(info)
        return self._view(observations, whole), info

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, Info]:
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        for index, final in final_infos(info):
            info["final_obs"][index] = self._view(info["final_obs"][index], final)
        return self._view(observations, info), rewards, terminated, truncated, info
