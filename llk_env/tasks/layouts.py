"""Built-in layouts: `o` gets a tile, `.` stays empty, `#` is a wall. All are 11x19."""

import numpy as np

from llk_env.core.types import EMPTY, WALL, Array

# Each drawing is the left half and the middle column; the right half mirrors it.
_HALVES = {
    "diamond": """
        .........o
        .......ooo
        .....ooooo
        ...ooooooo
        .ooooooo..
        .oooooo...
        .ooooooo..
        ...ooooooo
        .....ooooo
        .......ooo
        .........o""",
    "heart": """
        ..........
        ....ooo...
        ...ooooo..
        ..ooooooo.
        ..oooooooo
        ...ooooooo
        ....oooooo
        ......oooo
        .......ooo
        ........oo
        ..........""",
    "butterfly": """
        ..........
        .oooo...o.
        .ooooo...o
        .oooooo..o
        ..oooooo.o
        .....ooo..
        ...ooooo.o
        ..ooooo..o
        ..oooo...o
        ...oo.....
        ..........""",
    "islands": """
        ..........
        .ooooo..oo
        .ooooo..oo
        .ooooo..oo
        .ooooo..oo
        ..........
        .ooooo..oo
        .ooooo..oo
        .ooooo..oo
        .ooooo..oo
        ..........""",
    "courtyard": """
        ..........
        .ooooooooo
        .ooooooooo
        .oo.......
        .oo.##.ooo
        .oo.##.oo#
        .oo.##.ooo
        .oo.......
        .ooooooooo
        .ooooooooo
        ..........""",
    "lantern": """
        .........#
        ......####
        ....oooooo
        ...ooo.ooo
        ..ooo.oooo
        ..ooo.ooo.
        ..ooo.oooo
        ...ooo.ooo
        ....oooooo
        ......####
        ..........""",
}
# The shapes of LianLianKan-Shapes-v0. Changing this list, or a drawing, changes its episodes.
_SHAPES = ("diamond", "heart", "butterfly", "islands", "courtyard", "lantern")
LAYOUTS = ("full", "shapes", *_HALVES)


def built_in(name: str) -> Array:
    """The layouts that a name other than "full" stands for, shape (count, rows, cols)."""
    return np.stack([_drawn(shape) for shape in (_SHAPES if name == "shapes" else (name,))])


def _drawn(name: str) -> Array:
    values = {"o": 1, ".": EMPTY, "#": WALL}
    rows = [half + half[-2::-1] for half in _HALVES[name].split()]
    return np.array([[values[mark] for mark in row] for row in rows], np.int8)
