"""The board as planes, for a convolutional network."""

from typing import Any

import numpy as np
from gymnasium import spaces

from llk_env.core.types import EMPTY, HIDDEN, WALL, Array, Info
from llk_env.wrappers.base import SingleWrapper, View, hides_tiles, shows_selection, spaces_of


class PlaneView(View):
    def __init__(self, env: Any) -> None:
        self._with_selection = shows_selection("Planes", env)
        boards = spaces_of(env)[0]
        self._kinds = np.arange(1, int(boards.high.max()) + 1, dtype=np.int8)[:, None, None]
        self._with_hidden = hides_tiles(boards)
        count = 2 + len(self._kinds) + self._with_selection + self._with_hidden
        self.space = spaces.Box(0, 1, (count, *boards.shape[-2:]), np.float32)

    def observation(self, observation: Array, info: Info) -> Array:
        layers = observation if self._with_selection else observation[..., None, :, :]
        board, selection = layers[..., :1, :, :], layers[..., 1:, :, :]
        planes = [board > EMPTY, board == WALL, board == self._kinds, selection]
        if self._with_hidden:
            planes.append(board == HIDDEN)
            planes[0] = planes[0] | planes[-1]
        return np.concatenate(planes, axis=-3, dtype=np.float32)


class Planes(SingleWrapper):
    """The board as `float32` planes of 0 and 1, shape (planes, rows, cols).

    The planes are: any tile, a wall, each kind in turn and, over `TwoClick`, the chosen cell.
    With hidden tiles, a last plane marks those that lie face down.
    """

    __module__ = "llk_env.wrappers"  # the path that pickles and specs store
    view_class = PlaneView

    def __init__(self, env: Any) -> None:
        super().__init__(env)
