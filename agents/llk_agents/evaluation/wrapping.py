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


class _Recording:
    """Notes the actions that reach the game beneath any wrappers, so that it can be replayed."""

    env: Any
    actions: list[Array]
    starts: Sequence[Start] = ()  # the starts of the games that the next reset begins

    def reset(self, **options: Any) -> Any:
        self.actions = []
        seen = self.env.reset(**options)
        if self.starts and self.starts[0].rng:
            self._restore_generators(self.env.unwrapped)
        return seen

    def _restore_generators(self, game: Any) -> None:
        raise NotImplementedError

    def step(self, action: Any) -> Any:
        result = self.env.step(action)
        self.actions.append(np.array(action))
        return result


class Recorder(_Recording, gym.Wrapper[Any, Any, Any, Any]):
    def _restore_generators(self, game: Any) -> None:
        game.set_state(game.get_state() | {"rng": self.starts[0].rng})


class BatchRecorder(_Recording, VectorWrapper):
    def _restore_generators(self, game: Any) -> None:
        states = zip(game.get_state(), self.starts, strict=True)
        game.set_state([state | {"rng": start.rng} for state, start in states])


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


def check_start(
    recorder: Recorder, setup: Setup, wrappers: Sequence[Wrapper], start: Start
) -> None:
    """Refuses wrappers whose `reset` has begun another game than the one that was asked for."""
    if _has_begun(recorder, start):
        return
    # The culprit is the first wrapper with which it goes wrong.
    for count in range(1, len(wrappers) + 1):
        recorder = Recorder(setup.make())
        recorder.starts = [start]
        env = wrapped(recorder, wrappers[:count])
        env.reset(seed=start.seed, options=start.options)
        if not _has_begun(recorder, start):
            break
    raise ValueError(
        f"the wrapper {_name_of(env)} did not start the game on {start}. Its reset must pass "
        "seed and options on, and must not choose a board of its own"
    )


def _has_begun(recorder: Recorder, start: Start) -> bool:
    """Whether the game is in the position that its start and its recorded actions lead to.

    The check leaves the game as it found it.
    """
    game: Any = recorder.unwrapped
    if not hasattr(recorder, "actions"):
        return False
    found = game.get_state()
    game.reset(seed=start.seed, options=start.options)
    if start.rng:
        game.set_state(game.get_state() | {"rng": start.rng})
    for action in recorder.actions:  # a wrapper may make moves of its own as it resets
        game.step(action)
    expected = game.get_state()
    game.set_state(found)
    keys = ("board", "shuffles_left", "rng") if game.task.shuffles else ("board",)
    return all(found[key] == expected[key] for key in keys)
