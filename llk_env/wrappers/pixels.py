"""Boards as pictures, put together from a table of tiles."""

import math
import os
from typing import Any

import numpy as np
from gymnasium import spaces

from llk_env.core import checks
from llk_env.core.types import HIDDEN, WALL, Array, Info
from llk_env.drawing.renderer import need_pygame
from llk_env.wrappers.base import SingleWrapper, View, hides_tiles, shows_selection, spaces_of

_CELLS = (4, 256)


class PixelView(View):
    saved = ("_strips",)

    def __init__(self, env: Any, cell: int, labels: bool, pictures: Any) -> None:
        self._with_selection = shows_selection("Pixels", env)
        boards = spaces_of(env)[0]
        self._cell = cell = checks.integer("cell", cell, *_CELLS)
        self._labels = checks.boolean("labels", labels)
        rows, cols = boards.shape[-2:]
        self._lowest = HIDDEN if hides_tiles(boards) else WALL
        values = range(self._lowest, int(boards.high.max()) + 1)
        shape = (rows + labels) * cell, (cols + labels) * cell, 3
        size = getattr(env, "num_envs", 1) * math.prod(shape)
        checks.array_bytes(f"frames with cell={cell}", size, "use a smaller cell, or fewer boards")
        need_pygame("Pixels")
        from llk_env.drawing.faces import Faces
        from llk_env.drawing.tile_table import tile_table

        own = getattr(env.unwrapped, "faces", {})
        pictures = own.get("pictures") if pictures is None else pictures
        faces = Faces(pictures, own.get("symbols"), lettered=False)
        table = tile_table(faces, values, cell, max(rows, cols) if labels else 0)
        self._strips = table.reshape(-1, cell * 3)  # each row of pixels of each entry
        self._unselected = len(values)
        self._margin = np.full((rows + 1, cols + 1), 2 * self._unselected)
        self._margin[0, 1:] += np.arange(1, cols + 1)
        self._margin[1:, 0] += np.arange(1, rows + 1)
        self.space = spaces.Box(0, 255, shape, np.uint8)

    def observation(self, observation: Array, info: Info) -> Array:
        entries = observation.astype(np.intp)
        if self._with_selection:
            entries = entries[..., 0, :, :] + self._unselected * entries[..., 1, :, :]
        entries -= self._lowest
        batch = entries.shape[:-2]
        if self._labels:
            inner = entries
            entries = np.tile(self._margin, (*batch, 1, 1))
            entries[..., 1:, 1:] = inner
        strips = (entries * self._cell)[..., None, :] + np.arange(self._cell)[:, None]
        return self._strips.take(strips, axis=0).reshape(*batch, *self.space.shape)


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

    __module__ = "llk_env.wrappers"  # the path that pickles and specs store
    view_class = PixelView

    def __init__(
        self,
        env: Any,
        cell: int = 8,
        labels: bool = False,
        pictures: str | os.PathLike[str] | None = None,
    ) -> None:
        folder = os.fspath(pictures) if isinstance(pictures, os.PathLike) else pictures
        super().__init__(env, cell=cell, labels=labels, pictures=folder)
