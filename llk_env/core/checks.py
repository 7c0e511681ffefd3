"""Checks of users' values. Compiled code checks no bounds, so everything passes here first."""

import difflib
import math
import numbers
import operator
import re
import reprlib
from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from llk_env.core.types import (
    HIDDEN,
    MAX_ARRAY_BYTES,
    MAX_CELLS,
    MAX_KINDS,
    MAX_SIDE,
    WALL,
    Array,
    Board,
    Cell,
)

_BOOLS = bool | np.bool_
# Control codes, marks that turn the direction of writing, and bytes that were no text.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def shown(value: object) -> str:
    """A value as an error message quotes it: short, and without numpy's type names."""
    return reprlib.repr(value.item() if isinstance(value, np.generic) else value)


def integer(name: str, value: Any, low: int, high: int | None = None) -> int:
    try:
        number = None if isinstance(value, _BOOLS) else operator.index(value)
    except TypeError:
        number = None
    if number is not None and number >= low and (high is None or number <= high):
        return number
    allowed = f"an integer from {low}" + ("" if high is None else f" to {high}")
    fault = TypeError if number is None else ValueError
    raise fault(f"{name} must be {allowed}, got {shown(value if number is None else number)}")


def real(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number, got {shown(value)}")
    if not math.isfinite(value):
        raise ValueError(f"{name} must be a finite number, got {value}")
    return float(value)


def boolean(name: str, value: Any) -> bool:
    if not isinstance(value, _BOOLS):
        raise TypeError(f"{name} must be True or False, got {shown(value)}")
    return bool(value)


def suggestion(word: str, known: Collection[str]) -> str:
    close = difflib.get_close_matches(word, known, n=1)
    return f" (did you mean {close[0]!r}?)" if close else ""


def choice(name: str, value: Any, allowed: Collection[str]) -> str:
    if isinstance(value, str) and value in allowed:
        return str(value)
    message = f"{name} must be one of {', '.join(allowed)}; got {shown(value)}"
    if isinstance(value, str):
        raise ValueError(message + suggestion(value, allowed))
    raise TypeError(message)


def version(name: object, found: Any, newest: int = 1) -> None:
    """Refuses a version of one of our own formats that this release cannot read."""
    if found not in range(1, newest + 1):
        raise ValueError(
            f"{name} has format version {shown(found)}, but this release reads up to {newest}; "
            "upgrade llk-env"
        )


def size(name: str, rows: int, cols: int) -> None:
    if not (1 <= rows <= MAX_SIDE and 1 <= cols <= MAX_SIDE and rows * cols <= MAX_CELLS):
        raise ValueError(
            f"{name} is {rows}x{cols}, but rows and cols must each be from 1 to {MAX_SIDE}, "
            f"with at most {MAX_CELLS} cells in all"
        )


def array_bytes(what: str, count: int, advice: str) -> None:
    if count > MAX_ARRAY_BYTES:
        raise ValueError(
            f"{what} would take {count / 2**30:,.1f} GiB of memory, "
            f"and the limit is {MAX_ARRAY_BYTES // 2**30} GiB; {advice}"
        )


def as_array(name: str, value: Any) -> Array:
    try:
        return np.asarray(value)
    except ValueError:
        raise ValueError(f"{name} must have rows of equal length") from None


def grids(
    name: str,
    value: Any,
    dimensions: Collection[int] = (2,),
    empty: bool = False,
    lowest: int = WALL,
) -> Array:
    """Checks a board, or a stack of boards, and returns it as an integer array."""
    array = as_array(name, value)
    if array.ndim not in dimensions:
        wanted = " or ".join(f"{count}-D" for count in dimensions)
        raise ValueError(f"{name} must be a {wanted} array of integers, got shape {array.shape}")
    size(name, *array.shape[-2:])
    if array.size == 0:
        if empty:
            return array.astype(np.int8)
        raise ValueError(f"{name} holds no board")
    if array.dtype.kind not in "iu":
        raise TypeError(f"{name} must hold integers, got {array.dtype}")
    if array.min() == HIDDEN < lowest:
        raise ValueError(
            f"{name} has face-down tiles (-2), but this needs a whole board. "
            "Draw boards that fit what is seen with llk_env.planning.Model.sample"
        )
    if array.min() < lowest:
        raise ValueError(
            f"{name} holds {array.min()}; allowed are -1 (wall), 0 (empty) and kinds from 1"
        )
    return array


def byte_stack(name: str, boards: Array, kinds: int = MAX_KINDS) -> Board:
    """Converts the result of `grids` to the stack of bytes that kernels read."""
    fits = boards.dtype == np.int8 and kinds == MAX_KINDS
    if not fits and boards.size and boards.max() > kinds:
        raise ValueError(f"{name} has a tile of kind {boards.max()}, but kinds go up to {kinds}")
    return np.ascontiguousarray(boards if boards.ndim == 3 else boards[None], np.int8)


def integers(name: str, value: Any, shape: tuple[int, ...] | None = None) -> NDArray[np.int64]:
    """Checks an array of integers, and returns a new, contiguous one."""
    array = as_array(name, value)
    if array.dtype.kind not in "iu" and array.size:
        raise TypeError(f"{name} must be integers, got {array.dtype}")
    if shape is not None and array.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, got {array.shape}")
    if array.dtype == np.uint64:  # or the largest would wrap round to -1
        array = np.minimum(array, np.uint64(2**63 - 1))
    return array.astype(np.int64, order="C")


def within(name: str, values: Array, low: int, high: int, wanted: Array | bool = True) -> None:
    """Refuses the first of the `wanted` values that is out of range."""
    if (wrong := ((values < low) | (values > high)) & wanted).any():
        place = np.argwhere(wrong)[0].tolist()
        raise ValueError(f"{name}{place} must be from {low} to {high}, got {values[*place]}")


def paired(name: str, boards: Array) -> None:
    """Refuses a board, or any board of a stack, on which some tile could never be removed."""
    stack = boards.reshape(-1, boards.shape[-2] * boards.shape[-1])
    # Once sorted from the top, the tiles of a sound board come two by two.
    ordered = np.sort(np.maximum(stack, 0), axis=1)[:, ::-1]
    first = ordered[:, ::2]
    second = np.zeros_like(ordered[:, ::2])
    second[:, : stack.shape[1] // 2] = ordered[:, 1::2]
    if (odd := first != second).any():
        index, place = np.argwhere(odd)[0]
        kind = first[index, place]
        raise ValueError(
            f"{name if boards.ndim == 2 else f'{name}[{index}]'} leaves kind {kind} unpaired: it "
            f"has {(stack[index] == kind).sum()} of that tile, and every kind needs an even number"
        )


def cell(name: str, value: Any, shape: tuple[int, ...]) -> Cell:
    try:
        row, col = value
    except (TypeError, ValueError):
        raise TypeError(f"{name} must be a cell (row, col), got {shown(value)}") from None
    return (
        integer(f"the row of cell {name}", row, 0, shape[0] - 1),
        integer(f"the column of cell {name}", col, 0, shape[1] - 1),
    )


def flags(name: str, value: Any, count: int) -> Array:
    """Checks that there is one bool for each board of a batch, and returns a copy."""
    array = as_array(name, value)
    if array.dtype != np.bool_:
        raise TypeError(f"{name} must be an array of bool, got {array.dtype}")
    if array.shape != (count,):
        raise ValueError(f"{name} must have shape ({count},), got {array.shape}")
    return array.copy()


def shape(name: str, value: Any) -> tuple[int, int]:
    try:
        rows, cols = map(operator.index, value)
    except (TypeError, ValueError):
        raise TypeError(f"{name} must be (rows, cols), got {shown(value)}") from None
    size(name, rows, cols)
    return rows, cols


def printable(text: str) -> str:
    """Escapes whatever a terminal would obey in a user's text."""
    return _UNPRINTABLE.sub(lambda found: repr(found[0])[1:-1], text)
