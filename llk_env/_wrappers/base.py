"""What the wrappers share."""

from collections.abc import Iterator
from typing import Any, cast

import gymnasium as gym
import numpy as np
from gymnasium.utils import RecordConstructorArgs
from gymnasium.vector import VectorEnv, VectorWrapper

from llk_env._core.types import Array, Info


class SingleWrapper(gym.Wrapper[Any, Any, Any, Any], RecordConstructorArgs):
    """Given a vector environment, its constructor returns a `vector_form` instead."""

    vector_form: type[VectorWrapper]

    def __new__(cls, env: Any = None, *values: Any, **options: Any) -> Any:
        if isinstance(env, VectorEnv):
            return cls.vector_form(env, *values, **options)
        return super().__new__(cls)

    def __init__(self, env: Any, **options: Any) -> None:
        RecordConstructorArgs.__init__(self, **options)
        gym.Wrapper.__init__(self, env)

    def action_masks(self) -> Array:
        """One `bool` for each action: whether it is legal."""
        masks: Array = self.env.get_wrapper_attr("action_masks")()
        return masks


class BatchWrapper(VectorWrapper):
    def action_masks(self) -> Array:
        """Whether each action is legal on each board."""
        return batch_masks(self.env)


def batch_masks(envs: Any) -> Array:
    """The masks of the outermost layer of a vector environment that has any."""
    while not hasattr(envs, "action_masks") and isinstance(envs, VectorWrapper):
        envs = envs.env
    if hasattr(envs, "action_masks"):
        return cast(Array, envs.action_masks())
    return np.stack(envs.call("action_masks"))


def final_infos(info: Info) -> Iterator[tuple[int, Info]]:
    """Each board that a same-step reset has ended, with its last info."""
    for index in np.flatnonzero(info.get("_final_obs", False)).tolist():
        columns = info["final_info"].items()
        yield index, {key: rows[index] for key, rows in columns if not isinstance(rows, dict)}
