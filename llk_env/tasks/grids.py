"""Reads the arguments `boards` and `layout`, each of which is a name, arrays or a file."""

import os
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from llk_env.board_files.formats import BoardFile, BoardFileNotice, read_boards, read_layouts
from llk_env.board_files.labels import Reading
from llk_env.core import checks
from llk_env.core.types import Array
from llk_env.tasks.arguments import OPTIONS, checked_arguments
from llk_env.tasks.ids import BOARD_SETS
from llk_env.tasks.layouts import LAYOUTS

Boards = Array | list[Array]  # a stack; or a list, if their sizes differ
_NAMES = {"boards": BOARD_SETS, "layout": LAYOUTS}
_UNAIDED = Reading()
PACK_VERSION = 1
_NOT_FOR_A_FILE = (
    "preset",
    "layout",
    "deal",
    "levels",
    "max_episode_steps",
    "render_mode",
    "pictures",
)


def with_files_read(arguments: Mapping[str, Any], reading: Reading = _UNAIDED) -> dict[str, Any]:
    """Replaces `boards` and `layout` by checked arrays, unless they are names.

    It adds the arguments that their files give, except for those that are already there.
    """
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
            if name == "boards":
                read = read_boards(path, reading)
                source = [each.with_small_kinds().board for each in read.boards]
            else:
                read = read_layouts(path, reading)
                source = np.minimum([each.board for each in read.boards], 1)
            given = arguments_in(read, path) | given
        given[name] = _boards(source) if name == "boards" else _layouts(source)
    return given


def arguments_in(read: BoardFile, path: object) -> dict[str, Any]:
    """Picks the game's arguments out of a file's keys, and checks them."""
    if type(version := read.keys.get("version")) is int and version > PACK_VERSION:
        checks.version(path, version, PACK_VERSION)
    for key in read.keys.keys() - OPTIONS.keys():
        hint = checks.suggestion(key.lower(), OPTIONS.keys() - {*_NOT_FOR_A_FILE, "boards"})
        if hint or key in ("env", "id"):
            notice = f"{path}: the key {key!r} is no argument of the game, and has no effect{hint}"
            warnings.warn(notice, BoardFileNotice, stacklevel=2)
    named = {name: value for name, value in read.keys.items() if name in OPTIONS}
    for name, value in named.items():
        # No file may make us read another.
        if name in _NOT_FOR_A_FILE or (name == "symbols" and isinstance(value, str)):
            raise ValueError(f"{path}: a board file cannot give {name}; remove that key")
    try:
        return checked_arguments(named)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{path}: {error}") from None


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
