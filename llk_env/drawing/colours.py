"""The colours of tiles, for frames and pages alike."""

from llk_env.drawing.glyphs import GLYPHS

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
IVORY, IVORY_EDGE, _SLATE = (252, 248, 236), (196, 182, 150), (34, 36, 48)
STONE, MORTAR = (112, 118, 128), (70, 76, 86)
BACK, BACK_LINE, BACK_EDGE = (44, 74, 132), (118, 152, 208), (26, 44, 86)


def blend(one: Colour, other: Colour, share: float) -> Colour:
    red, green, blue = (round(a + (b - a) * share) for a, b in zip(one, other, strict=True))
    return red, green, blue


def ink_of(kind: int) -> Colour:
    return INKS[(kind - 1) % len(INKS)]


def emblem_colours(kind: int) -> tuple[Colour, Colour, Colour]:
    """Returns a kind's ink, paper and edge. Past 42 kinds, emblems recur on another ground."""
    series = (kind - 1) // len(GLYPHS)
    colour = ink_of(kind)
    ink, paper = (
        (colour, IVORY),
        (IVORY, colour),
        (blend(colour, IVORY, 0.5), _SLATE),
        (_SLATE, (250, 214, 90)),
    )[series]
    return ink, paper, blend(paper, (0, 0, 0), 0.35) if series else IVORY_EDGE


def label_ink(kind: int) -> Colour:
    """Returns an ink darker than an emblem's, since letters are thin."""
    return blend(ink_of(kind), (0, 0, 0), 0.25)
