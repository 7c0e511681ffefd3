"""Wrappers that change what the agent sees."""

from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import VectorEnv
from gymnasium.vector.utils import batch_space

from llk_env._checks import EMPTY, MAX_COUNT, WALL, Array
from llk_env._wrappers.base import BatchWrapper, Info, SingleWrapper


class _PlaneView:
    def __init__(self, boards: Any, _actions: Any) -> None:
        if not isinstance(boards, spaces.Box) or len(boards.shape) not in (2, 3):
            raise TypeError(f"Planes needs boards as observations, got {boards}")
        self._with_selection = len(boards.shape) == 3
        self._kinds = np.arange(1, int(boards.high.max()) + 1, dtype=np.int8)[:, None, None]
        count = 2 + len(self._kinds) + self._with_selection
        self.space = spaces.Box(0, 1, (count, *boards.shape[-2:]), np.float32)

    def __call__(self, observation: Array, _info: Info) -> Array:
        layers = observation if self._with_selection else observation[..., None, :, :]
        board, selection = layers[..., :1, :, :], layers[..., 1:, :, :]
        planes = [board > EMPTY, board == WALL, board == self._kinds, selection]
        return np.concatenate(planes, axis=-3, dtype=np.float32)


class _DictView:
    def __init__(self, boards: Any, actions: Any) -> None:
        self._action_count = int(actions.n)
        self.space = spaces.Dict(
            {
                "action_mask": spaces.MultiBinary(self._action_count),
                "observations": boards,
                "shuffles_left": spaces.Box(0, MAX_COUNT, (1,), np.int32),
            }
        )

    def __call__(self, observation: Array, info: Info) -> dict[str, Array]:
        if "action_mask" in info:
            mask = info["action_mask"].copy()
        else:
            legal = info["legal_actions"]
            mask = np.zeros((*legal.shape[:-1], self._action_count), np.int8)
            mask[(*np.nonzero(legal >= 0)[:-1], legal[legal >= 0])] = 1
        shuffles = np.array(info["shuffles_left"], np.int32)[..., None]
        return {"action_mask": mask, "observations": observation, "shuffles_left": shuffles}


class _SingleView(SingleWrapper):
    view_type: type[_PlaneView | _DictView]

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        self._view = self.view_type(env.observation_space, env.action_space)
        self.observation_space = self._view.space

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, Info]:
        observation, info = self.env.reset(seed=seed, options=options)
        return self._view(observation, info), info

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, Info]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        return self._view(observation, info), reward, terminated, truncated, info


class _BatchView(BatchWrapper):
    view_type: type[_PlaneView | _DictView]

    def __init__(self, env: VectorEnv[Any, Any, Any]) -> None:
        super().__init__(env)
        self._view = self.view_type(env.single_observation_space, env.single_action_space)
        self.single_observation_space = self._view.space
        self.observation_space = batch_space(self._view.space, env.num_envs)
        self._latest: Info = {}

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Any, Info]:
        observations, info = self.env.reset(seed=seed, options=options)
        whole, present = dict(info), info["_shuffles_left"]
        if not present.all():  # after a reset_mask, the info says nothing of the other boards
            for key in {"action_mask", "legal_actions", "shuffles_left"} & set(info):
                whole[key] = info[key].copy()
                kept = self._latest[key][~present]
                if key == "legal_actions":  # which an own position may have widened
                    extra = ((0, 0), (0, info[key].shape[1] - kept.shape[1]))
                    kept = np.pad(kept, extra, constant_values=-1)
                whole[key][~present] = kept
        self._latest = whole
        return self._view(observations, whole), info

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, Info]:
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        self._latest = info
        for index in np.flatnonzero(info.get("_final_obs", False)):
            final = {key: values[index] for key, values in info["final_info"].items()}
            info["final_obs"][index] = self._view(info["final_obs"][index], final)
        return self._view(observations, info), rewards, terminated, truncated, info


class VectorPlanes(_BatchView):
    """`Planes` for a vector environment."""

    view_type = _PlaneView


class VectorDictObservation(_BatchView):
    """`DictObservation` for a vector environment."""

    view_type = _DictView


class Planes(_SingleView):
    """The board as `float32` planes of 0 and 1, shape (planes, rows, cols).

    The planes are: any tile, a wall, each kind in turn and, over `TwoClick`, the chosen cell.
    """

    view_type, vector_form = _PlaneView, VectorPlanes


class DictObservation(_SingleView):
    """A `Dict` of "observations", "action_mask" and "shuffles_left" (shape (1,))."""

    view_type, vector_form = _DictView, VectorDictObservation
