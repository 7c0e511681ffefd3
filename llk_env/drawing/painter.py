"""Draws boards, links and text on a pygame surface."""

import functools
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pygame

from llk_env.core.types import EMPTY, Array, Cell
from llk_env.drawing.colours import Colour
from llk_env.drawing.faces import Faces
from llk_env.drawing.fonts import font_for
from llk_env.drawing.scene import Scene, trail_of

TABLE, PANEL, SOCKET = (22, 66, 62), (14, 44, 43), (27, 76, 71)
TEXT, FAINT = (240, 240, 228), (146, 180, 170)
GOLD, SKY, ORANGE, CORAL = (255, 196, 46), (86, 214, 255), (255, 120, 30), (255, 110, 110)
BAR_HEIGHT = 36
LAPTOP = (1280, 680)  # what is free of a 1366x768 screen

_RING = 0.7  # the ring's width, in cells
_NARROWEST_FRAME = 300


@dataclass(frozen=True)
class Geometry:
    """Where a board lies on a surface: the corner of its first cell, and a cell's size."""

    left: int
    top: int
    cell: int
    rows: int
    cols: int

    @classmethod
    def fitted(cls, shape: tuple[int, ...], area: pygame.Rect) -> "Geometry":
        rows, cols = shape
        cell = max(1, int(min(area.width / (cols + 2 * _RING), area.height / (rows + 2 * _RING))))
        left, top = area.centerx - cols * cell // 2, area.centery - rows * cell // 2
        return cls(left, top, cell, rows, cols)

    def rect(self, row: float, col: float) -> pygame.Rect:
        corner = self.left + round(col * self.cell), self.top + round(row * self.cell)
        return pygame.Rect(corner, (self.cell, self.cell))

    def centre(self, cell: Cell) -> tuple[int, int]:
        """Returns the middle of a cell, or of the ring beside it."""
        out = (1 + _RING) / 2
        row = min(max(cell[0], -out), self.rows - 1 + out)
        col = min(max(cell[1], -out), self.cols - 1 + out)
        return self.rect(row, col).center

    def cell_at(self, point: Sequence[int]) -> Cell | None:
        row, col = (point[1] - self.top) // self.cell, (point[0] - self.left) // self.cell
        return (row, col) if 0 <= row < self.rows and 0 <= col < self.cols else None


def natural_size(shape: tuple[int, ...], cell: int, bars: int, narrowest: int) -> tuple[int, int]:
    """Finds a size that fits a laptop, with cells of up to `cell` pixels. It is even, for video."""
    room = pygame.Rect(0, 0, LAPTOP[0], LAPTOP[1] - bars)
    cell = min(cell, Geometry.fitted(shape, room).cell)
    height, width = (2 * math.ceil((side + 2 * _RING) * cell / 2) for side in shape)
    return max(width, narrowest), height + bars


