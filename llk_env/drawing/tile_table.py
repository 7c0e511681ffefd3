"""Every tile drawn once, at one size, for frames that are put together from a table."""

import itertools

import numpy as np
import pygame

from llk_env.core.types import EMPTY, Array
from llk_env.drawing import painter
from llk_env.drawing.colours import INKS, IVORY
from llk_env.drawing.faces import Faces

_SMALLEST_EMBLEM = 16
_CODE_COLOURS = (*(ink for ink in INKS if max(ink) > 99), (165, 170, 180), IVORY)  # none dark


def tile_table(faces: Faces, values: range, cell: int, labels: int) -> Array:
    """Draws every entry of the table, in the shape (entries, cell, cell, 3).

    The entries are each value of a cell; the same again, selected; a blank margin; and
    the numbers below `labels`.
    """
    geometry = painter.Geometry(0, 0, cell, 1, 1)
    entries = []
    for is_selected, value in itertools.product((False, True), values):
        surface = pygame.Surface((cell, cell))
        surface.fill(painter.TABLE)
        if value > EMPTY and cell < _SMALLEST_EMBLEM and not faces.has_picture(value):
            _draw_colour_code(surface, value)
        else:
            painter.draw_tiles(surface, geometry, faces, np.array([[value]]))
        if is_selected:
            pygame.draw.rect(surface, painter.SKY, surface.get_rect(), max(1, cell // 8))
        entries.append(painter.pixels(surface))
    for text in ("", *map(str, range(labels))):
        surface.fill(painter.PANEL)
        label = painter.lettering(text, max(cell * 2 // 3, 10), painter.TEXT)
        surface.blit(label, label.get_rect(center=surface.get_rect().center))
        entries.append(painter.pixels(surface))
    return np.stack(entries)


def _draw_colour_code(surface: pygame.Surface, kind: int) -> None:
    """Paints a tile's halves in two of twelve colours, where an emblem would be a blur."""
    step, first = divmod(kind - 1, len(_CODE_COLOURS))
    side = surface.get_width() - 1
    surface.fill(_CODE_COLOURS[first], (0, 0, side, side))
    surface.fill(_CODE_COLOURS[(first + step) % len(_CODE_COLOURS)], (0, 0, side, side // 2))
