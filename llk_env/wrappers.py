"""Other views of the game.

Each wrapper takes a single environment or a vector one; given the latter, it returns its `Vector`
form. To combine them, apply `TwoClick`, then `Planes` or `Pixels`, then `DictObservation`.
`Text` goes on the bare environment, or over `Pixels`.
"""

import os
from typing import Any, cast

from gymnasium.vector import VectorEnv

from llk_env._core.types import Info
from llk_env._wrappers.narrator import Score
from llk_env._wrappers.observations import _DictView, _PlaneView
from llk_env._wrappers.pixels import PixelView
from llk_env._wrappers.text import BatchTextWrapper, SingleTextWrapper
from llk_env._wrappers.two_click import BatchClickWrapper, SingleClickWrapper
from llk_env._wrappers.views import BatchViewWrapper, SingleViewWrapper

__all__ = [
    "DictObservation",
    "Pixels",
    "Planes",
    "Score",
    "Text",
    "TwoClick",
    "VectorDictObservation",
    "VectorPixels",
    "VectorPlanes",
    "VectorText",
    "VectorTwoClick",
]


class VectorTwoClick(BatchClickWrapper):
    """`TwoClick` for the native vector environment."""


class TwoClick(SingleClickWrapper):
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


class VectorPixels(BatchViewWrapper):
    """`Pixels` for a vector environment."""

    def __init__(
        self,
        env: VectorEnv[Any, Any, Any],
        cell: int = 8,
        labels: bool = False,
        pictures: str | os.PathLike[str] | None = None,
    ) -> None:
        super().__init__(env)
        self._look_through(PixelView(env, env.single_observation_space, cell, labels, pictures))


class Pixels(SingleViewWrapper):
    """The board as a picture: `uint8`, shape (rows * cell, cols * cell, 3).

    It depends only on the board and, over `TwoClick`, on the chosen cell. It needs the `render`
    extra.

    Args:
        env: A single or a vector environment.
        cell: A tile's side in pixels, from 4 to 256. Below 16, kinds are told apart by colours.
        labels: Add a margin, one cell wide, with row and column numbers.
        pictures: A folder of your own tiles; by default the environment's.
    """

    vector_form = VectorPixels

    def __init__(
        self,
        env: Any,
        cell: int = 8,
        labels: bool = False,
        pictures: str | os.PathLike[str] | None = None,
    ) -> None:
        folder = os.fspath(pictures) if isinstance(pictures, os.PathLike) else pictures
        super().__init__(env, cell=cell, labels=labels, pictures=folder)
        self._look_through(PixelView(env, env.observation_space, cell, labels, folder))


class VectorText(BatchTextWrapper):
    """`Text` for the native vector environment. It gives a tuple of texts, and takes a list."""


class Text(SingleTextWrapper):
    """For language models: the observation is the board as text, and an action is a reply.

    The move is the last two (row, col) cells in the reply's last `<answer>`, or in the whole reply
    if it has none. `info["reason"]` is "" for a legal move, or else "unreadable", "off_board",
    "same_cell", "empty", "different" or "blocked", and the next text says it in words.

    Over `Pixels`, the observation is a dict of "image" and "text". With `list_legal=True` the
    text also lists the legal pairs.
    """

    vector_form = VectorText
