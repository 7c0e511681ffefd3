"""Tile pictures at any size: our own emblems, or a folder of the user's pictures."""

import functools
import io
from typing import Any

import pygame

from llk_env._core.types import HIDDEN, WALL
from llk_env._drawing.glyphs import GLYPHS
from llk_env._tasks.files.pictures import read_pictures

Colour = tuple[int, int, int]

INKS: tuple[Colour, ...] = (
    (214, 40, 57),
    (30, 110, 220),
    (28, 135, 64),
    (226, 148, 0),
    (116, 66, 196),
    (0, 146, 152),
    (226, 62, 150),
    (134, 82, 40),
    (40, 44, 58),
    (238, 98, 22),
    (118, 150, 12),
)
IVORY, _IVORY_EDGE, _SLATE = (252, 248, 236), (196, 182, 150), (34, 36, 48)
_STONE, _MORTAR = (112, 118, 128), (70, 76, 86)
_BACK, _BACK_LINE, _BACK_EDGE = (44, 74, 132), (118, 152, 208), (26, 44, 86)
_OVERSAMPLING = 4
_KEPT_PIXELS = 256


def blend(one: Colour, other: Colour, share: float) -> Colour:
    red, green, blue = (round(a + (b - a) * share) for a, b in zip(one, other, strict=True))
    return red, green, blue


class Faces:
    """Pictures stand for kinds 1, 2, ... in the order of their names; emblems for the rest."""

    def __init__(self, pictures: Any = None) -> None:
        files = (read_pictures(pictures) or {}).items()
        self._pictures = {kind: _load_picture(*file) for kind, file in enumerate(files, 1)}
        self.tile = functools.lru_cache(maxsize=512)(self._tile)

    def has_picture(self, kind: int) -> bool:
        return kind in self._pictures

    def _tile(self, kind: int, size: int) -> pygame.Surface:
        if kind == WALL:
            return _wall(size)
        if kind == HIDDEN:
            return _tile_back(size)
        if kind not in self._pictures:
            return _emblem_tile(kind, size)
        tile, face = _blank_tile(size * _OVERSAMPLING, IVORY, _IVORY_EDGE)
        picture = self._pictures[kind]
        place = picture.get_rect().fit(face.scale_by(0.86))
        tile.blit(pygame.transform.smoothscale(picture, place.size), place)
        return pygame.transform.smoothscale(tile, (size, size))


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
    """Past 42 kinds the emblems come round again, on another ground and with corner marks."""
    series, place = divmod(kind - 1, len(GLYPHS))
    colour = INKS[(kind - 1) % len(INKS)]
    ink, paper = (
        (colour, IVORY),
        (IVORY, colour),
        (blend(colour, IVORY, 0.5), _SLATE),
        (_SLATE, (250, 214, 90)),
    )[series]
    edge = blend(paper, (0, 0, 0), 0.35) if series else _IVORY_EDGE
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
    """A framed lattice, darker than any face so that the tiles in play stand out."""
    tile, face = _blank_tile(size * _OVERSAMPLING, _BACK, _BACK_EDGE)
    frame, line = face.scale_by(0.76), max(1, size * _OVERSAMPLING // 32)
    tile.set_clip(frame.inflate(-line, -line))
    for step in range(-3, 4):
        left = frame.left + step * frame.width / 3
        for start, end in ((frame.top, frame.bottom), (frame.bottom, frame.top)):
            pygame.draw.line(tile, _BACK_LINE, (left, start), (left + frame.width, end), line)
    tile.set_clip(None)
    pygame.draw.rect(tile, _BACK_LINE, frame, line, border_radius=frame.width // 12)
    return pygame.transform.smoothscale(tile, (size, size))


def _wall(size: int) -> pygame.Surface:
    wall = pygame.Surface((size, size))
    wall.fill(_MORTAR)
    gap = max(1, size // 24)
    for course in range(2):
        for left in (-size // 2, size // 2) if course else (0,):
            brick = pygame.Rect(left, course * size // 2, size, size // 2).inflate(
                -2 * gap, -2 * gap
            )
            pygame.draw.rect(wall, _STONE, brick, border_radius=gap)
    return wall
