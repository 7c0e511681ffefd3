"""From a layout and a number of kinds to the tiles that a deal shuffles."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from llk_env.core import checks
from llk_env.core.types import EMPTY, Array, Board
from llk_env.tasks.layouts import built_in

_MOST_DERIVED_KINDS = 42


def decks_of(values: Mapping[str, Any]) -> Board:
    """Fills each layout with its tiles, in order, for the result of `with_defaults`."""
    return _decks(_layouts(values), values["kinds"])


def default_kinds(tiles: int) -> int:
    return min(max(tiles // 4, 1), _MOST_DERIVED_KINDS)


def _layouts(values: Mapping[str, Any]) -> Array:
    source = values["layout"]
    if isinstance(source, str) and source == "full":
        checks.size("rows x cols", values["rows"], values["cols"])
        return np.ones((1, values["rows"], values["cols"]), np.int8)
    if isinstance(source, str):
        return built_in(source)
    if source.max() > 1:
        raise ValueError(f"layout holds {source.max()}; allowed are 1 (tile), 0 and -1 (wall)")
    return checks.byte_stack("layout", source)


def _decks(layouts: Array, kinds: int | None) -> Board:
    starts = layouts.astype(np.int8, order="C")
    for start in starts:
        tiles = int((start > EMPTY).sum())
        if tiles % 2 or not tiles:
            raise ValueError(
                f"rows, cols and layout give {tiles} cells to fill ({len(start)}x{len(start[0])}), "
                "but tiles come in pairs: the number must be even, and at least 2"
            )
        if kinds and kinds > tiles // 2:
            raise ValueError(f"kinds must be from 1 to {tiles // 2}, the pairs dealt; got {kinds}")
        start[start > EMPTY] = np.arange(tiles) // 2 % (kinds or default_kinds(tiles)) + 1
    return starts
