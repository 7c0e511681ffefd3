"""Finds the row and column numbers that spreadsheets and data frames save around a board."""

import itertools
import re
from collections import Counter

from llk_env.board_files.labels import Reading, Row, cleaned, key_of, meaning
from llk_env.core.types import EMPTY, WALL

Sides = tuple[str, ...]  # some of "top", "bottom", "left" and "right"
_NUMBERED = re.compile(r"(\D*)(\d{1,4})(?:\.0+)?(\D*)")  # such as 3, V3, "row 3" or "Unnamed: 3"
_ENDS: tuple[Sides, ...] = (("top", "bottom"), ("top",), ("bottom",), ())
_FLANKS: tuple[Sides, ...] = (("left", "right"), ("left",), ("right",), ())


def with_corners(rows: list[Row]) -> list[Row]:
    """A printed table has nothing in its corners, so its lines of column numbers are short."""
    if len(rows) < 3:
        return rows
    width, mended = len(rows[1].fields), list(rows)
    for end in (0, -1):
        place, fields = rows[end]
        body = [row.fields for row in rows if len(row.fields) == width]
        has_numbers = counts_in_ones([each[0] for each in body if each])
        if has_numbers and 1 <= width - len(fields) <= 2 and counts_in_ones(fields):
            mended[end] = Row(place, ["", *fields, ""][:width])
    return mended


def without(sides: Sides, rows: list[Row]) -> list[Row]:
    top, bottom, left, right = (side in sides for side in ("top", "bottom", "left", "right"))
    kept = rows[top : len(rows) - bottom]
    return [Row(row.place, row.fields[left : len(row.fields) - right]) for row in kept]


def headed_sides(rows: list[Row], reading: Reading, paired: bool) -> Sides:
    """The sides of a rectangle of fields that hold headings.

    A line that counts up is a heading if the board is sound without it, and not with it. Numbers
    along both rows and columns, with an empty corner between them, are headings in any case.
    """
    if reading.headings is False:
        return ()
    choices = (ends + flanks for ends in _ENDS for flanks in _FLANKS)
    possible = sorted((each for each in choices if each and _may_be(each, rows)), key=len)[::-1]
    if not possible:
        return ()
    sound = [each for each in (*possible, ()) if _is_sound(without(each, rows), reading, paired)]
    if reading.headings:
        return next(filter(None, sound), possible[0])
    if _is_unmistakable(possible[0], rows) and (possible[0] in sound or not sound):
        return possible[0]
    if len(sound) > 1:
        raise ValueError(
            f"{named(sound[0], rows)} may be headings, or tiles. Say which with --headings or "
            "--no-headings (in Python, read_board's headings=)"
        )
    return sound[0] if sound else ()


def named(sides: Sides, rows: list[Row]) -> str:
    names = {"top": rows[0].place, "bottom": rows[-1].place}
    names |= {"left": "the first column", "right": "the last column"}
    return " and ".join(names[side] for side in sides)


def _lines(sides: Sides, rows: list[Row]) -> dict[str, list[str]]:
    """The fields along each of these sides, without the corners that two of them share."""
    across = without(tuple(each for each in sides if each in _FLANKS[0]), rows)
    down = without(tuple(each for each in sides if each in _ENDS[0]), rows)
    lines = {"top": across[0].fields, "bottom": across[-1].fields}
    lines |= {"left": [row.fields[0] for row in down], "right": [row.fields[-1] for row in down]}
    return {side: [cleaned(field) for field in lines[side]] for side in sides}


def _corners(sides: Sides, rows: list[Row]) -> list[str]:
    at = {"top": 0, "left": 0, "bottom": -1, "right": -1}
    pairs = itertools.product(set(sides) & set(_ENDS[0]), set(sides) & set(_FLANKS[0]))
    return [cleaned(rows[at[end]].fields[at[flank]]) for end, flank in pairs]


def _may_be(sides: Sides, rows: list[Row]) -> bool:
    inner, lines, corners = without(sides, rows), _lines(sides, rows), _corners(sides, rows)
    if not inner or not inner[0].fields:
        return False
    for one, other in (_ENDS[0], _FLANKS[0]):
        if one in lines and other in lines and lines[one] != lines[other]:
            return False
    tiles = {meaning(field) for row in inner for field in row.fields} - {EMPTY}
    if any(meaning(corner) in tiles for corner in corners):
        return False
    shortest = 2 if corners else 3
    return all(len(line) >= shortest and counts_in_ones(line) for line in lines.values())


def _is_unmistakable(sides: Sides, rows: list[Row]) -> bool:
    corners = _corners(sides, rows)
    return bool(corners) and not any(corners) and min(map(len, _lines(sides, rows).values())) > 2


def counts_in_ones(fields: list[str]) -> bool:
    """Whether they count up or down in ones: as numbers, as letters, or inside one pattern."""
    labels = [cleaned(field) for field in fields]
    matches = [found for label in labels if (found := _NUMBERED.fullmatch(label))]
    if len(matches) == len(labels) and len({(each[1], each[3]) for each in matches}) == 1:
        numbers = [int(each[2]) for each in matches]
    elif all(re.fullmatch("[A-Z]{1,2}|[a-z]", label) for label in labels):
        numbers = [26 * (len(each) - 1) * (ord(each[0]) - 64) + ord(each[-1]) for each in labels]
    else:
        return False
    return {after - before for before, after in itertools.pairwise(numbers)} in ({1}, {-1})


def _is_sound(rows: list[Row], reading: Reading, paired: bool) -> bool:
    """Whether every kind is paired; or, for a layout, whether there is one kind."""
    kinds = Counter[object]()
    for field in (field for row in rows for field in row.fields):
        try:
            kinds[key_of(field, "", reading)] += 1
        except ValueError:  # it is named once the headings are settled
            kinds[meaning(field)] += 2
    counts = [count for kind, count in kinds.items() if kind not in (EMPTY, WALL)]
    return bool(counts) and not any(count % 2 for count in counts) if paired else len(counts) == 1
