"""Pads a board to a larger size, where that leaves it the same legal pairs after every move.

With a border the padding is empty, since a path that leaves the ring could as well follow it.
Without one it is walls. The board must also lie where its tiles fall as they did, and none can
fall into the padding.
"""

import itertools

import numpy as np

from llk_env.core import checks
from llk_env.core.gravity import sweep_lanes
from llk_env.core.rules import Rules
from llk_env.core.types import EMPTY, WALL, Array
from llk_env.tasks.grids import Boards

Shape = tuple[int, ...]


def padded_stack(boards: Boards, shape: Shape, rules: Rules) -> Array:
    """Stacks checked boards in one shape, and pads the smaller ones."""
    checks.size("the size that holds all the boards", *shape)
    if isinstance(boards, np.ndarray):
        return boards if boards.shape[1:] == shape else _padded(boards, shape, rules)
    by_size: dict[Shape, list[int]] = {}
    for index, board in enumerate(boards):
        by_size.setdefault(board.shape, []).append(index)
    parts = [
        _padded(np.stack([boards[at] for at in some]), shape, rules) for some in by_size.values()
    ]
    return np.concatenate(parts)[np.concatenate(list(by_size.values())).argsort()]


def _padded(boards: Array, shape: Shape, rules: Rules) -> Array:
    _, rows, cols = boards.shape
    top, left = _corner((rows, cols), shape, rules)
    checks.array_bytes("the padded boards", len(boards) * shape[0] * shape[1], "use fewer")
    stack = np.full((len(boards), *shape), EMPTY if rules.border else WALL, np.int8)
    stack[:, top : top + rows, left : left + cols] = checks.byte_stack("boards", boards)
    return stack


def _corner(small: Shape, large: Shape, rules: Rules) -> Shape:
    """Finds where a board's first cell goes. Along each side it tries the middle, then the ends."""
    sizes = "a board of {}x{}".format(*small), "{}x{}".format(*large)
    if small[0] > large[0] or small[1] > large[1]:
        raise ValueError("boards has {}, but rows and cols allow only {}".format(*sizes))
    offsets = [(out // 2 - own // 2, 0, out - own) for own, out in zip(small, large, strict=True)]
    for corner in itertools.product(*offsets):
        if _falls_alike(small, large, corner, rules):
            return corner
    raise ValueError(
        f"{sizes[0]} cannot be padded to {sizes[1]} under gravity={rules.gravity!r}: its tiles "
        "would fall into empty padding, and walls would block the paths round its border"
    )


def _falls_alike(small: Shape, large: Shape, corner: Shape, rules: Rules) -> bool:
    """Whether the large board's lanes move the small board's tiles just as its own lanes do."""
    numbers = np.full(large, -1)  # each cell's number in the small board
    inside = numbers[corner[0] : corner[0] + small[0], corner[1] : corner[1] + small[1]]
    inside[:] = np.arange(inside.size).reshape(small)
    lanes = set()
    for lane in itertools.chain(*sweep_lanes(large, rules.gravity)):
        cells = numbers.ravel()[lane]
        own = cells[cells >= 0]
        # A lane packs towards its first cell, and only walls would stop the tiles short of it.
        if rules.border and len(own) and cells[0] < 0:
            return False
        if len(own) > 1:
            lanes.add(tuple(own))
    return lanes == set(map(tuple, itertools.chain(*sweep_lanes(small, rules.gravity))))
