"""Wrappers that change what the agent sees. Pickles name the two views, so their names stay."""

from typing import Any

import numpy as np
from gymnasium import spaces

from llk_env._core import checks
from llk_env._core.types import EMPTY, MAX_COUNT, WALL, Array, Info
from llk_env._wrappers.views import shows_selection

_DICT_KEYS = ("rllib", "tianshou")


class _PlaneView:
    def __init__(self, boards: Any) -> None:
        self._with_selection = shows_selection("Planes", boards)
        self._kinds = np.arange(1, int(boards.high.max()) + 1, dtype=np.int8)[:, None, None]
        count = 2 + len(self._kinds) + self._with_selection
        self.space = spaces.Box(0, 1, (count, *boards.shape[-2:]), np.float32)

    def __call__(self, observation: Array, _info: Info) -> Array:
        layers = observation if self._with_selection else observation[..., None, :, :]
        board, selection = layers[..., :1, :, :], layers[..., 1:, :, :]
        planes = [board > EMPTY, board == WALL, board == self._kinds, selection]
        return np.concatenate(planes, axis=-3, dtype=np.float32)


class _DictView:
    _for_tianshou = False

    def __init__(self, boards: Any, actions: Any, keys: str) -> None:
        self._action_count = count = int(actions.n)
        self._for_tianshou = checks.choice("keys", keys, _DICT_KEYS) == "tianshou"
        mask = spaces.Box(0, 1, (count,), bool) if self._for_tianshou else spaces.MultiBinary(count)  # type: ignore[arg-type]
        self.space = spaces.Dict(
            self._named(mask, boards, spaces.Box(0, MAX_COUNT, (1,), np.int32))
        )

    def _named(self, mask: Any, board: Any, shuffles: Any) -> dict[str, Any]:
        names = ("mask", "obs") if self._for_tianshou else ("action_mask", "observations")
        return {names[0]: mask, names[1]: board, "shuffles_left": shuffles}

    def __call__(self, observation: Array, info: Info) -> dict[str, Array]:
        dtype = bool if self._for_tianshou else np.int8
        if "action_mask" in info:
            mask = info["action_mask"].astype(dtype)
        else:
            legal = info["legal_actions"]
            mask = np.zeros((*legal.shape[:-1], self._action_count), dtype)
            mask[(*np.nonzero(legal >= 0)[:-1], legal[legal >= 0])] = 1
        return self._named(mask, observation, np.array(info["shuffles_left"], np.int32)[..., None])
