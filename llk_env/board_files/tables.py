"""From text to rows of fields: the separators, and the titles and size line above a board."""

import csv
import itertools
import re
from typing import NamedTuple

from wcwidth import iter_graphemes

from llk_env.board_files.arrays import array_in
from llk_env.board_files.headings import counts_in_ones
from llk_env.board_files.labels import Notify, Row, cleaned, tiles_in, unpaired
from llk_env.board_files.titles import is_title
from llk_env.core.types import MAX_SIDE

_MOST_LINES, _LONGEST_LINE = 10 * MAX_SIDE, 100 * MAX_SIDE
_WIDE_SEPARATORS = str.maketrans("，、；", ",,;")
_SIZE = re.compile(r'"?(\d{1,4})(?:\.0+)?"?\s*([x×*,;\s])\s*"?(\d{1,4})(?:\.0+)?"?[,;\s]*', re.I)
_SQUEEZED_CELLS = re.compile(r"(-?\d+|\S)(\s+(-?\d+|\S))+")


class Size(NamedTuple):
    """What a size line says. Either side may be the number of rows."""

    place: str
    sides: tuple[int, int]


class Sheet(NamedTuple):
    """A file's rows. They may still have headings and padding around the board."""

    rows: list[Row]
    size: Size | None


def sheet_of(text: str, notify: Notify) -> Sheet:
    filled = [line for line in text.split("\n") if line.strip()]
    if not filled:
        raise ValueError("the file is empty")
    if len(filled) > _MOST_LINES or max(map(len, filled)) > _LONGEST_LINE:
        raise ValueError(f"too large for a board, which has at most {MAX_SIDE} rows and columns")
    text = text.translate(_WIDE_SEPARATORS)
    array = array_in(text)
    if array is None:
        return _Table(text.split("\n"), notify).sheet()
    above, rows, declared = array
    size = declared and Size("its declaration", declared)
    for number, line in enumerate(above, 1):
        cells = re.findall(r"[^\s,;]+", line)
        if found := _SIZE.fullmatch(cleaned(line)):
            size = Size(f"line {number}", (int(found[1]), int(found[3])))
        elif cells and not is_title(line, cells, [row.fields for row in rows], True):
            raise ValueError(f"line {number} may hold tiles, but it stands outside the array")
    return Sheet(rows, size)


