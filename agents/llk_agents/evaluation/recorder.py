"""Notes the actions that reach the game beneath any wrappers, so that it can be replayed."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import VectorWrapper


class _Recording:
    env: Any

    def __init__(self, env: Any) -> None:
        super().__init__(env)  # type: ignore[call-arg]
        self.actions: list[Any] = []

    def reset(self, **options: Any) -> Any:
        self.actions.clear()
        return self.env.reset(**options)

    def step(self, action: Any) -> Any:
        result = self.env.step(action)
        self.actions.append(np.array(action))
        return result


class Recorder(_Recording, gym.Wrapper[Any, Any, Any, Any]):
    pass


class BatchRecorder(_Recording, VectorWrapper):
    pass
