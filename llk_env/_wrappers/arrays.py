"""Observations for networks: planes, and a dict with the mask."""

from typing import Any

import numpy as np
from gymnasium import spaces

from llk_env._core import checks
from llk_env._core.types import EMPTY, MAX_COUNT, WALL, Array, Info
from llk_env._wrappers.base import View, shows_selection, spaces_of
from llk_env.unpickling import pickled_as

_DICT_KEYS = ("rllib", "tianshou")


@pickled_as("llk_env.unpickling")
class PlaneView(View):
    def __init__(self, env: Any) -> None:
        self._with_selection, boards = shows_selection("Planes", env), spaces_of(env)[0]
        self._kinds = np.arange(1, int(boards.high.max()) + 1, dtype=np.int8)[:, None, None]
        count = 2 + len(self._kinds) + self._with_selection
        self.space = spaces.Box(0, 1, (count, *boards.shape[-2:]), np.float32)

    def observation(self, observation: Array, info: Info) -> Array:
        layers = observation if self._with_selection else observation[..., None, :, :]
        board, selection = layers[..., :1, :, :], layers[..., 1:, :, :]
        planes = [board > EMPTY, board == WALL, board == self._kinds, selection]
        return np.concatenate(planes, axis=-3, dtype=np.float32)


@pickled_as("llk_env.unpickling")
class DictView(View):
    _for_tianshou = False

    def __init__(self, env: Any, keys: str) -> None:
        boards, actions = spaces_of(env)
        self._action_count = count = int(actions.n)
        self._for_tianshou = checks.choice("keys", keys, _DICT_KEYS) == "tianshou"
        mask = spaces.Box(0, 1, (count,), bool) if self._for_tianshou else spaces.MultiBinary(count)  # type: ignore[arg-type]
        self.space = spaces.Dict(
            self._named(mask, boards, spaces.Box(0, MAX_COUNT, (1,), np.int32))
        )

    def _named(self, mask: Any, board: Any, shuffles: Any) -> dict[str, Any]:
        names = ("mask", "obs") if self._for_tianshou else ("action_mask", "observations")
        return {names[0]: mask, names[1]: board, "shuffles_left": shuffles}

    def observation(self, observation: Array, info: Info) -> dict[str, Array]:
        dtype = bool if self._for_tianshou else np.int8
        if "action_mask" in info:
            mask = info["action_mask"].astype(dtype)
        else:
            legal = info["legal_actions"]
            mask = np.zeros((*legal.shape[:-1], self._action_count), dtype)
            mask[(*np.nonzero(legal >= 0)[:-1], legal[legal >= 0])] = 1
        return self._named(mask, observation, np.array(info["shuffles_left"], np.int32)[..., None])
