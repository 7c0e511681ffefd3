"""The mask inside the observation, as RLlib, Tianshou and TorchRL want it."""

from typing import Any

import numpy as np
from gymnasium import spaces

from llk_env.core import checks
from llk_env.core.actions import dense_masks
from llk_env.core.types import MAX_CELLS, MAX_COUNT, Array, Info
from llk_env.wrappers.base import SingleWrapper, View, spaces_of

_DICT_KEYS = ("rllib", "tianshou")


class DictView(View):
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
            mask = dense_masks(info["legal_actions"], self._action_count, dtype)
        seen = self._named(mask, observation, np.array(info["shuffles_left"], np.int32)[..., None])
        if "hidden_counts" in self.space.keys():  # noqa: SIM118 (`in` asks a space for a sample)
            seen["hidden_counts"] = info["hidden_counts"].copy()
        return seen


class DictObservation(SingleWrapper):
    """A `Dict` of "observations", "action_mask" and "shuffles_left" (shape (1,)).

    With `keys="tianshou"`, the first two are "obs" and a `bool` "mask". With hidden tiles, it also
    has "hidden_counts".
    """

    __module__ = "llk_env.wrappers"  # the path that pickles and specs store
    view_class = DictView

    def __init__(self, env: Any, keys: str = "rllib") -> None:
        super().__init__(env, keys=keys)
