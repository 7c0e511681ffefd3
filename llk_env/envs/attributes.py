"""`call`, `get_attr` and `set_attr`, by which a native batch passes for a list of environments."""

from collections.abc import Mapping
from typing import Any

import gymnasium as gym

from llk_env.engine.states import State, save_states
from llk_env.envs.base import BaseEnv
from llk_env.tasks.arguments import OPTIONS, checked_arguments


class PerBoardAccess(BaseEnv):
    num_envs: int
    _own_attributes: dict[str, list[Any]]

    def _set_up(self, arguments: Mapping[str, Any], count: int) -> None:
        super()._set_up(arguments, count)
        vars(self).setdefault("_own_attributes", {})

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Calls a method of `LianLianKanEnv`, or reads an attribute, for each board.

        Methods that change one board have batched forms instead: `reset`, `step` and `set_state`.
        """
        boards = range(self.num_envs)
        if name in ("action_masks", "get_state", "render"):
            results = getattr(self, name)(*args, **kwargs)
            return tuple([None] * self.num_envs if results is None else results)
        if name in ("legal_actions", "hint"):
            self._require_start(name)
            return tuple(map(getattr(self, f"_{name}_of"), boards))
        if name in ("reset", "step", "set_state", "shuffle", "close"):
            raise AttributeError(f"{name!r} cannot be called on single boards of a native batch")
        if name in self._own_attributes:
            values = self._own_attributes[name]
        elif name in self._engine.identity:
            values = [self._engine.identity[name]] * self.num_envs
        else:
            single = name in ("observation_space", "action_space")
            values = [getattr(self, f"single_{name}" if single else name)] * self.num_envs
        return tuple(each(*args, **kwargs) if callable(each) else each for each in values)

    def make_single(self) -> gym.Env[Any, Any]:
        """A new single environment with the arguments of this batch."""
        arguments: dict[str, Any] = self._arguments | {"render_mode": self.render_mode}
        return gym.make(arguments.pop("preset"), max_episode_steps=self._max_steps, **arguments)

    def state_of(self, index: int) -> State:
        """The state of one board, as `LianLianKanEnv.get_state` gives it."""
        self._require_start("state_of")
        return save_states(self._engine, slice(index, index + 1))[0]

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """An attribute of each board."""
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """Sets an attribute of your own: one value for all boards, or a list of one for each.

        The game's own attributes are fixed when it is made, except for `render_mode`.
        """
        if not isinstance(values, list | tuple):
            values = [values] * self.num_envs
        if len(values) != self.num_envs:
            raise ValueError(f"values must be one value or {self.num_envs}, got {len(values)}")
        if name == "render_mode":
            if len(set(values)) > 1:
                raise ValueError("the boards of a batch share their render_mode")
            self.render_mode = checked_arguments({name: values[0]}).get(name)
        elif name in OPTIONS or hasattr(type(self), name) or name in vars(self):
            raise AttributeError(f"{name} is fixed when the environment is made; make a new one")
        else:
            self._own_attributes[name] = list(values)