class _Table:
    def __init__(self, lines: list[str], notify: Notify) -> None:
        self._notify = notify
        self._separator = _separator([line for line in lines if line.strip()])
        self._lines = {
            number: line
            for number, line in enumerate(lines, 1)
            if line.strip() or (self._separator == "\t" and "\t" in line)
        }
        self._fields = {number: self._split(number, line) for number, line in self._lines.items()}

    def _split(self, number: int, line: str) -> list[str]:
        if self._separator == "":
            return list(iter_graphemes(line.strip().rstrip(",;")))
        if self._separator == " ":
            line = " ".join(line.strip().rstrip(",;").split())
        try:
            return next(csv.reader([line], delimiter=self._separator, skipinitialspace=True), [])
        except csv.Error as error:
            raise ValueError(f"line {number}: {error}") from None

    def sheet(self) -> Sheet:
        numbers, size = list(self._lines), None
        # Blank rows from a spreadsheet may lie above, or between, the title and the size.
        while len(filled := [n for n in numbers if "".join(self._fields[n]).strip()]) > 1:
            number, *below = filled
            if size is None and (sides := self._size_in(number, below)):
                size = Size(f"line {number}", sides)
            elif self._is_title(number, below, is_sized=size is not None):
                self._notify(f"line {number} was skipped as a title")
            else:
                break
            numbers = numbers[numbers.index(number) + 1 :]
        self._check_separators(numbers)
        self._check_is_one_board(numbers)
        return Sheet([Row(f"line {number}", self._fields[number]) for number in numbers], size)

    def _is_title(self, number: int, below: list[int], is_sized: bool) -> bool:
        cells, rows = self._fields[number], [self._fields[each] for each in below]
        filled = [cell for cell in cells if cleaned(cell)]
        is_full = len(filled) >= max(sum(map(bool, map(cleaned, row))) for row in rows) - 2
        if is_full and (counts_in_ones(filled) or (filled[2:] and counts_in_ones(filled[1:]))):
            return False  # it may be the columns' headings
        if not is_sized and len(below) > 1 and self._is_surely_a_size(below[0]):
            return True
        is_unbroken = all(each in self._lines for each in range(below[0], below[-1]))
        is_set_apart = is_unbroken and number + 1 not in self._lines
        return is_title(self._lines[number], cells, rows, is_set_apart)

    def _is_surely_a_size(self, number: int) -> bool:
        found = _SIZE.fullmatch(cleaned(self._lines[number]))
        return bool(found and found[2] in "xX×*" and self._separator)

    def _size_in(self, number: int, below: list[int]) -> tuple[int, int] | None:
        """Reads a size line. Over two columns, its numbers may be a row of tiles instead."""
        found = _SIZE.fullmatch(cleaned(self._lines[number]))
        if found is None:
            return None
        sides = int(found[1]), int(found[3])
        rows = [self._fields[each] for each in below]
        width = len(rows[-1])
        if width not in (len(self._fields[number]), 2) or self._is_surely_a_size(number):
            return sides
        height = sum(each > number for each in self._lines)
        # Blank rows and columns may be a spreadsheet's padding, or a part of the board.
        used = len({at for row in rows for at, field in enumerate(row) if cleaned(field)})
        counts = tiles_in(itertools.chain(*rows))
        fits = any(len(rows) <= a <= height and used <= b <= width for a, b in (sides, sides[::-1]))
        if not fits or unpaired(counts):
            return None
        all_words = all(isinstance(label, str) for label in counts)
        if sides[0] != sides[1] or all_words or below[0] > number + 1:
            return sides  # as a row, it would leave tiles unpaired
        raise ValueError(
            f"line {number} may be a size line or a row of the board; "
            f"write the size as {sides[0]}x{sides[1]}, or put {len(below) + 1}x{width} above it"
        )

    def _check_is_one_board(self, numbers: list[int]) -> None:
        if len({after - before for before, after in itertools.pairwise(numbers)}) < 2:
            return
        gap = next(number + 1 for number in numbers if number + 1 not in self._lines)
        above = [number for number in numbers if number < gap]
        is_sound = not unpaired(tiles_in(field for each in above for field in self._fields[each]))
        if is_sound and len(above) > 1 and len(numbers) % len(above) == 0:
            raise ValueError(
                f"line {gap} is blank, and the lines above it are a board by themselves. Remove "
                "the blank line; or, for several boards, use JSON or .npy"
            )
        self._notify(f"line {gap} is blank; the rows around it were read as one board")

    def _check_separators(self, numbers: list[int]) -> None:
        for start in (0, 1):
            between = {field for n in numbers for field in self._fields[n][start::2]}
            if between in ({"|"}, {":"}, {"/"}, {"\\"}) and len(self._fields[numbers[0]]) > 2:
                raise ValueError(
                    f"line {numbers[0]}: {between.pop()!r} seems to part the cells; "
                    "use spaces, commas, semicolons or tabs"
                )
        for number in numbers:
            for field in self._fields[number]:
                cell = field.strip()
                has_parts = _SQUEEZED_CELLS.fullmatch(cell) or ";" in cell or "\t" in cell
                if has_parts or (not self._separator and field.isspace()):
                    raise ValueError(f"line {number} mixes separators; use one sort, or no title")


def _separator(lines: list[str]) -> str:
    """Finds what parts the cells: a character, " " for any white space, or "" for nothing."""
    rows = [line for line in lines[:-1] if not _SIZE.fullmatch(cleaned(line))] + lines[-1:]

    def parts(pattern: str) -> bool:
        found = [bool(re.search(pattern, row)) for row in rows]
        return found[-1] or 2 * sum(found) > len(found)

    # Spaces between cells, with tabs among them or one separator closing each row.
    if all(_SQUEEZED_CELLS.fullmatch(row.strip().rstrip(",;")) for row in rows[len(rows) // 2 :]):
        spaced = any(re.search(r"[^\s,;] +[^\s,;]", row) for row in rows[len(rows) // 2 :])
        if spaced and not parts(r"[,;].*\S"):
            return " "
    for mark in "\t;,":
        if parts(r"\t.*\S" if mark == "\t" and parts("[;,]") else mark):
            return mark
    return " " if parts(r"\S\s+\S") else ""
