"""The 42 tile emblems, as polygons in a square from -1 to 1, with y pointing down."""

import itertools
import math
from typing import NamedTuple

Point = tuple[float, float]


class Patch(NamedTuple):
    points: list[Point]
    inked: bool = True  # or else it is cut out of what lies below


Glyph = list[Patch]


def _points(numbers: tuple[float, ...]) -> list[Point]:
    return list(zip(numbers[::2], numbers[1::2], strict=True))


def _polar(radius: float, degrees: float, x: float = 0, y: float = 0) -> Point:
    """Returns the point at an angle, in degrees clockwise from straight up."""
    angle = math.radians(degrees)
    return x + radius * math.sin(angle), y - radius * math.cos(angle)


def _arc(x: float, y: float, radius: float, start: int, end: int) -> list[Point]:
    return [_polar(radius, degrees, x, y) for degrees in range(start, end + 1, 10)]


def _polygon(*numbers: float) -> Glyph:
    return [Patch(_points(numbers))]


def _disc(x: float, y: float, radius: float, start: int = 0, end: int = 360) -> Glyph:
    return [Patch(_arc(x, y, radius, start, end))]


def _box(left: float, top: float, right: float, bottom: float) -> Glyph:
    return _polygon(left, top, right, top, right, bottom, left, bottom)


def _stroke(width: float, points: list[Point]) -> Glyph:
    patches = [patch for x, y in points for patch in _disc(x, y, width / 2)]
    for (x0, y0), (x1, y1) in itertools.pairwise(points):
        scale = width / 2 / math.hypot(x1 - x0, y1 - y0)
        dx, dy = (y0 - y1) * scale, (x1 - x0) * scale
        patches += _polygon(x0 + dx, y0 + dy, x1 + dx, y1 + dy, x1 - dx, y1 - dy, x0 - dx, y0 - dy)
    return patches


def _line(width: float, *numbers: float) -> Glyph:
    return _stroke(width, _points(numbers))


def _cut(glyph: Glyph) -> Glyph:
    return [Patch(patch.points, False) for patch in glyph]


def _mirrored(glyph: Glyph) -> Glyph:
    return glyph + [Patch([(-x, y) for x, y in patch.points], patch.inked) for patch in glyph]


def _turned(glyph: Glyph, degrees: float) -> Glyph:
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return [
        Patch([(x * cos - y * sin, x * sin + y * cos) for x, y in patch.points], patch.inked)
        for patch in glyph
    ]


def _around(count: int, glyph: Glyph) -> Glyph:
    return [patch for turn in range(count) for patch in _turned(glyph, turn * 360 / count)]


def _wave(y: float) -> Glyph:
    return _stroke(0.27, [(x / 10, y + 0.2 * math.sin(x * 0.55)) for x in range(-9, 10)])


_LENS = [Patch(_arc(0, 0.7, 1.3, -50, 50) + _arc(0, -0.7, 1.3, 130, 230))]

