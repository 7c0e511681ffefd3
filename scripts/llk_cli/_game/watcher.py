"""Watching a policy play: in a window, or into a GIF."""

import io
import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import pygame
from PIL import Image

from llk_cli._game.animation import FALL_SECONDS, LINK_SECONDS, Animation
from llk_cli._game.game import Game
from llk_cli._game.window import FOOTER, Button, Window
from llk_env.toolkit import Array, Cell, write_whole
from llk_env.toolkit.drawing import Faces, painter

SPEEDS = (0.25, 32.0)
_LOOK_SECONDS = 0.45  # before each move
_MOST_RATINGS = 24
_LOW_RATING = (255, 110, 110)
_MOST_PAIRS_WITH_FALLS = 100  # a longer game is recorded without them, to bound its memory


@dataclass
class Actor:
    """A policy, as the watcher needs it. `rate` gives each legal action a rating from 0 to 1."""

    name: str
    choose: Callable[[Game], int]
    rate: Callable[[Game], dict[int, float]] | None = None
    _rated_board: Array | None = None
    _rated: list[tuple[list[Cell], float]] = field(default_factory=list)

    def rated_paths(self, game: Game) -> list[tuple[list[Cell], float]]:
        """The best-rated pairs, the best of them last."""
        if self.rate is None or game.over:
            return []
        if game.board is not self._rated_board:
            ratings = self.rate(game)
            best = sorted(ratings, key=lambda action: (ratings[action], -action))[-_MOST_RATINGS:]
            self._rated = [
                (game.path(game.board, *game.env.decode(one)), ratings[one]) for one in best
            ]
            self._rated_board = game.board
        return self._rated


def draw_ratings(
    surface: pygame.Surface, geometry: painter.Geometry, actor: Actor, game: Game
) -> None:
    rated = actor.rated_paths(game)
    if not rated:
        return
    low, high = rated[0][1], rated[-1][1]
    colours = [
        painter.blend(painter.SKY, _LOW_RATING, (high - one) / max(high - low, 0.1))
        for _, one in rated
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
    """Places on a path for its label, best first."""
    points = [pygame.Vector2(geometry.centre(cell)) for cell in path]
    legs = sorted(itertools.pairwise(points), key=lambda leg: -leg[0].distance_to(leg[1]))
    return [start.lerp(end, share) for share in (0.5, 0.3, 0.7, 0.1, 0.9) for start, end in legs]


class WatchWindow(Window):
    def __init__(self, game: Game, faces: Faces, actor: Actor, speed: float = 1.0) -> None:
        super().__init__(game, faces)
        self.actor, self.speed = actor, speed
        self.paused, self.overlay = False, True
        self._looked = 0.0
        faster = pygame.K_PLUS, pygame.K_EQUALS, pygame.K_KP_PLUS, pygame.K_UP
        slower = pygame.K_MINUS, pygame.K_KP_MINUS, pygame.K_DOWN
        ratings = [Button("Ratings", "O", (pygame.K_o,), self._toggle_overlay)]
        self.buttons = [
            Button("Pause", "Space", (pygame.K_SPACE, pygame.K_p), self._toggle_pause),
            Button("Step", "Right", (pygame.K_RIGHT, pygame.K_PERIOD), self._single_step),
            Button("Slower", "-", slower, lambda: self._scale_speed(0.5)),
            Button("Faster", "+", faster, lambda: self._scale_speed(2)),
            *(ratings if actor.rate else []),
            Button("Restart", "R", (pygame.K_r,), game.restart),
            Button("New", "N", (pygame.K_n,), game.new_game),
            self.quit_button(),
        ]

    def _toggle_pause(self) -> None:
        self.paused = not self.paused

    def _toggle_overlay(self) -> None:
        self.overlay = not self.overlay

    def _scale_speed(self, factor: float) -> None:
        self.speed = min(max(self.speed * factor, SPEEDS[0]), SPEEDS[1])

    def _single_step(self) -> None:
        self.paused = True
        self._move()

    def _move(self) -> None:
        self._looked = 0.0
        if not self.game.over:
            self.game.act(self.actor.choose(self.game))

    def update(self, seconds: float) -> None:
        super().update(seconds * self.speed)
        if not (self.paused or self.animation.moving):
            self._looked += seconds * self.speed
            if self._looked >= _LOOK_SECONDS:
                self._move()

    def draw(self) -> None:
        geometry = self.animation.draw(self.surface, FOOTER, self.actor.name)
        if self.overlay and not self.animation.moving:
            draw_ratings(self.surface, geometry, self.actor, self.game)
        self.animation.draw_ending(self.surface)
        self.draw_footer(f"{'Paused' if self.paused else 'Playing'} at {self.speed:g}x")


def record(game: Game, faces: Faces, actor: Actor, path: Path, speed: float = 1.0) -> None:
    """Plays one game into a GIF, with no display."""
    frames: list[Image.Image] = []
    durations = []
    for surface, seconds in _film(game, faces, actor):
        image = Image.fromarray(painter.pixels(surface))
        if not frames:
            palette = _palette(image)
        frames.append(image.quantize(palette=palette, dither=Image.Dither.NONE))
        durations.append(max(20, round(100 * seconds / speed) * 10))  # as GIF viewers allow
    data = io.BytesIO()
    frames[0].save(data, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0)
    write_whole(path, data.getvalue())


def _palette(first: Image.Image) -> Image.Image:
    """One for all frames, so that each is stored as its difference from the last."""
    accents = [painter.GOLD, painter.SOCKET, painter.TABLE, (255, 128, 112)]
    accents += [painter.blend(painter.SKY, _LOW_RATING, step / 7) for step in range(8)]
    common = first.quantize(96, Image.Quantize.FASTOCTREE).getpalette() or []
    palette = Image.new("P", (1, 1))
    palette.putpalette([*itertools.chain(*accents), *common[: 96 * 3]])
    return palette


def _film(game: Game, faces: Faces, actor: Actor) -> Iterator[tuple[pygame.Surface, float]]:
    surface = pygame.Surface(painter.natural_size(game.board.shape, 44, painter.BAR_HEIGHT, 380))
    animation = Animation(game, faces)
    falls = game.env.rules.gravity != "none" and game.info["pairs_left"] <= _MOST_PAIRS_WITH_FALLS
    while not game.over:
        draw_ratings(surface, animation.draw(surface, 0, actor.name), actor, game)
        yield surface, _LOOK_SECONDS
        game.act(actor.choose(game))
        animation.draw(surface, 0, actor.name)
        yield surface, LINK_SECONDS
        animation.advance(LINK_SECONDS + FALL_SECONDS / 4)
        for _ in range(2 if falls else 0):
            animation.advance(FALL_SECONDS / 4)
            animation.draw(surface, 0, actor.name)
            yield surface, FALL_SECONDS / 4
        animation.settle()
    animation.draw(surface, 0, actor.name)
    animation.draw_ending(surface)
    yield surface, 2.0
