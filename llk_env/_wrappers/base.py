"""What the wrappers share."""

from typing import Any

import gymnasium as gym
from gymnasium.utils import RecordConstructorArgs
from gymnasium.vector import VectorEnv, VectorWrapper

from llk_env._checks import Array

Info = dict[str, Any]


class SingleWrapper(gym.Wrapper[Any, Any, Any, Any], RecordConstructorArgs):
    """Given a vector environment, its constructor returns a `vector_form` instead."""

    vector_form: type[VectorWrapper]

    def __new__(cls, env: Any = None) -> Any:
        return cls.vector_form(env) if isinstance(env, VectorEnv) else super().__new__(cls)

    def __init__(self, env: Any) -> None:
        RecordConstructorArgs.__init__(self)
        gym.Wrapper.__init__(self, env)

    def action_masks(self) -> Array:
        masks: Array = self.env.get_wrapper_attr("action_masks")()
        return masks


class BatchWrapper(VectorWrapper):
    def action_masks(self) -> Array:
        env: Any = self.env
        while not hasattr(env, "action_masks") and isinstance(env, VectorWrapper):
            env = env.env
        masks: Array = env.action_masks()
        return masks
