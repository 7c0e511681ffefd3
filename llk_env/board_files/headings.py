"""Leaves out the row and column numbers that spreadsheets and data frames save with a board."""

import itertools
import re
from collections import Counter

from llk_env.board_files.labels import Notify, Reading, Row, cleaned, key_of, meaning
from llk_env.core.types import EMPTY, WALL

_NUMBERED = re.compile(r"(\D*)(\d{1,4})(?:\.0+)?(\D*)")  # such as 3, V3, "row 3" or "Unnamed: 3"


def without_headings(rows: list[Row], reading: Reading, notify: Notify, paired: bool) -> list[Row]:
    """A line that counts up is a heading if the board is sound without it, and not with it."""
    if reading.headings is False or len(rows) < 2:
        return rows
    top, *body = rows
    if len(top.fields) == len(body[0].fields) - 1 and _counts([row.fields[0] for row in body]):
        top = Row(top.place, ["", *top.fields])  # a printed data frame has nothing in its corner
    if len({len(row.fields) for row in (top, *body)}) > 1:
        return rows
    columns = [row.fields[0] for row in (top, *body)]
    readings = {}
    if _counts(top.fields[1:]) and _counts(columns[1:]):
        readings[f"{top.place} and the first column"] = _without_first_column(body)
    if len(top.fields) > 2 and _counts(top.fields):
        readings[top.place] = body
    if len(columns) > 2 and _counts(columns):
        readings["the first column"] = _without_first_column(rows)
    sound = [name for name, board in readings.items() if _is_sound(board, reading, paired)]
    # No row of tiles looks like this, so it settles the matter even if the board has a fault.
    is_plain = not cleaned(top.fields[0]) and min(len(body), len(top.fields) - 1) > 2
    if readings and (reading.headings or is_plain):
        name = (sound or [*readings])[0]
        if not (sound or reading.headings) and _is_sound(rows, reading, paired):
            return rows
    elif not sound:
        return rows
    elif top is rows[0] and _is_sound(rows, reading, paired):
        raise ValueError(
            f"{sound[0]} may be headings, or tiles. Say which with --headings or --no-headings "
            "(in Python, read_board's headings=)"
        )
    else:
        name = sound[0]
    notify(f"headings were left out: {name}")
    return readings[name]


def _without_first_column(rows: list[Row]) -> list[Row]:
    return [Row(row.place, row.fields[1:]) for row in rows]


def _counts(fields: list[str]) -> bool:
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
