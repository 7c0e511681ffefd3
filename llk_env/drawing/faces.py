"""Tile pictures at any size: our own emblems, or the user's labels or pictures."""

import functools
import io
from collections.abc import Mapping
from typing import Any

import pygame

from llk_env.board_files.faces import read_pictures
from llk_env.core.types import HIDDEN, MAX_KINDS, WALL
from llk_env.drawing import colours
from llk_env.drawing.colours import Colour
from llk_env.drawing.fonts import font_for
from llk_env.drawing.glyphs import GLYPHS
from llk_env.drawing.pictures import pictures_by_kind

_OVERSAMPLING = 4
_KEPT_PIXELS = 256


class Faces:
    """Draws each kind with its picture; or else with its label, if `lettered`; or as an emblem."""

    def __init__(
        self, pictures: Any = None, labels: Mapping[int, str] | None = None, lettered: bool = True
    ) -> None:
        self._labels = labels if labels and lettered else {}
        files = pictures_by_kind(read_pictures(pictures), labels)
        self._pictures = {kind: _load_picture(*file) for kind, file in files.items()}
        self.tile = functools.lru_cache(maxsize=512)(self._tile)

    def has_picture(self, kind: int) -> bool:
        return kind in self._pictures

    def _tile(self, kind: int, size: int) -> pygame.Surface:
        if kind == WALL:
            return _wall(size)
        if kind == HIDDEN:
            return _tile_back(size)
        picture = self._pictures.get(kind) or _lettered(self._labels.get(kind), kind)
        if picture is None:
            return _emblem_tile((kind - 1) % MAX_KINDS + 1, size)
        tile, face = _blank_tile(size * _OVERSAMPLING, colours.IVORY, colours.IVORY_EDGE)
        place = picture.get_rect().fit(face.scale_by(0.86))
        tile.blit(pygame.transform.smoothscale(picture, place.size), place)
        return pygame.transform.smoothscale(tile, (size, size))


def _lettered(label: str | None, kind: int) -> pygame.Surface | None:
    """Draws a label. Returns None if no installed font has it, as it would show empty boxes."""
    if not label or not (font := font_for(label)):
        return None
    pygame.font.init()
    letters = pygame.font.Font(font, _KEPT_PIXELS // 2).render(label, True, colours.label_ink(kind))
    inked = letters.subsurface(letters.get_bounding_rect())
    # On a square, so that short labels all come out at one size.
    side = max(*inked.get_size(), _KEPT_PIXELS * 5 // 8)
    square = pygame.Surface((side, side), pygame.SRCALPHA)
    square.blit(inked, inked.get_rect(center=square.get_rect().center))
    return square


def _load_picture(name: str, data: bytes) -> pygame.Surface:
    try:
        loaded = pygame.image.load(io.BytesIO(data), name)
    except pygame.error as error:
        raise ValueError(f"cannot read the picture {name}: {error}") from None
    picture = pygame.Surface(loaded.get_size(), pygame.SRCALPHA)
    picture.blit(loaded, (0, 0))
    kept = picture.get_rect().fit((0, 0, _KEPT_PIXELS, _KEPT_PIXELS))
    return pygame.transform.smoothscale(picture, (max(kept.width, 1), max(kept.height, 1)))


def _blank_tile(size: int, paper: Colour, edge: Colour) -> tuple[pygame.Surface, pygame.Rect]:
    tile = pygame.Surface((size, size), pygame.SRCALPHA)
    tile.fill((*edge, 0))
    body = tile.get_rect().scale_by(0.94)
    face = pygame.Rect(body.topleft, (body.width, body.height * 0.92))
    pygame.draw.rect(tile, edge, body, border_radius=size // 7)
    pygame.draw.rect(tile, paper, face, border_radius=size // 7)
    return tile, face


@functools.lru_cache(maxsize=1024)
def _emblem_tile(kind: int, size: int) -> pygame.Surface:
    """Draws an emblem. Past 42 kinds, corner marks count how often they have come round."""
    series, place = divmod(kind - 1, len(GLYPHS))
    ink, paper, edge = colours.emblem_colours(kind)
    tile, face = _blank_tile(size * _OVERSAMPLING, paper, edge)
    radius = face.height * 0.37
    for patch in list(GLYPHS.values())[place]:
        points = [(face.centerx + x * radius, face.centery + y * radius) for x, y in patch.points]
        pygame.draw.polygon(tile, ink if patch.inked else paper, points)
    marks = face.scale_by(0.76)
    for corner in (marks.topleft, marks.topright, marks.bottomright)[:series]:
        pygame.draw.circle(tile, ink, corner, face.height * 0.06)
    return pygame.transform.smoothscale(tile, (size, size))


def _tile_back(size: int) -> pygame.Surface:
    """Draws a framed lattice, darker than any face so that the tiles in play stand out."""
    tile, face = _blank_tile(size * _OVERSAMPLING, colours.BACK, colours.BACK_EDGE)
    frame = face.scale_by(0.76)
    line = max(1, size * _OVERSAMPLING // 32)
    tile.set_clip(frame.inflate(-line, -line))
    for step in range(-3, 4):
        left = frame.left + step * frame.width / 3
        for start, end in ((frame.top, frame.bottom), (frame.bottom, frame.top)):
            pygame.draw.line(
                tile, colours.BACK_LINE, (left, start), (left + frame.width, end), line
            )
    tile.set_clip(None)
    pygame.draw.rect(tile, colours.BACK_LINE, frame, line, border_radius=frame.width // 12)
    return pygame.transform.smoothscale(tile, (size, size))


def _wall(size: int) -> pygame.Surface:
    wall = pygame.Surface((size, size))
    wall.fill(colours.MORTAR)
    gap = max(1, size // 24)
    for course in range(2):
        for left in (-size // 2, size // 2) if course else (0,):
            brick = pygame.Rect(left, course * size // 2, size, size // 2)
            pygame.draw.rect(
                wall, colours.STONE, brick.inflate(-2 * gap, -2 * gap), border_radius=gap
            )
    return wall
