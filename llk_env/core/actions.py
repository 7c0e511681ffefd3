"""Action numbers: one for each pair of cells, in the order of `np.triu_indices(cells, 1)`."""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from llk_env.core import checks
from llk_env.core.types import Array


def count_actions(shape: tuple[int, ...]) -> int:
    cells = shape[-2] * shape[-1]
    return cells * (cells - 1) // 2


@functools.lru_cache(maxsize=8)
def action_cells(cells: int) -> tuple[Array, Array]:
    """The two cell numbers of every action."""
    first, second = np.triu_indices(cells, 1)
    return first, second


def action_number(a: Any, b: Any, cells: int) -> Any:
    """The action of two different cell numbers, or of arrays of them, in either order."""
    low, high = np.minimum(a, b), np.maximum(a, b)
    return low * (2 * cells - low - 1) // 2 + high - low - 1


def encode(a: Any, b: Any, shape: tuple[int, int]) -> Any:
    """The action of two cells; or of two arrays of cells, shape (..., 2)."""
    if checks.as_array("a", a).ndim < 2 and checks.as_array("b", b).ndim < 2:
        cells = checks.cell("a", a, shape), checks.cell("b", b, shape)
        if cells[0] == cells[1]:
            raise ValueError(f"a and b must be different cells, got {cells[0]} twice")
        first, second = (row * shape[1] + col for row, col in cells)
        return int(action_number(first, second, shape[0] * shape[1]))
    numbers = _cell_numbers("a", a, shape), _cell_numbers("b", b, shape)
    shapes = [each.shape for each in numbers]
    try:
        np.broadcast_shapes(*shapes)
    except ValueError:
        raise ValueError(f"a and b must hold as many cells, got {shapes}") from None
    if (same := numbers[0] == numbers[1]).any():
        place = np.argwhere(same)[0].tolist()
        raise ValueError(f"a and b must be different cells, but are the same at {place}")
    return action_number(*numbers, shape[0] * shape[1])


def _cell_numbers(name: str, value: Any, shape: tuple[int, int]) -> Array:
    cells = checks.integers(name, value)
    if cells.shape[-1:] != (2,):
        raise ValueError(f"{name} must hold cells, with shape (..., 2); got {cells.shape}")
    checks.within(f"the row of {name}", cells[..., 0], 0, shape[0] - 1)
    checks.within(f"the column of {name}", cells[..., 1], 0, shape[1] - 1)
    return cells[..., 0] * shape[1] + cells[..., 1]


def decode(action: Any, shape: tuple[int, int]) -> Any:
    """The two cells of an action; or two arrays of cells, in which -1 stays (-1, -1)."""
    rows, cols = shape
    last = count_actions(shape) - 1
    first, second = action_cells(rows * cols)
    if type(action) is int or checks.as_array("action", action).ndim == 0:
        action = checks.integer("action", action, 0, last)
        return divmod(int(first[action]), cols), divmod(int(second[action]), cols)
    actions = checks.integers("actions", action)
    checks.within("actions", actions, -1, last)
    cells = (np.stack(np.divmod(each[actions], cols), axis=-1) for each in (first, second))
    return tuple(np.where(actions[..., None] < 0, -1, each) for each in cells)


def padded(owners: Array, values: Array, count: int) -> NDArray[np.int32]:
    """Arranges values, listed owner by owner, as a row for each owner, padded with -1."""
    lengths = np.bincount(owners, minlength=count)
    table = np.full((count, lengths.max(initial=1)), -1, np.int32)
    table[np.arange(table.shape[1]) < lengths[:, None]] = values
    return table


def compact(masks: Array) -> NDArray[np.int32]:
    """Turns dense masks, shape (boards, actions), into legal actions padded with -1."""
    owners, actions = np.divmod(np.flatnonzero(masks.astype(bool, copy=False)), masks.shape[1])
    return padded(owners, actions, len(masks))


def dense_masks(legal: Array, action_count: int, dtype: type = bool) -> Array:
    """Turns legal actions padded with -1, shape (..., most), into masks, (..., actions)."""
    masks: Array = np.zeros((*legal.shape[:-1], action_count), dtype)
    masks[(*np.nonzero(legal >= 0)[:-1], legal[legal >= 0])] = 1
    return masks


def offered_actions(info: Mapping[str, Any]) -> NDArray[np.int32]:
    """The actions that an info's mask allows, whether that is dense, compact or both.

    For one game, shape (count,). For a batch, (boards, most), with each row padded with -1.
    """
    dense = np.asarray(info["action_mask"]) if "action_mask" in info else None
    if dense is not None and "legal_actions" not in info:
        if dense.ndim == 1:
            return np.flatnonzero(dense.astype(bool)).astype(np.int32)
        return compact(dense)
    legal, counts = np.atleast_2d(info["legal_actions"]), np.atleast_1d(info["legal_count"])
    legal = legal[:, : counts.max(initial=1)]
    owners, places = np.nonzero((legal >= 0) & (np.arange(legal.shape[1]) < counts[:, None]))
    actions = legal[owners, places]
    kept = slice(None) if dense is None else np.atleast_2d(dense)[owners, actions] != 0
    if np.ndim(info["legal_count"]) == 0:
        return actions[kept].astype(np.int32)
    return padded(owners[kept], actions[kept], len(legal))