@functools.lru_cache(maxsize=512)
def lettering(text: str, size: int, colour: Colour) -> pygame.Surface:
    """Draws text, in pygame's font if it can. No font is kept, as `pygame.quit()` spoils it."""
    pygame.font.init()
    if not text.isascii() and (font := font_for(text)):
        return pygame.font.Font(font, size * 2 // 3).render(text, True, colour)
    return pygame.font.Font(None, size).render(text, True, colour)


@functools.lru_cache(maxsize=512)
def smooth_lettering(text: str, size: int, colour: Colour) -> pygame.Surface:
    """Draws text large and scales it down, since rounded spacing splits small words."""
    large = lettering.__wrapped__(text, size * 4, colour)
    return pygame.transform.smoothscale_by(large, 0.25) if text else lettering(text, size, colour)


def write(
    surface: pygame.Surface, text: str, size: int, colour: Colour, **anchor: tuple[int, int]
) -> pygame.Rect:
    """Writes at an anchor such as `center=`, smaller if the surface is too narrow."""
    image = smooth_lettering(text, size, colour)
    while image.get_width() > surface.get_width() - 12 and size > 10:
        image = smooth_lettering(text, size := size - 2, colour)
    return surface.blit(image, image.get_rect(**anchor))


def draw_counters(surface: pygame.Surface, scene: Scene, note: str = "") -> None:
    bar = pygame.Rect(0, 0, surface.get_width(), BAR_HEIGHT)
    surface.fill(PANEL, bar)
    left = 14
    for label, count in (("Pairs", scene.pairs_left), ("Shuffles", scene.shuffles_left)):
        left = write(surface, label, 22, FAINT, midleft=(left, bar.centery + 1)).right + 7
        left = write(surface, str(count), 26, TEXT, midleft=(left, bar.centery + 1)).right + 22
    write(surface, note, 24, TEXT, midright=(bar.right - 14, bar.centery + 1))


def draw_tiles(
    surface: pygame.Surface,
    geometry: Geometry,
    faces: Faces,
    board: Array,
    lag: Array | None = None,
) -> None:
    """Draws the tiles. `lag`, shape (rows, cols, 2), is how far each still is from its cell."""
    draw_sockets(surface, geometry, (board == EMPTY) | (lag is not None))
    _blit_tiles(surface, geometry, faces, board, lag)


def draw_sockets(surface: pygame.Surface, geometry: Geometry, where: Array) -> None:
    size = geometry.cell
    for row, col in np.argwhere(where).tolist():
        surface.fill(SOCKET, geometry.rect(row, col).inflate(-size // 8 * 2, -size // 8 * 2))


def _blit_tiles(
    surface: pygame.Surface, geometry: Geometry, faces: Faces, board: Array, lag: Array | None
) -> None:
    cells = np.argwhere(board != EMPTY)
    places = cells if lag is None else cells + lag[board != EMPTY]
    for kind, place in zip(board[board != EMPTY].tolist(), places.tolist(), strict=True):
        surface.blit(faces.tile(kind, geometry.cell), geometry.rect(*place))


def outline(
    surface: pygame.Surface, geometry: Geometry, cell: Cell, colour: Colour, weight: float = 1.0
) -> None:
    width = max(1, round(geometry.cell / 11 * weight))
    pygame.draw.rect(surface, colour, geometry.rect(*cell), width, border_radius=geometry.cell // 6)


def draw_path(
    surface: pygame.Surface, geometry: Geometry, path: list[Cell], colour: Colour, weight: float = 1
) -> None:
    """Draws a line with round joints between the edges of two tiles, and outlines them."""
    points = [pygame.Vector2(geometry.centre(cell)) for cell in path]
    for end, inner in ((0, 1), (-1, -2)):
        points[end] = points[end].move_towards(points[inner], geometry.cell * 0.45)
    radius = max(1, round(geometry.cell / 16 * weight))
    for start, stop in itertools.pairwise(points):
        box = pygame.Rect(start, (0, 0)).union(pygame.Rect(stop, (0, 0)))
        pygame.draw.rect(surface, colour, box.inflate(2 * radius, 2 * radius), border_radius=radius)
    for cell in (path[0], path[-1]):
        outline(surface, geometry, cell, colour, weight)


def draw_link(surface: pygame.Surface, geometry: Geometry, faces: Faces, scene: Scene) -> None:
    """Draws the last link, with ghosts of its tiles where no others have since fallen."""
    if scene.path:
        ghost = faces.tile(scene.linked_kind, geometry.cell).copy()
        ghost.set_alpha(130)
        for cell in (scene.path[0], scene.path[-1]):
            surface.blit(ghost, geometry.rect(*cell))
        draw_path(surface, geometry, scene.path, GOLD)
        for cell in trail_of(scene.path):
            inside = 0 <= cell[0] < geometry.rows and 0 <= cell[1] < geometry.cols
            if inside and scene.board[cell] != EMPTY:
                surface.fill(TABLE, geometry.rect(*cell))


def draw_frame(scene: Scene, faces: Faces) -> pygame.Surface:
    surface = pygame.Surface(natural_size(scene.board.shape, 44, BAR_HEIGHT, _NARROWEST_FRAME))
    surface.fill(TABLE)
    area = pygame.Rect(0, BAR_HEIGHT, surface.get_width(), surface.get_height() - BAR_HEIGHT)
    geometry = Geometry.fitted(scene.board.shape, area)
    draw_counters(surface, scene)
    draw_sockets(surface, geometry, scene.board == EMPTY)
    draw_link(surface, geometry, faces, scene)
    _blit_tiles(surface, geometry, faces, scene.board, None)
    if scene.selected:
        outline(surface, geometry, scene.selected, ORANGE, 1.4)
    return surface


def pixels(surface: pygame.Surface) -> Array:
    """Copies a surface into a `uint8` array, shape (height, width, 3)."""
    width, height = surface.get_size()
    data = bytearray(pygame.image.tobytes(surface, "RGB"))
    return np.frombuffer(data, np.uint8).reshape(height, width, 3)
