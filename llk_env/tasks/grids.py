"""Reads the arguments `boards` and `layout`, each of which is a name, arrays or a file."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from llk_env.board_files.formats import read_layouts, read_positions
from llk_env.board_files.labels import Reading
from llk_env.core import checks
from llk_env.core.types import Array
from llk_env.tasks.ids import BOARD_SETS
from llk_env.tasks.layouts import LAYOUTS

Boards = Array | list[Array]  # a stack; or a list, if their sizes differ
_NAMES = {"boards": BOARD_SETS, "layout": LAYOUTS}
_UNAIDED = Reading()


def with_files_read(arguments: Mapping[str, Any], reading: Reading = _UNAIDED) -> dict[str, Any]:
    """Replaces `boards` and `layout` by checked arrays, unless they are names."""
    given = dict(arguments)
    for name, names in _NAMES.items():
        source = given.get(name)
        if source is None or (isinstance(source, str) and source in names):
            continue
        if isinstance(source, str | os.PathLike):
            if not os.path.exists(path := os.fspath(source)):
                raise ValueError(
                    f"{name} must be one of {', '.join(names)}, an array or a file; "
                    f"there is no file {path!r}{checks.suggestion(path, names)}"
                )
            source = (read_positions if name == "boards" else read_layouts)(path, reading)
        given[name] = _boards(source) if name == "boards" else _layouts(source)
    return given


def _boards(source: Any) -> Boards:
    """Checks one board, a stack, or a list of boards of several sizes."""
    if (
        isinstance(source, list | tuple)
        and source
        and checks.as_array("boards", source[0]).ndim == 2
    ):
        boards = [checks.as_array(f"boards[{at}]", each) for at, each in enumerate(source)]
        if len({each.shape for each in boards}) > 1:
            return [checks.grids(f"boards[{at}]", each) for at, each in enumerate(boards)]
        source = boards
    return _stack("boards", source)


def _layouts(source: Any) -> Array:
    is_mask = isinstance(source, np.ndarray) and source.dtype == np.bool_
    return _stack("layout", source.astype(np.int8) if is_mask else source)


def _stack(name: str, source: Any) -> Array:
    grids = checks.grids(name, source, (2, 3))
    return grids.reshape(-1, *grids.shape[-2:]).copy()