GLYPHS: dict[str, Glyph] = {
    "heart": _mirrored(_disc(0.47, -0.35, 0.5) + _polygon(0, -0.4, 0.85, -0.02, 0, 0.92)),
    "drop": _disc(0, 0.35, 0.63) + _polygon(0, -1, 0.56, 0.06, -0.56, 0.06),
    "tree": _mirrored(
        _polygon(0, -1, 0.55, -0.25, 0.28, -0.25, 0.85, 0.6, 0.15, 0.6, 0.15, 1, 0, 1)
    ),
    "star": [Patch([_polar((1.05, 0.45)[tip % 2], tip * 36, 0, 0.08) for tip in range(10)])],
    "moon": _disc(0.05, 0, 0.92) + _cut(_disc(0.5, -0.25, 0.75)),
    "square": _box(-0.75, -0.75, 0.75, 0.75),
    "flower": _around(5, _disc(0, -0.58, 0.39)) + _cut(_disc(0, 0, 0.27)),
    "key": _disc(0, -0.52, 0.47)
    + _cut(_disc(0, -0.52, 0.2))
    + _box(-0.13, -0.1, 0.13, 1)
    + _box(0, 0.35, 0.45, 0.55)
    + _box(0, 0.78, 0.55, 1),
    "note": _disc(-0.55, 0.6, 0.35)
    + _disc(0.45, 0.45, 0.35)
    + _box(-0.38, -0.7, -0.2, 0.6)
    + _box(0.62, -0.9, 0.8, 0.45)
    + _polygon(-0.38, -0.75, 0.8, -0.98, 0.8, -0.58, -0.38, -0.35),
    "ring": _disc(0, 0, 0.9) + _cut(_disc(0, 0, 0.52)),
    "bolt": _polygon(0.4, -1, -0.7, 0.2, -0.1, 0.2, -0.4, 1, 0.7, -0.25, 0.1, -0.25),
    "plus": _around(4, _box(-0.28, -0.9, 0.28, 0)),
    "fish": _disc(-0.3, 0, 0.6)
    + _polygon(-0.05, -0.54, 0.5, 0, -0.05, 0.54)
    + _polygon(0.3, 0, 1, -0.55, 1, 0.55)
    + _cut(_disc(-0.52, -0.14, 0.12)),
    "triangle": _polygon(0, -0.85, 0.95, 0.8, -0.95, 0.8),
    "cloud": _disc(-0.58, 0.22, 0.42)
    + _disc(-0.05, -0.15, 0.53)
    + _disc(0.56, 0.2, 0.44)
    + _box(-0.58, 0.1, 0.56, 0.64),
    "leaf": _turned(
        _LENS + _line(0.14, -1.2, 0, -0.8, 0) + _cut(_line(0.11, -0.6, 0, 0.5, 0)), -45
    ),
    "sun": _disc(0, 0, 0.45) + _around(8, _line(0.19, 0, -0.68, 0, -0.92)),
    "diamond": _polygon(0, -1, 0.72, 0, 0, 1, -0.72, 0),
    "waves": _wave(-0.58) + _wave(0) + _wave(0.58),
    "cherries": _disc(-0.5, 0.55, 0.42)
    + _disc(0.5, 0.5, 0.42)
    + _line(0.14, -0.5, 0.3, 0.2, -0.88, 0.5, 0.3),
    "house": _polygon(0, -0.95, 1, 0, -1, 0)
    + _box(-0.68, -0.05, 0.68, 0.9)
    + _cut(_box(-0.2, 0.25, 0.2, 0.95)),
    "cat": _disc(0, 0.18, 0.76)
    + _mirrored(_polygon(0.8, -0.95, 0.74, 0.1, 0.1, -0.5))
    + _cut(_mirrored(_disc(0.3, 0.08, 0.14)) + _polygon(-0.14, 0.38, 0.14, 0.38, 0, 0.56)),
    "anchor": _stroke(0.22, _arc(0, 0.1, 0.78, 90, 270))
    + _line(0.22, 0, -0.6, 0, 0.85)
    + _line(0.2, -0.4, -0.3, 0.4, -0.3)
    + _disc(0, -0.75, 0.25),
    "crown": _mirrored(_polygon(0, -0.8, 0.42, 0, 0.98, -0.55, 0.75, 0.72, 0, 0.72)),
    "spiral": _stroke(0.22, [_polar(0.08 + turn / 900, turn) for turn in range(0, 760, 15)]),
    "cross": _turned(_around(4, _line(0.4, 0, -0.9, 0, 0)), 45),
    "umbrella": _disc(0, 0, 0.95, -90, 90)
    + _stroke(0.18, [(0, 0), *_arc(-0.25, 0.62, 0.25, 90, 270)]),
    "arrow": _polygon(1, 0, 0.1, -0.85, 0.1, -0.32, -0.9, -0.32, -0.9, 0.32, 0.1, 0.32, 0.1, 0.85),
    "bell": _disc(0, -0.3, 0.55)
    + _mirrored(_polygon(0, -0.3, 0.55, -0.3, 0.62, 0.25, 0.92, 0.6, 0, 0.6))
    + _disc(0, 0.7, 0.27, 90, 270),
    "hourglass": _mirrored(_polygon(0, -0.9, 0.75, -0.9, 0.1, 0, 0.75, 0.9, 0, 0.9)),
    "snowflake": _around(
        6, _line(0.15, 0, 0, 0, -0.95) + _line(0.13, -0.24, -0.8, 0, -0.55, 0.24, -0.8)
    ),
    "circle": _disc(0, 0, 0.82),
    "cup": _disc(0.52, -0.05, 0.46)
    + _cut(_disc(0.52, -0.05, 0.24))
    + _box(-0.85, -0.7, 0.42, 0.2)
    + _disc(-0.215, 0.15, 0.635, 90, 270),
    "eye": _LENS + _cut(_disc(0, 0, 0.42)) + _disc(0, 0, 0.24),
    "boat": _polygon(-1, 0.4, 1, 0.4, 0.6, 0.9, -0.6, 0.9)
    + _polygon(0, -1, 0.8, 0.25, 0, 0.25)
    + _polygon(-0.16, -0.6, -0.16, 0.25, -0.75, 0.25),
    "tick": _line(0.4, -0.75, 0.05, -0.25, 0.62, 0.75, -0.62),
    "dots": _around(4, _disc(0.5, 0.5, 0.36)),
    "flag": _line(0.18, -0.68, -0.9, -0.68, 0.9)
    + _polygon(-0.68, -0.9, 0.9, -0.9, 0.45, -0.38, 0.9, 0.15, -0.68, 0.15),
    "lattice": _around(4, _line(0.22, -0.85, 0.36, 0.85, 0.36)),
    "butterfly": _mirrored(_disc(0.52, -0.35, 0.48) + _disc(0.4, 0.45, 0.36))
    + _cut(_box(-0.16, -1, 0.16, 1))
    + _line(0.17, 0, -0.55, 0, 0.65),
    "stairs": _polygon(
        -0.9, 0.9, -0.9, 0.3, -0.3, 0.3, -0.3, -0.3, 0.3, -0.3, 0.3, -0.9, 0.9, -0.9, 0.9, 0.9
    ),
    "magnet": _stroke(0.42, [(0.58, -0.72), *_arc(0, 0.15, 0.58, 90, 270), (-0.58, -0.72)])
    + _cut(_box(-1, -0.45, 1, -0.32)),
}
