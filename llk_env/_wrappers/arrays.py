"""Observations for networks: planes, and a dict with the mask."""

from typing import Any

import numpy as np
from gymnasium import spaces

from llk_env._core import checks
from llk_env._core.types import EMPTY, HIDDEN, MAX_CELLS, MAX_COUNT, WALL, Array, Info
from llk_env._wrappers.base import View, hides_tiles, shows_selection, spaces_of
from llk_env.unpickling import pickled_as

_DICT_KEYS = ("rllib", "tianshou")


@pickled_as("llk_env.unpickling")
class PlaneView(View):
    _with_hidden = False

    def __init__(self, env: Any) -> None:
        self._with_selection, boards = shows_selection("Planes", env), spaces_of(env)[0]
        self._kinds = np.arange(1, int(boards.high.max()) + 1, dtype=np.int8)[:, None, None]
        self._with_hidden = hides_tiles(boards)
        count = 2 + len(self._kinds) + self._with_selection + self._with_hidden
        self.space = spaces.Box(0, 1, (count, *boards.shape[-2:]), np.float32)

    def observation(self, observation: Array, info: Info) -> Array:
        layers = observation if self._with_selection else observation[..., None, :, :]
        board, selection = layers[..., :1, :, :], layers[..., 1:, :, :]
        planes = [board > EMPTY, board == WALL, board == self._kinds, selection]
        if self._with_hidden:
            planes.append(board == HIDDEN)
            planes[0] = planes[0] | planes[-1]
        return np.concatenate(planes, axis=-3, dtype=np.float32)


@pickled_as("llk_env.unpickling")
class DictView(View):
    _for_tianshou = False

    def __init__(self, env: Any, keys: str) -> None:
        boards, actions = spaces_of(env)
        self._action_count = count = int(actions.n)
        self._for_tianshou = checks.choice("keys", keys, _DICT_KEYS) == "tianshou"
        mask = spaces.Box(0, 1, (count,), bool) if self._for_tianshou else spaces.MultiBinary(count)  # type: ignore[arg-type]
        parts = self._named(mask, boards, spaces.Box(0, MAX_COUNT, (1,), np.int32))
        game = env.unwrapped
        task = game.task if hasattr(game, "task") else game.get_attr("task")[0]
        if task.hidden:
            parts["hidden_counts"] = spaces.Box(0, MAX_CELLS, (task.kinds + 1,), np.int16)
        self.space = spaces.Dict(parts)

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
        seen = self._named(mask, observation, np.array(info["shuffles_left"], np.int32)[..., None])
        if "hidden_counts" in self.space.keys():  # noqa: SIM118 (`in` asks a space for a sample)
            seen["hidden_counts"] = info["hidden_counts"].copy()
        return seen
