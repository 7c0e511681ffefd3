"""Other views of the game.

Each wrapper takes a single environment or a vector one; given the latter, it returns its `Vector`
form. To combine them, apply `TwoClick`, then `Planes` or `Pixels`, then `DictObservation`.
`Text` goes on the bare environment, or over `Pixels`.
"""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv

from llk_env._core.types import Array
from llk_env._wrappers.arrays import DictView, PlaneView
from llk_env._wrappers.base import BatchWrapper, Shell, SingleWrapper
from llk_env._wrappers.clicks import ClickView
from llk_env._wrappers.pixels import PixelView
from llk_env._wrappers.text import Score, TextView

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


class _Clicking(Shell):
    def action_masks(self) -> Array:
        """Whether each cell may be clicked."""
        return self._view.masks(self.beneath()[1], self.env.unwrapped.selection()).view(np.bool_)


class VectorTwoClick(_Clicking, BatchWrapper):
    """`TwoClick` for the native vector environment."""

    def __init__(self, env: VectorEnv[Any, Any, Any]) -> None:
        super().__init__(env, ClickView(env))


class TwoClick(_Clicking, SingleWrapper):
    """An action is a cell number, `row * cols + col`: first a tile, then its partner.

    The observation has shape (2, rows, cols): the board, and a 1 on the chosen cell. The mask
    offers the tiles that have a legal pair, and then the chosen tile's partners. A first click
    pays 0. A click outside the mask counts as an illegal pair, and clears the choice.

    Wrappers beneath it see a step for every click: `NO_OP_ACTION` for a first one, and
    `ILLEGAL_ACTION` for one that names no pair.
    """

    vector_form = VectorTwoClick

    def __init__(self, env: Any) -> None:
        super().__init__(env, ClickView(env))


class VectorPlanes(BatchWrapper):
    """`Planes` for a vector environment."""

    view_type = PlaneView

    def __init__(self, env: VectorEnv[Any, Any, Any]) -> None:
        super().__init__(env, self.view_type(env))


class Planes(SingleWrapper):
    """The board as `float32` planes of 0 and 1, shape (planes, rows, cols).

    The planes are: any tile, a wall, each kind in turn and, over `TwoClick`, the chosen cell.
    With hidden tiles, a last plane marks those that lie face down.
    """

    view_type, vector_form = PlaneView, VectorPlanes

    def __init__(self, env: Any) -> None:
        super().__init__(env, self.view_type(env))


class VectorDictObservation(BatchWrapper):
    """`DictObservation` for a vector environment."""

    view_type = DictView

    def __init__(self, env: VectorEnv[Any, Any, Any], keys: str = "rllib") -> None:
        super().__init__(env, self.view_type(env, keys))


class DictObservation(SingleWrapper):
    """A `Dict` of "observations", "action_mask" and "shuffles_left" (shape (1,)).

    With `keys="tianshou"`, the first two are "obs" and a `bool` "mask". With hidden tiles, it also
    has "hidden_counts".
    """

    view_type, vector_form = DictView, VectorDictObservation

    def __init__(self, env: Any, keys: str = "rllib") -> None:
        super().__init__(env, self.view_type(env, keys), keys=keys)


class VectorPixels(BatchWrapper):
    """`Pixels` for a vector environment."""

    def __init__(
        self,
        env: VectorEnv[Any, Any, Any],
        cell: int = 8,
        labels: bool = False,
        pictures: str | os.PathLike[str] | None = None,
    ) -> None:
        super().__init__(env, PixelView(env, cell, labels, pictures))


class Pixels(SingleWrapper):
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
        super().__init__(
            env, PixelView(env, cell, labels, folder), cell=cell, labels=labels, pictures=folder
        )


class _Narrating(Shell):
    @property
    def instructions(self) -> str:
        """This task's rules and the form of an answer, for a prompt."""
        return self._view.instructions(self)


class VectorText(_Narrating, BatchWrapper):
    """`Text` for the native vector environment. It gives a tuple of texts, and takes a list."""

    def __init__(
        self,
        env: VectorEnv[Any, Any, Any],
        list_legal: bool = False,
        *,
        strict: bool = False,
        thinking: bool = False,
    ) -> None:
        super().__init__(env, TextView(env, list_legal, strict, thinking))

    def score(self, replies: Sequence[str], index: int) -> list[Score]:
        """As `Text.score`, on the board `index`."""
        return self._view.score(self, replies, index)


class Text(_Narrating, SingleWrapper):
    """For language models: the observation is the board as text, and an action is a reply.

    The move is the last two (row, col) cells in the reply's last `<answer>`, or in the whole reply
    if it has none. `info["reason"]` is "" for a legal move, or else "unreadable", "off_board",
    "same_cell", "empty", "hidden", "different" or "blocked", and the next text says it in words.

    Over `Pixels`, the observation is a dict of "image" and "text". With `list_legal=True` the
    text also lists the legal pairs.

    With `strict=True`, a reply must have exactly one closed `<answer>` outside its thinking, with
    just two cells in it. Add `thinking=True` if the chat template opens `<think>` itself.
    """

    vector_form = VectorText

    def __init__(
        self, env: Any, list_legal: bool = False, *, strict: bool = False, thinking: bool = False
    ) -> None:
        view = TextView(env, list_legal, strict, thinking)
        super().__init__(env, view, list_legal=list_legal, strict=strict, thinking=thinking)

    def score(self, replies: Sequence[str]) -> list[Score]:
        """What each reply would get in the present position. The game is left as it is.

        The rewards are the environment's own: no wrapper that changes rewards is applied.
        """
        return self._view.score(self, replies, 0)
