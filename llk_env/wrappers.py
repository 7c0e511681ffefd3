"""Other views of the game.

Each wrapper takes a single environment or a vector one; given the latter, it returns its `Vector`
form. To combine them, apply `TwoClick`, then `Planes` or `Pixels`, then `DictObservation`.
"""

from typing import Any, cast

from gymnasium.vector import VectorEnv

from llk_env._core.types import Info
from llk_env._wrappers.observations import _DictView, _PlaneView
from llk_env._wrappers.two_click import BatchClicking, SingleClicking
from llk_env._wrappers.views import BatchViewWrapper, SingleViewWrapper

__all__ = [
    "DictObservation",
    "Planes",
    "TwoClick",
    "VectorDictObservation",
    "VectorPlanes",
    "VectorTwoClick",
]


class VectorTwoClick(BatchClicking):
    """`TwoClick` for the native vector environment."""


class TwoClick(SingleClicking):
    """An action is a cell number, `row * cols + col`: first a tile, then its partner.

    The observation has shape (2, rows, cols): the board, and a 1 on the chosen cell. The mask
    offers the tiles that have a legal pair, and then the chosen tile's partners. A first click
    pays 0. A click outside the mask counts as an illegal pair, and clears the choice.

    Wrappers beneath it see a step for every click, with action 0 if the click completes no pair.
    """

    vector_form = VectorTwoClick


class VectorPlanes(BatchViewWrapper):
    """`Planes` for a vector environment."""

    view_type = _PlaneView

    def __init__(self, env: VectorEnv[Any, Any, Any]) -> None:
        super().__init__(env)
        self._look_through(self.view_type(env.single_observation_space))


class Planes(SingleViewWrapper):
    """The board as `float32` planes of 0 and 1, shape (planes, rows, cols).

    The planes are: any tile, a wall, each kind in turn and, over `TwoClick`, the chosen cell.
    """

    view_type, vector_form = _PlaneView, VectorPlanes

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        self._look_through(self.view_type(env.observation_space))


class VectorDictObservation(BatchViewWrapper):
    """`DictObservation` for a vector environment."""

    view_type = _DictView

    def __init__(self, env: VectorEnv[Any, Any, Any], keys: str = "rllib") -> None:
        super().__init__(env)
        self._look_through(
            self.view_type(env.single_observation_space, env.single_action_space, keys)
        )

    def _whole_info(self, info: Info) -> Info:
        states = cast(Any, self.unwrapped).call("get_state")
        shuffles = [state["shuffles_left"] for state in states]
        return {"action_mask": self.action_masks(), "shuffles_left": shuffles}


class DictObservation(SingleViewWrapper):
    """A `Dict` of "observations", "action_mask" and "shuffles_left" (shape (1,)).

    With `keys="tianshou"`, the first two are "obs" and a `bool` "mask".
    """

    view_type, vector_form = _DictView, VectorDictObservation

    def __init__(self, env: Any, keys: str = "rllib") -> None:
        super().__init__(env, keys=keys)
        self._look_through(self.view_type(env.observation_space, env.action_space, keys))
