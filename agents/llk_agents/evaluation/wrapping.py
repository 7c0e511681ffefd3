"""What lies between a policy and its game: the user's wrappers, and our recorder beneath them."""

import contextlib
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import VectorWrapper

from llk_agents.evaluation.schedule import Start
from llk_env import Setup
from llk_env.core.types import Array
from llk_env.wrappers.base import Wrapper, is_ours, layers_of, wrapped

_MOST_RESETS = 100  # of one game; a wrapper that asks for more is waiting for another board


class Recorder(gym.Wrapper[Any, Any, Any, Any]):
    """Begins the game that the schedule says, and notes the actions that reach it, for replays.

    It lies beneath any wrappers, so whatever those pass to `reset` cannot change the game.
    """

    _start: Start | None = None  # without one, it passes a reset on as it is

    def begin(self, outer: Any, start: Start) -> Any:
        """Resets the outermost wrapper, and returns what that shows of the start."""
        self._start, self._resets = start, 0
        try:
            return outer.reset(seed=start.seed, options=start.options)
        finally:
            self._start = None

    def reset(self, **asked: Any) -> Any:
        self.actions: list[Array] = []
        if self._start is None:
            return self.env.reset(**asked)
        self._resets += 1
        if self._resets > _MOST_RESETS:
            raise ValueError(
                f"a wrapper keeps resetting {self._start}, which it must play as it is"
            )
        return self._start.begin(self.env)

    def step(self, action: Any) -> Any:
        result = self.env.step(action)
        self.actions.append(np.array(action))
        return result

    def check_has_begun(self, start: Start) -> None:
        """Refuses wrappers that went round the recorder, and left the game somewhere else."""
        game: Any = self.unwrapped
        found = game.get_state() if self._resets else None
        if found:
            start.begin(game)
            for action in self.actions:  # a wrapper may make moves of its own as it resets
                game.step(action)
        if not found or found != game.get_state():
            raise ValueError(
                f"a wrapper did not start the game on {start}. Its reset must call that of "
                "the environment beneath it, and must not set a position of its own"
            )


class BatchRecorder(VectorWrapper):
    """As `Recorder`, for a batch, which only our own wrappers cover."""

    starts: Sequence[Start] = ()  # those of the games that the next reset begins

    def reset(self, **_: Any) -> Any:
        self.actions: list[Array] = []
        seeds, indices, generators = zip(*self.starts, strict=True)
        options = None if indices[0] is None else {"board_index": indices}
        game: Any = self.env
        seen = game.reset(seed=list(seeds), options=options)
        if generators[0]:
            states = zip(game.get_state(), generators, strict=True)
            game.set_state([state | {"rng": rng} for state, rng in states])
        return seen

    def step(self, actions: Any) -> Any:
        result = self.env.step(actions)
        self.actions.append(np.array(actions))
        return result


def wrapper_layers(env: Any, inner: Any) -> list[Any]:
    """The wrappers of `env` over `inner`, the innermost first."""
    layers = list(layers_of(env))
    return layers[: len(layers) - len(list(layers_of(inner)))][::-1]


def wrapper_names(setup: Setup, wrappers: Sequence[Wrapper]) -> list[str]:
    """The wrappers' names, as a results folder stores them.

    Ours are named with their options, and others with their module.
    """
    bare = setup.make()
    with contextlib.closing(wrapped(bare, wrappers)) as env:
        return [_name_of(layer) for layer in wrapper_layers(env, bare)]


def _name_of(layer: Any) -> str:
    kind = type(layer)
    if not is_ours(kind):
        return f"{kind.__module__}.{kind.__qualname__}"
    options = ", ".join(f"{key}={each!r}" for key, each in layer.arguments.items())
    return f"{kind.__name__}({options})"


def are_all_ours(names: Sequence[str]) -> bool:
    """Whether a list from `wrapper_names` holds only our own wrappers."""
    return not any("." in name.partition("(")[0] for name in names)
