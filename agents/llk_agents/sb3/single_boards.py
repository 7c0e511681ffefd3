"""Lets each board of a batch answer as a single environment would, for `get_attr` and its like."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from gymnasium.error import ResetNeeded

from llk_env.tasks.arguments import OPTIONS
from llk_env.wrappers.base import Shell, layers_of


class SingleBoards:
    """One single environment, under the same wrappers of ours, stands for each board in turn.

    It takes the board's state before a call, and gives the state back if the call has changed it.
    """

    def __init__(self, envs: Any, on_step: Callable[[int, float | None], None]) -> None:
        *layers, self._batch = layers_of(envs)
        self._on_step = on_step
        self._foreign = [layer for layer in layers if not isinstance(layer, Shell)]
        self._own: list[dict[str, Any]] = [{} for _ in range(envs.num_envs)]
        self._single = self._batch.make_single()
        for layer in reversed(layers):
            if isinstance(layer, Shell):
                self._single = layer.wrapper_class(self._single, **layer.arguments)

    def is_wrapped(self, wrapper_class: type) -> bool:
        *layers, _ = layers_of(self._single)
        return any(isinstance(layer, wrapper_class) for layer in (*self._foreign, *layers))

    def attribute(self, index: int, name: str) -> Any:
        if name in self._own[index]:
            return self._own[index][name]
        if not self._single.has_wrapper_attr(name):
            for layer in self._foreign:
                if hasattr(layer, name):
                    return getattr(layer, name)
            return self._batch.get_attr(name)[index]
        self._show(index)
        value = self._single.get_wrapper_attr(name)
        return functools.partial(self._call, index, name) if inspect.ismethod(value) else value

    def set_attribute(self, indices: list[int], name: str, value: Any) -> None:
        owners = [layer for layer in self._foreign if name in vars(layer)]
        if not (owners or name in OPTIONS or self._single.has_wrapper_attr(name)):
            for index in indices:
                self._own[index][name] = value
        elif len(set(indices)) != len(self._own):
            raise ValueError(f"the boards of a batch share their {name}; set it for all")
        elif owners:
            setattr(owners[0], name, value)
        elif name == "render_mode":
            self._batch.set_attr(name, value)
        else:
            raise AttributeError(f"{name} is fixed when the environment is made; make a new one")

    def _show(self, index: int) -> Any:
        """Gives the single environment a board's state, and returns that state if there is one."""
        try:
            state = self._batch.state_of(index)
        except ResetNeeded:
            return None
        self._single.reset(seed=0)
        self._single.unwrapped.set_state(state)
        return state

    def _call(self, index: int, name: str, *args: Any, **kwargs: Any) -> Any:
        before = self._show(index)
        if before is None:
            raise ResetNeeded(f"call the VecEnv's reset() before env_method({name!r})")
        result = self._single.get_wrapper_attr(name)(*args, **kwargs)
        if (state := self._single.unwrapped.get_state()) != before:
            self._batch.set_state(
                [state if each == index else None for each in range(len(self._own))]
            )
        if name in ("reset", "step"):
            self._on_step(index, result[1] if name == "step" else None)
        return result
