"""`call`, `get_attr` and `set_attr`, by which a native batch passes for a list of environments.

For one board it answers only what a single environment would answer alike, and refuses the rest.
"""

import functools
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from llk_env.engine.states import State, save_states
from llk_env.envs.base import FIXED, BaseEnv
from llk_env.envs.single import LianLianKanEnv
from llk_env.tasks.arguments import checked_arguments

FOR_ALL_BOARDS = ("set_boards", "set_board_weights")  # the boards of a batch share what these set
_ANSWERED_AT_ONCE = ("action_masks", "render")
_OF_ONE_BOARD = ("legal_actions", "hint", "get_state")
_SHARED = ("task", "rules", "board_count", "has_walls", "faces", "render_mode")
_SHARED_METHODS = ("encode", "decode", "training_record")


class PerBoardAccess(BaseEnv):
    """The part of a batch that answers for each of its boards."""

    num_envs: int
    _own_attributes: dict[str, dict[int, Any]]  # by name, and then by board

    def _set_up(self, arguments: Mapping[str, Any], count: int) -> None:
        super()._set_up(arguments, count)
        vars(self).setdefault("_own_attributes", {})

    def attribute_of(self, index: int, name: str) -> Any:
        """What a single environment in the place of one board would have under a name."""
        if index in self._own_attributes.get(name, ()):
            return self._own_attributes[name][index]
        if name in (*_SHARED, *_SHARED_METHODS, *self._engine.identity):
            return getattr(self, name)
        if name in ("observation_space", "action_space"):
            return getattr(self, f"single_{name}")
        if name in _OF_ONE_BOARD:
            return functools.partial(self._started_with, getattr(self, f"_{name}_of"), index)
        raise AttributeError(
            f"a native batch has no {name!r} for one board. Use the batch's own methods, such as "
            "set_state, or make single environments"
        )

    def _started_with(self, method: Callable[[int], Any], index: int) -> Any:
        self._require_start("asking about a board")
        return method(index)

    def _get_state_of(self, index: int) -> State:
        return save_states(self._engine, slice(index, index + 1))[0]

    def set_attribute_of(self, values: Iterable[tuple[int, Any]], name: str) -> None:
        """Gives some boards an attribute of the user's own. `values` are (board, value) pairs."""
        if hasattr(LianLianKanEnv, name) or hasattr(self, name):
            raise AttributeError(FIXED.format(name))
        self._own_attributes.setdefault(name, {}).update(values)

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Calls a method of `LianLianKanEnv`, or reads an attribute, for each board.

        Methods that change one board have batched forms instead: `reset`, `step` and `set_state`.
        """
        if name in (*FOR_ALL_BOARDS, *_ANSWERED_AT_ONCE, "get_state"):
            results = getattr(self, name)(*args, **kwargs)
            return tuple([None] * self.num_envs if results is None else results)
        values = (self.attribute_of(index, name) for index in range(self.num_envs))
        return tuple(each(*args, **kwargs) if callable(each) else each for each in values)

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
        if name != "render_mode":
            self.set_attribute_of(enumerate(values), name)
        elif len(set(values)) > 1:
            raise ValueError("the boards of a batch share their render_mode")
        else:
            self.render_mode = checked_arguments({name: values[0]}).get(name)
