"""Tells a title above a board from a row of it. A line that may hold tiles is never a title."""

import re
import unicodedata
from collections import Counter
from decimal import Decimal

from wcwidth import iter_graphemes

from llk_env.board_files.labels import cleaned, meaning

Label = Decimal | str
_NO_TILE = (0, -1, "#")
_ANY_SEPARATOR = re.compile(r"[\s,;|]+")


def is_title(line: str, cells: list[str], below: list[list[str]], is_set_apart: bool) -> bool:
    """Whether a line cannot be a row of the board, not even a row with a mistake in it.

    `cells` are the line's fields, and `below` has those of each later line. `is_set_apart` says
    that a blank line follows it, and that none stands between the rows.
    """
    rows = below[len(below) // 2 :]  # further titles may lie above these
    styles = {_style(label) for row in rows for label in _labels(row) if label not in _NO_TILE}
    width = max(map(_width, rows))
    known = {_folded(label) for row in below if len(row) == len(rows[-1]) for label in _labels(row)}
    if any(_is_plain_row(each, styles, width) for each in _other_splits(line)):
        return False

    labels = _labels(cells)
    strangers = [
        label
        for label in labels
        if isinstance(label, str) and label not in _NO_TILE and _folded(label) not in known
    ]
    # Prose is written unlike any tile: a word among numbers or letters, or a phrase among words.
    prose = [label for label in strangers if _style(label) not in styles]
    # Chinese has no longer form for a word, so its titles are written as its tiles are.
    words = [label for label in strangers if label in prose or _style(label) == "Lo"]
    surplus = 0 if len(cells) == len(rows[-1]) else abs(_width(cells) - width)
    if (len(labels) == 1 and prose) or (surplus and words == labels):
        return True

    # Dropping a row leaves a sound board only if the row's own tiles pair up. Each mistake in such
    # a row adds or loses a cell, or leaves at most two tiles unpaired.
    counts = Counter(_folded(label) for label in labels if label not in _NO_TILE)
    unpaired = sum(count % 2 for count in counts.values())
    mistakes = surplus + max(unpaired - surplus + 1, 0) // 2
    if mistakes < 2 and not (is_set_apart and prose):
        return False
    if surplus or is_set_apart:
        has_word = any(_style(label) in ("word", "phrase", "Lo") for label in strangers)
        has_tile = any(isinstance(label, str) and label in known for label in counts)
        return 4 * len(prose) >= len(labels) or (has_word and not has_tile)
    return 2 * len(prose) >= len(labels) == len(counts)


def _labels(cells: list[str]) -> list[Label]:
    return [meaning(cell) for cell in cells if cleaned(cell)]


def _width(cells: list[str]) -> int:
    """The number of cells, without the empty fields that a spreadsheet adds after them."""
    return max((place for place, cell in enumerate(cells, 1) if cleaned(cell)), default=0)


def _other_splits(line: str) -> list[list[str]]:
    """A row may have been typed with another separator than the rest, or with none."""
    parts = [part for part in _ANY_SEPARATOR.split(line) if part]
    return [parts, list(iter_graphemes(parts[0]))] if len(parts) == 1 else [parts]


def _is_plain_row(cells: list[str], styles: set[str], width: int) -> bool:
    labels = _labels(cells)
    tiles = Counter(label for label in labels if label not in _NO_TILE)
    is_paired = not any(count % 2 for count in tiles.values())
    return len(labels) == width and is_paired and set(map(_style, tiles)) <= styles


def _style(label: Label) -> str:
    if isinstance(label, Decimal):
        return "number"
    if len(list(iter_graphemes(label))) == 1:
        return unicodedata.category(label[0])
    return "phrase" if " " in label else "word"


def _folded(label: Label) -> Label:
    return label.casefold() if isinstance(label, str) and len(label) > 1 else label
