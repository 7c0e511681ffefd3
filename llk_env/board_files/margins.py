"""Cuts the board out of a sheet: its headings go, and so does a spreadsheet's padding."""

from typing import NamedTuple

from llk_env.board_files.headings import headed_sides, named, with_corners, without
from llk_env.board_files.labels import Notify, Reading, Row, check_widths, cleaned
from llk_env.board_files.tables import Sheet, Size


class _Padding(NamedTuple):
    """How many outer lines hold nothing but empty fields, on each side."""

    top: int = 0
    bottom: int = 0
    left: int = 0
    right: int = 0


def board_rows(sheet: Sheet, reading: Reading, notify: Notify, paired: bool) -> list[Row]:
    """Returns the board's own rows. `paired` is false for a layout, whose tiles are all alike."""
    rows, padding = _trimmed(sheet.rows)
    is_settled = sheet.size and reading.headings is None and _windows(sheet.size, rows, padding)
    if sides := () if is_settled else headed_sides(rows, reading, paired):
        notify(f"headings were left out: {named(sides, rows)}")
        rows = without(sides, rows)
    # Headings show how far the board reaches along them, and nothing beyond them belongs to it.
    padding = padding._replace(**dict.fromkeys(sides, 0))
    if {"top", "bottom"} & set(sides):
        padding = padding._replace(left=0, right=0)
    if {"left", "right"} & set(sides):
        padding = padding._replace(top=0, bottom=0)
    if sheet.size:
        return _padded(rows, _kept_for(sheet.size, rows, padding))
    if padding == _Padding():
        return rows
    is_closing_separator = padding == _Padding(right=1)
    if not (paired or is_closing_separator):
        return _padded(rows, padding)
    if not is_closing_separator and not all(cleaned(each) for row in rows for each in row.fields):
        raise ValueError(
            f"the fields around {rows[0].place} to {rows[-1].place} are empty, and so are some "
            "inside. The outer ones may be padding, or empty cells of the board. Say which with a "
            f"size line above the board, such as {len(rows)}x{len(rows[0].fields)}"
        )
    notify("outer lines of empty fields were left out as padding; to keep any, add a size line")
    return rows


def _trimmed(rows: list[Row]) -> tuple[list[Row], _Padding]:
    """Cuts off the outer lines of empty fields, and counts them."""
    filled = [at for at, row in enumerate(rows) if any(map(cleaned, row.fields))]
    if not filled:
        raise ValueError("there is no board in it")
    top, bottom = filled[0], len(rows) - 1 - filled[-1]
    rows = with_corners(rows[top : len(rows) - bottom])
    # Where a separator follows every cell, the very last may lack one, as in a list.
    is_closed = all(len(row.fields) > 1 and not cleaned(row.fields[-1]) for row in rows[:-1])
    last = rows[-1].fields
    if is_closed and len(last) == len(rows[0].fields) - 1 and cleaned(last[-1]):
        rows = [*(Row(row.place, row.fields[:-1]) for row in rows[:-1]), rows[-1]]
    check_widths(rows)
    columns = zip(*(row.fields for row in rows), strict=True)
    filled = [at for at, column in enumerate(columns) if any(map(cleaned, column))]
    padding = _Padding(top, bottom, filled[0], len(rows[0].fields) - 1 - filled[-1])
    return [Row(row.place, row.fields[filled[0] : filled[-1] + 1]) for row in rows], padding


def _padded(rows: list[Row], kept: _Padding) -> list[Row]:
    wider = [Row(row.place, [""] * kept.left + row.fields + [""] * kept.right) for row in rows]
    blank = [Row("an empty row", [""] * len(wider[0].fields))]
    return blank * kept.top + wider + blank * kept.bottom


def _windows(size: Size, rows: list[Row], padding: _Padding) -> set[_Padding]:
    """Lists each way to keep some of the padding, so that the board has the stated size."""
    found = set()
    for height, width in (size.sides, size.sides[::-1]):
        down, across = height - len(rows), width - len(rows[0].fields)
        is_closed = padding.right > 0 and across == padding.left + padding.right - 1
        for top in range(max(down - padding.bottom, 0), min(down, padding.top) + 1):
            for left in range(max(across - padding.right, 0), min(across, padding.left) + 1):
                if left == padding.left or not is_closed:
                    found.add(_Padding(top, down - top, left, across - left))
    return found


def _kept_for(size: Size, rows: list[Row], padding: _Padding) -> _Padding:
    windows = _windows(size, rows, padding)
    if len(windows) == 1:
        return windows.pop()
    stated = "{} gives the size {}x{}".format(size.place, *size.sides)
    if windows:
        raise ValueError(
            f"{stated}, but not which of the empty lines around the board belong to it. "
            "Write . in a cell of each one that does"
        )
    found = f"{len(rows)}x{len(rows[0].fields)}"
    raise ValueError(f"{stated}, or is a ragged row, but the board below it is {found}")
