"""Finds the row and column headings that spreadsheets and data frames save around a board."""

import itertools
import math
import re
import unicodedata

from llk_env.board_files.labels import Reading, Row, cleaned, form_of, is_zero, tiles_in, unpaired

Sides = tuple[str, ...]  # some of "top", "bottom", "left" and "right"
_NUMBERED = re.compile(r"(\D*)(\d{1,4})(?:\.0+)?(\D*)")  # such as 3, V3, "row 3" or "Unnamed: 3"
_ENDS: tuple[Sides, ...] = (("top", "bottom"), ("top",), ("bottom",), ())
_FLANKS: tuple[Sides, ...] = (("left", "right"), ("left",), ("right",), ())


def with_corners(rows: list[Row]) -> list[Row]:
    """Fills in the corners that a printed table leaves out of its lines of column headings."""
    if len(rows) < 3:
        return rows
    width, mended = len(rows[1].fields), list(rows)
    for end in (0, -1):
        place, fields = rows[end]
        column = [row.fields[0] for row in rows if len(row.fields) == width > 0]
        is_alike = len(set(fields[:3])) == 3 and column[:3] == fields[:3]
        is_counted = counts_in_ones(column) and counts_in_ones(fields)
        if 1 <= width - len(fields) <= 2 and (is_alike or is_counted):
            mended[end] = Row(place, ["", *fields, ""][:width])
    return mended


def without(sides: Sides, rows: list[Row]) -> list[Row]:
    top, bottom, left, right = (side in sides for side in ("top", "bottom", "left", "right"))
    kept = rows[top : len(rows) - bottom]
    return [Row(row.place, row.fields[left : len(row.fields) - right]) for row in kept]


def headed_sides(rows: list[Row], reading: Reading, paired: bool) -> Sides:
    """Finds the sides of a rectangle of fields that hold headings.

    A line that counts up is a heading if the board is sound without it, and not with it. Such
    lines along both rows and columns, with an empty corner between them, are headings in any case.
    Of other labels, only their place shows that they may be headings, so the user is asked.
    """
    if reading.headings is False:
        return ()
    choices = sorted((ends + flanks for ends in _ENDS for flanks in _FLANKS), key=len)[::-1]
    placed = [each for each in choices if each and _may_be(each, rows)]
    counted = [each for each in placed if all(map(counts_in_ones, _lines(each, rows)))]
    flaws = {each: _flaws(without(each, rows), reading, paired) for each in (*placed, ())}
    sound = [each for each in (*counted, ()) if not flaws[each]]
    doubtful = [each for each in placed if not flaws[each]]
    doubtful = [each for each in doubtful if not sound or _is_framed(each, rows)]
    if reading.headings:
        return next(filter(None, sound + doubtful + counted), ())
    most = counted[0] if counted else ()
    is_plain = set(_corners(most, rows)) == {""} and min(map(len, _lines(most, rows))) > 2
    if is_plain and (most in sound or not sound):
        return most
    if len(sound) > 1 or (doubtful and not any(sound)):
        raise ValueError(
            f"{named(next(filter(None, sound + doubtful)), rows)} may be headings, or tiles. Say "
            "which with --headings or --no-headings (in Python, read_board's headings=)"
        )
    return min([(), *counted], key=flaws.__getitem__)  # An error then names the likeliest cause.


def named(sides: Sides, rows: list[Row]) -> str:
    names = {"top": rows[0].place, "bottom": rows[-1].place}
    names |= {"left": "the first column", "right": "the last column"}
    return " and ".join(names[side] for side in sides)


def _lines(sides: Sides, rows: list[Row]) -> list[list[str]]:
    """Lists the fields along each side, without the corners that two of them share."""
    across = without(tuple(each for each in sides if each in _FLANKS[0]), rows)
    down = without(tuple(each for each in sides if each in _ENDS[0]), rows)
    lines = {"top": across[0].fields, "bottom": across[-1].fields}
    lines |= {"left": [row.fields[0] for row in down], "right": [row.fields[-1] for row in down]}
    return [[cleaned(field) for field in lines[side]] for side in sides]


def _corners(sides: Sides, rows: list[Row]) -> list[str]:
    at = {"top": 0, "left": 0, "bottom": -1, "right": -1}
    pairs = itertools.product(set(sides) & set(_ENDS[0]), set(sides) & set(_FLANKS[0]))
    return [cleaned(rows[at[end]].fields[at[flank]]) for end, flank in pairs]


def _may_be(sides: Sides, rows: list[Row]) -> bool:
    """Whether each side names its rows or columns apart, and opposite sides do so alike."""
    inner, corners = without(sides, rows), _corners(sides, rows)
    lines = dict(zip(sides, _lines(sides, rows), strict=True))
    for one, other in (_ENDS[0], _FLANKS[0]):
        if one in lines and other in lines and lines[one] != lines[other]:
            return False
    shortest = 2 if corners else 3
    return (
        all(all(line) and len(set(line)) == len(line) >= shortest for line in lines.values())
        and bool(inner and inner[0].fields)
        and not tiles_in(corners) & tiles_in(field for row in inner for field in row.fields)
    )


def _is_framed(sides: Sides, rows: list[Row]) -> bool:
    """Whether the sides meet in empty corners, or run along both axes with the same labels."""
    corners, lines = _corners(sides, rows), _lines(sides, rows)
    return bool(corners) and (not any(corners) or (lines[0] == lines[-1] and len(lines[0]) > 2))


def counts_in_ones(fields: list[str]) -> bool:
    """Whether they count up or down in ones: as numbers, as letters, or inside one pattern."""
    labels = [cleaned(field) for field in fields]
    matches = [found for label in labels if (found := _NUMBERED.fullmatch(label))]
    if len(matches) == len(labels) and len({(each[1], each[3]) for each in matches}) == 1:
        numbers = [float(each[2]) for each in matches]
    elif all(re.fullmatch(r"[A-Z]{2}|\w", label) for label in labels):
        numbers = [unicodedata.numeric(each[-1], ord(each[-1])) for each in labels]
    else:
        return False
    return {b - a for a, b in itertools.pairwise(numbers)} in ({1}, {-1}, {1, -25})  # Z, then AA


def _flaws(rows: list[Row], reading: Reading, paired: bool) -> float:
    """Counts the unpaired kinds; or, for a layout, the kinds beyond one. A sound board has none."""
    fields = [cleaned(field) for row in rows for field in row.fields]
    fields = [each for each in fields if reading.answer(each) in (None, "kind")]
    unmarked = (each for each in fields if form_of(each) not in ("sign", "shape"))
    tiles = tiles_in(unmarked) or tiles_in(fields)  # A mark among tiles gets its own question.
    if reading.zero == "kind":
        tiles.update("0" for field in fields if is_zero(field))
    return (unpaired(tiles) if paired else len(tiles) - 1) if tiles else math.inf
