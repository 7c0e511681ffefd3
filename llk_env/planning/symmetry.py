"""The ways to mirror a board that leave its game the same."""

import functools
import itertools
from collections.abc import Callable

import numpy as np

from llk_env.core.gravity import sweep_lanes
from llk_env.core.rules import Rules
from llk_env.core.types import Array, Board
from llk_env.kernels.children import write_keys
from llk_env.kernels.storage import workspace

_WAYS: dict[str, Callable[[Array], Array]] = {
    "left_right": np.fliplr,
    "up_down": np.flipud,
    "half_turn": lambda cells: np.rot90(cells, 2),
    "transpose": np.transpose,
    "anti_transpose": lambda cells: np.rot90(cells, 2).T,
    "turn_left": np.rot90,
    "turn_right": lambda cells: np.rot90(cells, -1),
}


@functools.lru_cache(maxsize=64)
def symmetries(shape: tuple[int, int], rules: Rules) -> dict[str, Array]:
    """For each way that the rules allow, the cell from which each cell takes its tile."""
    cells = np.arange(shape[0] * shape[1]).reshape(shape)
    sweeps = sweep_lanes(shape, rules.gravity)
    # Sweeps along one axis share no cell, so only the order of the two axes matters.
    stages = [
        [lane for lanes in group for lane in lanes]
        for _, group in itertools.groupby(sweeps, lambda lanes: abs(lanes[0, 1] - lanes[0, 0]))
    ]

    def falls(sources: Array) -> list[set[tuple[int, ...]]]:
        return [{tuple(sources.ravel()[lane]) for lane in stage} for stage in stages]

    mirrored = {name: way(cells) for name, way in _WAYS.items()}
    return {
        name: sources.ravel()
        for name, sources in mirrored.items()
        if sources.shape == shape and falls(sources) == falls(cells)
    }


def mirrored(boards: Board) -> list[Board]:
    """A stack in every mirror image of its shape, whatever the rules; itself first."""
    ways = symmetries(boards.shape[1:], Rules()).values()
    cells = boards.reshape(len(boards), -1)
    return [boards, *(cells[:, way].reshape(boards.shape) for way in ways)]


def keys_of(boards: Board) -> Array:
    """A `uint64` hash of each board, which renaming its kinds keeps."""
    keys = np.empty(len(boards), np.uint64)
    write_keys(workspace(boards.shape[1:], Rules()), boards, keys)
    return keys + np.uint64(boards.shape[2] << 32)  # the same cells in other rows differ


def canonical_keys(boards: Board) -> Array:
    """As `keys_of`, and the same for every mirror image too."""
    return np.min([keys_of(view) for view in mirrored(boards)], axis=0)
