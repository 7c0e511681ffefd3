"""A replay as a GIF, made with no display."""

import io
import itertools
from collections.abc import Iterator
from typing import Any

import pygame
from PIL import Image

from llk_env.drawing import painter
from llk_env.drawing.colours import blend
from llk_env.replay.animation import FALL_SECONDS, LINK_SECONDS, LOOK_SECONDS, Film, Ratings

_MOST_STEPS_WITH_FALLS = 100  # a longer game is recorded without them, to bound its memory
_PAUSE_SECONDS = 2.0  # at the mistake, and at the end


def gif_of(replay: Any, ratings: list[Ratings] | None = None, speed: float = 1.0) -> bytes:
    film = Film(replay, ratings)
    surface = pygame.Surface(painter.natural_size(replay.board.shape, 44, painter.BAR_HEIGHT, 380))
    frames: list[Image.Image] = []
    durations = []
    for at, age, seconds in _moments(film):
        film.draw(surface, at, age)
        image = Image.fromarray(painter.pixels(surface))
        if not frames:
            palette = _palette(image)
        frames.append(image.quantize(palette=palette, dither=Image.Dither.NONE))
        durations.append(max(20, round(100 * seconds / speed) * 10))  # as GIF viewers allow
    data = io.BytesIO()
    frames[0].save(data, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0)
    return data.getvalue()


def _moments(film: Film) -> Iterator[tuple[int, float | None, float]]:
    """Yields what `Film.draw` takes, and for how many seconds it is shown."""
    falls = film.replay.rules.moves_tiles and len(film.steps) <= _MOST_STEPS_WITH_FALLS
    for at, step in enumerate(film.steps):
        yield at, None, _PAUSE_SECONDS if at == film.mistake_at else LOOK_SECONDS
        yield at + 1, 0.0, LINK_SECONDS
        for share in (0.5, 0.75) if falls and step.is_legal else ():
            yield at + 1, LINK_SECONDS + share * FALL_SECONDS, FALL_SECONDS / 4
    yield len(film.steps), None, _PAUSE_SECONDS


def _palette(first: Image.Image) -> Image.Image:
    """Makes one palette for all frames, so that each is stored as its difference from the last."""
    accents = [painter.GOLD, painter.SOCKET, painter.TABLE]
    accents += [blend(painter.SKY, painter.CORAL, step / 7) for step in range(8)]
    common = first.quantize(96, Image.Quantize.FASTOCTREE).getpalette() or []
    palette = Image.new("P", (1, 1))
    palette.putpalette([*itertools.chain(*accents), *common[: 96 * 3]])
    return palette
