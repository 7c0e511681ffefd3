"""A step on a pygame surface, over time: the link, and then the fall. For windows and GIFs."""

import itertools
from typing import Any

import numpy as np
import pygame

from llk_env.core.types import WALL, Array, Cell, Move
from llk_env.drawing import painter
from llk_env.drawing.colours import blend
from llk_env.drawing.faces import Faces
from llk_env.drawing.scene import Scene
from llk_env.replay.steps import Step, path_of

LOOK_SECONDS, LINK_SECONDS, FALL_SECONDS = 0.45, 0.25, 0.2  # before a step, and its two parts
STEP_SECONDS = LINK_SECONDS + FALL_SECONDS
Ratings = dict[Move, float]  # from 0 to 1, for the legal pairs of a board
_MOST_RATINGS = 24


def geometry_on(surface: pygame.Surface, shape: tuple[int, ...], footer: int) -> painter.Geometry:
    width, height = surface.get_size()
    room = max(height - painter.BAR_HEIGHT - footer, 1)
    return painter.Geometry.fitted(shape, pygame.Rect(0, painter.BAR_HEIGHT, width, room))


def draw_board(
    surface: pygame.Surface,
    geometry: painter.Geometry,
    faces: Faces,
    scene: Scene,
    note: str,
    step: Step | None = None,
    age: float = 0.0,
) -> None:
    """Draws the scene; or, while it lasts, the `step` that led there, `age` seconds into it."""
    surface.fill(painter.TABLE)
    painter.draw_counters(surface, scene, note)
    if step is None or age >= STEP_SECONDS:
        painter.draw_tiles(surface, geometry, faces, scene.board)
    elif not step.is_legal:
        painter.draw_tiles(surface, geometry, faces, step.before)
        for cell in step.pair or ():
            painter.outline(surface, geometry, cell, painter.CORAL, 1.4)
    elif age < LINK_SECONDS:
        painter.draw_tiles(surface, geometry, faces, step.before)
        painter.draw_path(surface, geometry, step.path, painter.GOLD)
    else:
        fallen = ((age - LINK_SECONDS) / FALL_SECONDS) ** 2
        board, lag = _falling(step)
        painter.draw_tiles(surface, geometry, faces, board, lag * (1 - fallen))


def _falling(step: Step) -> tuple[Array, Array]:
    """Returns the board once tiles have fallen, before any shuffle, and how far each has come."""
    tiles = step.origins >= 0
    board = np.where(tiles, step.before.ravel()[step.origins], WALL * (step.before == WALL))
    sources = np.stack(np.divmod(step.origins, board.shape[1]), axis=-1)
    cells = np.moveaxis(np.indices(board.shape), 0, -1)
    return board, (sources - cells) * tiles[..., None]


def draw_banner(surface: pygame.Surface, text: str, is_good: bool) -> None:
    """Writes in the top bar, where it hides no tile."""
    bar = pygame.Rect(0, 0, surface.get_width(), painter.BAR_HEIGHT)
    surface.fill(painter.GOLD if is_good else painter.CORAL, bar)
    painter.write(surface, text, 30, painter.PANEL, center=(bar.centerx, bar.centery + 1))


class Film:
    """Draws any moment of a replay. `ratings` are a policy's, for the board before each step."""

    def __init__(self, replay: Any, ratings: list[Ratings] | None = None) -> None:
        self.replay = replay
        self.steps = replay.seen_steps()
        self.ratings = ratings or []
        self._faces = Faces(replay.pictures, replay.labels)
        self._scenes = [Scene(replay.seen(replay.board), replay.shuffles)]
        self._scenes += [Scene(step.after, step.shuffles_left) for step in self.steps]
        self.mistake_at = replay.mistake.move - 1 if replay.mistake else None
        self._rated: dict[int, list[tuple[list[Cell], float]]] = {}

    def draw(
        self,
        surface: pygame.Surface,
        at: int,
        age: float | None,
        footer: int = 0,
        rated: bool = True,
    ) -> None:
        """Draws the board after `at` steps: at rest, or `age` seconds into the last of them."""
        scene = self._scenes[at]
        name = self.replay.title.partition(", ")[0]
        geometry = geometry_on(surface, scene.board.shape, footer)
        if age is not None:
            draw_board(surface, geometry, self._faces, scene, name, self.steps[at - 1], age)
            return
        draw_board(surface, geometry, self._faces, scene, name)
        if at == len(self.steps):
            draw_banner(surface, self.replay.outcome, self.replay.cleared)
        elif at == self.mistake_at:
            self._draw_mistake(surface, geometry, self.steps[at])
        elif rated and at < len(self.ratings):
            _draw_ratings(surface, geometry, self._rated_paths(at))

    def _draw_mistake(
        self, surface: pygame.Surface, geometry: painter.Geometry, step: Step
    ) -> None:
        for pair in self.replay.mistake.better:
            path = path_of(step.before, pair, step.rules)
            painter.draw_path(surface, geometry, path, painter.SKY, 0.6)
        painter.draw_path(surface, geometry, step.path, painter.CORAL, 1.5)
        move = "In hindsight, move" if self.replay.hidden else "Move"
        draw_banner(surface, f"{move} {step.number} loses; a thin blue pair wins", False)

    def _rated_paths(self, at: int) -> list[tuple[list[Cell], float]]:
        """Lists the best-rated pairs, the best of them last."""
        if at not in self._rated:
            ratings, step = self.ratings[at], self.steps[at]
            best = sorted(ratings, key=ratings.__getitem__, reverse=True)[:_MOST_RATINGS]
            self._rated[at] = [
                (path_of(step.before, pair, step.rules), ratings[pair]) for pair in reversed(best)
            ]
        return self._rated[at]


def _draw_ratings(
    surface: pygame.Surface, geometry: painter.Geometry, rated: list[tuple[list[Cell], float]]
) -> None:
    low, high = rated[0][1], rated[-1][1]
    colours = [
        blend(painter.SKY, painter.CORAL, (high - one) / max(high - low, 0.1)) for _, one in rated
    ]
    for (path, _), colour in zip(rated, colours, strict=True):
        painter.draw_path(surface, geometry, path, colour, 1.1 if path is rated[-1][0] else 0.45)
    taken: list[pygame.Rect] = []
    for (path, rating), colour in reversed(list(zip(rated, colours, strict=True))):
        text = painter.lettering(f"{rating:.0%}", max(14, geometry.cell * 2 // 5), painter.PANEL)
        boxes = [text.get_rect(center=spot).inflate(6, 2) for spot in _spots(geometry, path)]
        taken.append(box := next((one for one in boxes if one.collidelist(taken) < 0), boxes[0]))
        pygame.draw.rect(surface, colour, box, border_radius=5)
        surface.blit(text, text.get_rect(center=box.center).move(0, 1))


def _spots(geometry: painter.Geometry, path: list[Cell]) -> list[pygame.Vector2]:
    """Lists places on a path for its label, best first."""
    points = [pygame.Vector2(geometry.centre(cell)) for cell in path]
    legs = sorted(itertools.pairwise(points), key=lambda leg: -leg[0].distance_to(leg[1]))
    return [start.lerp(end, share) for share in (0.5, 0.3, 0.7, 0.1, 0.9) for start, end in legs]
