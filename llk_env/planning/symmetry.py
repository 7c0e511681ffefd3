"""The ways to mirror a board that leave its game the same."""

import functools
import itertools
from collections.abc import Callable

import numpy as np

from llk_env.core.gravity import sweep_lanes
from llk_env.core.rules import Rules
from llk_env.core.types import Array, Board
from llk_env.kernels.children import write_keys, write_lots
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
    """Lists the ways that the rules allow, each as the cell from which each cell takes its tile."""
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
    """Mirrors a stack in every way that keeps its shape, whatever the rules. It comes first."""
    ways = symmetries(boards.shape[1:], Rules()).values()
    cells = boards.reshape(len(boards), boards.shape[1] * boards.shape[2])
    return [boards, *(cells[:, way].reshape(boards.shape) for way in ways)]


def keys_of(boards: Board) -> Array:
    """Hashes each board into a `uint64`, which renaming its kinds keeps."""
    keys = np.empty(len(boards), np.uint64)
    write_keys(workspace(boards.shape[1:], Rules()), boards, keys)
    return keys


def lots_of(keys: Array, salt: int) -> Array:
    """Hashes each key and a salt into 48 bits that look random, and are the same everywhere."""
    lots = np.empty(len(keys), np.int64)
    write_lots(keys, np.array([salt % 2**64], np.uint64), lots)
    return lots


def canonical_keys(boards: Board) -> Array:
    """Hashes each board into a key that neither renaming its kinds nor mirroring it changes."""
    return np.min([keys_of(view) for view in mirrored(boards)], axis=0)
