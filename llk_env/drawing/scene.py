"""What there is to draw of a game."""

import itertools
from dataclasses import dataclass

from llk_env.core.types import EMPTY, HIDDEN, Array, Cell


@dataclass(frozen=True)
class Scene:
    board: Array
    shuffles_left: int
    path: list[Cell] | None = None  # of the last link
    linked_kind: int = EMPTY
    selected: Cell | None = None

    @property
    def pairs_left(self) -> int:
        return int(((self.board > EMPTY) | (self.board == HIDDEN)).sum()) // 2


def trail_of(path: list[Cell]) -> dict[Cell, str]:
    """Gives every cell on a path the mark that shows it in text."""
    trail = {}
    for start, end in itertools.pairwise(path):
        top, left = min(start, end)
        bottom, right = max(start, end)
        for cell in itertools.product(range(top, bottom + 1), range(left, right + 1)):
            trail[cell] = "-" if top == bottom else "|"
    return trail | dict.fromkeys(path, "+") | dict.fromkeys(path[:1] + path[-1:], "*")
