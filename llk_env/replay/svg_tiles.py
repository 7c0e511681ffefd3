"""What a page needs to draw each sort of tile. `tiles.html` makes the drawings of it."""

import base64
import hashlib
import io
import itertools
from typing import Any

from wcwidth import wcswidth

from llk_env.core import extras
from llk_env.drawing import colours
from llk_env.drawing.glyphs import GLYPHS, Patch

_RADIUS = 64  # of an emblem, in a tile of side 200
_PICTURE_PIXELS = 128
_WIDE_LETTERS = "mwMW@"


def set_name(labels: dict[int, str], pictures: dict[str, bytes] | None) -> str:
    """Names a set of faces by its contents, so that the replays of a page share it."""
    return "llk-" + hashlib.sha256(repr((labels, pictures)).encode()).hexdigest()[:6]


def face_of(kind: int, label: str | None, picture: tuple[str, bytes] | None) -> dict[str, Any]:
    plain = {"paper": colours.IVORY, "edge": colours.IVORY_EDGE}
    if picture:
        return plain | {"picture": _small_copy(*picture)}
    if label:
        wide = sum(map(label.count, _WIDE_LETTERS)) / 2 + sum(map(str.isupper, label)) / 6
        size = min(125, int(265 / max(wcswidth(label) + wide, 1)))
        return plain | {"label": label, "ink": colours.label_ink(kind), "size": size}
    series, place = divmod(kind - 1, len(GLYPHS))
    ink, paper, edge = colours.emblem_colours(kind)
    layers = itertools.groupby(list(GLYPHS.values())[place], lambda patch: patch.inked)
    shapes = [(ink if inked else paper, "".join(map(_outline, some))) for inked, some in layers]
    return {"paper": paper, "edge": edge, "ink": ink, "shapes": shapes, "dots": series}


def _outline(patch: Patch) -> str:
    """Writes a patch as an SVG path. All run the same way round, or overlaps would be holes."""
    points = list(dict.fromkeys((round(x * _RADIUS), round(y * _RADIUS)) for x, y in patch.points))
    sides = list(itertools.pairwise([*points, points[0]]))
    if sum(x0 * y1 - x1 * y0 for (x0, y0), (x1, y1) in sides) < 0:
        points.reverse()
    moves = (f"{x1 - x0} {y1 - y0}" for (x0, y0), (x1, y1) in itertools.pairwise(points))
    return f"M{points[0][0]} {points[0][1]}l{' '.join(moves)}z".replace(" -", "-")


def _small_copy(name: str, data: bytes) -> str:
    extras.require("render", "a page with your own pictures", "PIL")
    from PIL import Image

    try:
        picture = Image.open(io.BytesIO(data)).convert("RGBA")
    except OSError as error:
        raise ValueError(f"cannot read the picture {name}: {error}") from None
    picture.thumbnail((_PICTURE_PIXELS, _PICTURE_PIXELS))
    picture.save(small := io.BytesIO(), "PNG")
    return f"data:image/png;base64,{base64.b64encode(small.getvalue()).decode()}"
