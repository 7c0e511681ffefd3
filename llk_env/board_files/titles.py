"""Tells a title above a board from a row of it. A line that may hold tiles is never a title."""

import re

from wcwidth import iter_graphemes

from llk_env.board_files.labels import Label, cleaned, form_of, tiles_in, unpaired

# Chinese has no spaces, so its usual titles, "level N" and the game's name, look like short rows.
_CHINESE_TITLE = re.compile("第.{1,6}[关關]|连连看|連連看")


def is_title(line: str, cells: list[str], below: list[list[str]], is_set_apart: bool) -> bool:
    """Whether a line cannot be a row of the board, not even a row with a mistake in it.

    `cells` are the line's fields, and `below` has those of each later line. `is_set_apart` says
    that a blank line follows it, and that none stands between the rows.
    """
    if _CHINESE_TITLE.search(line):
        return True
    rows = below[len(below) // 2 :]  # Further titles may lie above these.
    forms = {form_of(label) for row in rows for label in tiles_in(row)}
    width = max(map(_width, rows))
    if _is_typed_like_a_row(line, forms, width):
        return False

    known = {_folded(each) for row in below if len(row) == len(rows[-1]) for each in tiles_in(row)}
    tiles, filled = tiles_in(cells), sum(bool(cleaned(cell)) for cell in cells)
    words = [label for label in tiles.elements() if isinstance(label, str)]
    strangers = [word for word in words if _folded(word) not in known]
    # Prose is written unlike any tile: a word among numbers or letters, or a phrase among words.
    prose = [word for word in strangers if form_of(word) not in forms]
    surplus = 0 if len(cells) == len(rows[-1]) else abs(_width(cells) - width)
    if len(prose) == filled and (filled == 1 or surplus):
        return True

    # Dropping a row leaves a sound board only if the row's own tiles pair up. Each mistake in such
    # a row adds or loses a cell, or leaves at most two tiles unpaired.
    mistakes = surplus + max(unpaired(tiles) - surplus + 1, 0) // 2
    if mistakes < 2 and not (is_set_apart and prose):
        return False
    if surplus or is_set_apart:
        has_word = any(form_of(word) in ("word", "phrase") for word in strangers)
        return 4 * len(prose) >= filled or (has_word and strangers == words)
    return 2 * len(prose) >= filled == len(tiles)


def _is_typed_like_a_row(line: str, forms: set[str], width: int) -> bool:
    """Whether most of its labels come in pairs, with any separator or with none."""
    parts = re.findall(r'[^\s,;|"]+', line)
    if len(parts) != 1:
        return 2 * unpaired(tiles := tiles_in(parts)) < tiles.total() or not tiles
    tiles = tiles_in(parts := list(iter_graphemes(parts[0])))
    return len(parts) == width and not unpaired(tiles) and set(map(form_of, tiles)) <= forms


def _width(cells: list[str]) -> int:
    """Counts the cells, without the empty fields that a spreadsheet adds after them."""
    return max((place for place, cell in enumerate(cells, 1) if cleaned(cell)), default=0)


def _folded(label: Label) -> Label:
    return label.casefold() if isinstance(label, str) and len(label) > 1 else label
