"""Boards as pictures, put together from a table of tiles."""

import math
from typing import Any

import numpy as np
from gymnasium import spaces

from llk_env._core import checks
from llk_env._core.memory import check_fits
from llk_env._core.types import HIDDEN, WALL, Array, Info
from llk_env._drawing.renderer import need_pygame
from llk_env._wrappers.base import View, hides_tiles, shows_selection, spaces_of
from llk_env.unpickling import pickled_as

_CELLS = (4, 256)


@pickled_as("llk_env.unpickling")
class PixelView(View):
    """Pickles hold its table, so they need no file of pictures."""

    _lowest = WALL

    def __init__(self, env: Any, cell: int, labels: bool, pictures: Any) -> None:
        self._with_selection, boards = shows_selection("Pixels", env), spaces_of(env)[0]
        self._cell = cell = checks.integer("cell", cell, *_CELLS)
        self._labels = checks.boolean("labels", labels)
        (rows, cols), self._lowest = boards.shape[-2:], HIDDEN if hides_tiles(boards) else WALL
        values = range(self._lowest, int(boards.high.max()) + 1)
        shape = (rows + labels) * cell, (cols + labels) * cell, 3
        # Gymnasium's spaces hold four arrays of a frame's size.
        frames = 8 * getattr(env, "num_envs", 1)
        check_fits(frames * math.prod(shape), f"cell={cell}", "use a smaller cell, or fewer boards")
        need_pygame("Pixels")
        from llk_env._drawing.faces import Faces
        from llk_env._drawing.tile_table import tile_table

        if pictures is None and hasattr(env.unwrapped, "faces"):
            pictures = env.unwrapped.faces["pictures"]
        table = tile_table(Faces(pictures), values, cell, max(rows, cols) * labels)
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
            inner, entries = entries, np.tile(self._margin, (*batch, 1, 1))
            entries[..., 1:, 1:] = inner
        strips = (entries * self._cell)[..., None, :] + np.arange(self._cell)[:, None]
        frames: Array = self._strips.take(strips, axis=0).reshape(*batch, *self.space.shape)
        return frames
