"""From text to rows of labels: separators, and the titles and size lines above a board."""

import csv
import itertools
import re
import unicodedata
from collections import Counter
from decimal import Decimal

from wcwidth import iter_graphemes

from llk_env.board_files.labels import Notify, Row, cleaned, meaning
from llk_env.core.types import MAX_SIDE

_MOST_LINES, _LONGEST_LINE = 10 * MAX_SIDE, 100 * MAX_SIDE
_WIDE_SEPARATORS = str.maketrans("，、；", ",,;")
_SIZE = re.compile(r'"?(\d{1,4})(?:\.0+)?"?\s*([x×*,;\s])\s*"?(\d{1,4})(?:\.0+)?"?[,;\s]*', re.I)
_BRACKETED_ROW = re.compile(r"\[([^\[\]]*)\]")
_ARRAY_PUNCTUATION = re.compile(r"[\s\[\](),;]*((shape=\([\d, ]*\)|dtype=[\w'<>.]+)[\s,)]*)*")
_ARRAY_ITEM = re.compile(r"""'([^']*)'|"([^"]*)"|([^\s,]+)""")
_SQUEEZED_CELLS = re.compile(r"(-?\d+|\S)(\s+(-?\d+|\S))+")


def rows_of(text: str, notify: Notify) -> list[Row]:
    # One pair of brackets says nothing of rows, so the lines inside it do.
    if re.fullmatch(r"[^\[\]]*\[[^\[\]]*\][\s;]*", text):
        text = re.sub(r"\[|\][\s;]*", "", text)
    lines = text.translate(_WIDE_SEPARATORS).split("\n")
    filled = [line for line in lines if line.strip()]
    if not filled:
        raise ValueError("the file is empty")
    if len(filled) > _MOST_LINES or max(map(len, filled)) > _LONGEST_LINE:
        raise ValueError(f"too large for a board, which has at most {MAX_SIDE} rows and columns")
    return _printed_array(text) or _Table(lines, notify).rows()


def _printed_array(text: str) -> list[Row]:
    """The rows of a printed numpy array or list, wrapped or not; none if this is other text."""
    opening = re.search(r"\[\s*\[", text) or re.match(r"\s*\[", text)
    if opening is None:
        return []
    start = opening.start()
    if not _ARRAY_PUNCTUATION.fullmatch(_BRACKETED_ROW.sub("", text[start:]).replace("...", "")):
        return []
    rows = []
    for match in _BRACKETED_ROW.finditer(text, start):
        place = f"line {text.count(chr(10), 0, match.start()) + 1}"
        rows.append(Row(place, ["".join(item) for item in _ARRAY_ITEM.findall(match[1])]))
    if "..." in text[start:]:
        raise ValueError("numpy left cells out of this array ('...'); save it as .npy")
    if text.count("[", start) != text.count("]", start):
        raise ValueError(f"the brackets do not match; the file may be cut off after {place}")
    if text.count("[", start) > len(rows) + 1:
        raise ValueError("this array has more than two dimensions; save it as .npy or JSON")
    return rows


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

    def rows(self) -> list[Row]:
        numbers = list(self._lines)
        size, titled = None, False
        while len(numbers) > 1:
            # Blank rows from a spreadsheet may lie above, or between, the title and the size.
            head = next((at for at, n in enumerate(numbers) if not self._is_blank(n)), len(numbers))
            if head >= len(numbers) - 1:
                break
            number, below = numbers[head], numbers[head + 1 :]
            if size is None and (stated := self._size_line(number, below)):
                size = number, stated
            elif self._is_title(number, below):
                self._notify(f"line {number} was skipped as a title")
                titled = True
            else:
                break
            numbers = below
        rows = self._sized(numbers, *size) if size else self._unsized(numbers, titled)
        self._check_body(numbers)
        return rows

    def _is_blank(self, number: int) -> bool:
        return not "".join(self._fields[number]).strip()

    def _body(self, numbers: list[int], drop_last: bool = False) -> list[Row]:
        closed = self._closed_rows(numbers) if drop_last else []
        return [Row(f"line {n}", self._fields[n][: -1 if n in closed else None]) for n in numbers]

    def _closed_rows(self, numbers: list[int]) -> list[int]:
        """Where a separator follows every cell, the very last may lack one, as in a list."""
        is_short = len(self._fields[numbers[-1]]) == len(self._fields[numbers[0]]) - 1
        return numbers[:-1] if is_short else numbers

    def _ends_empty(self, numbers: list[int]) -> bool:
        rows = (self._fields[number] for number in self._closed_rows(numbers))
        return all(len(fields) > 1 and not fields[-1].strip() for fields in rows)

    def _unsized(self, numbers: list[int], titled: bool) -> list[Row]:
        while titled and len(numbers) > 1 and self._is_blank(numbers[0]):
            self._notify(f"line {numbers[0]} was skipped as a blank line under the title")
            numbers = numbers[1:]
        for number in {numbers[0], numbers[-1]}:
            if self._is_blank(number):
                self._notify(f"line {number} has only separators; it was read as an empty row")
        trailing = self._ends_empty(numbers)
        if trailing and self._closed_rows(numbers) == numbers:
            self._notify(
                "every row ends in a separator, so the empty last field was dropped; "
                "to keep it as a column, add a size line"
            )
        return self._body(numbers, trailing)

    def _fitted(self, numbers: list[int], size: tuple[int, int]) -> list[Row] | None:
        """The rows, if a size with rows or columns first can describe them."""
        for drop_last in (False, True) if self._ends_empty(numbers) else (False,):
            for height, width in (size, size[::-1]):
                rows = self._body(self._trimmed(numbers, height), drop_last)
                widths = Counter(len(row.fields) for row in rows)
                if len(rows) == height and widths.most_common(1)[0][0] == width:
                    return rows
        return None

    def _trimmed(self, numbers: list[int], height: int) -> list[int]:
        """Without the blank rows above, and then below, that a stated height has no room for."""
        for end in (0, -1):
            while len(numbers) > max(height, 1) and self._is_blank(numbers[end]):
                numbers = numbers[:-1] if end else numbers[1:]
        return numbers

    def _sized(self, numbers: list[int], line: int, size: tuple[int, int]) -> list[Row]:
        if rows := self._fitted(numbers, size):
            return rows
        raise ValueError(
            f"line {line} gives the size {size[0]}x{size[1]}, or is a ragged row, "
            f"but {len(numbers)} rows of {len(self._fields[numbers[-1]])} cells follow"
        )

    def _size_line(self, number: int, below: list[int]) -> tuple[int, int] | None:
        match = _SIZE.fullmatch(cleaned(self._lines[number]))
        if match is None:
            return None
        size = int(match[1]), int(match[3])
        could_be_row = len(self._fields[number]) == len(self._fields[below[-1]])
        if not could_be_row or (match[2] in "xX×*" and self._separator):
            return size
        if self._fitted(below, size) is None:
            return None
        counts = self._counts(below)
        if any(count % 2 for count in counts.values()):
            return None
        all_words = not any(isinstance(label, Decimal) for label in counts)
        if size[0] != size[1] or all_words or below[0] > number + 1:
            return size  # as a row, it would leave tiles unpaired
        raise ValueError(
            f"line {number} may be a size line or a row of the board; "
            f"write the size as {size[0]}x{size[1]}, or put {len(below) + 1}x{size[1]} above it"
        )

    def _counts(self, numbers: list[int]) -> Counter[Decimal | str]:
        labels = (meaning(field) for number in numbers for field in self._fields[number])
        return Counter(label for label in labels if label not in (0, -1, "#"))

    def _is_title(self, number: int, below: list[int]) -> bool:
        """A title is made of words that are no tiles: a faulty first row must not pass for one."""
        own = self._counts([number])
        rest = self._counts(below)
        styles = {_style(label) for label in self._counts(below[len(below) // 2 :])}
        familiar = {_folded(label) for label in rest}
        repeats = Counter(_folded(label) for label in own.elements())
        strangers = [
            label
            for label in own
            if isinstance(label, str)
            and _folded(label) not in familiar
            and repeats[_folded(label)] % 2
        ]
        if not strangers:
            return False
        same_width = len(self._fields[number]) == len(self._fields[below[-1]])
        set_apart = below[0] > number + 1 and below[-1] - below[0] < len(below)
        if set_apart and not same_width:
            return True
        if all(_style(label) in styles - {"word"} for label in strangers):
            # Chinese has no longer form for a word, so its titles look like rows.
            return styles == {"Lo"} and not same_width and not set(own) & set(rest)
        tiles = own.total() - len(strangers)
        if "word" in styles and any(_style(label) == "word" for label in strangers):
            return not any(_style(label) in styles for label in own if label not in strangers)
        return tiles <= len(strangers) * (1 if same_width else 3)

    def _check_body(self, numbers: list[int]) -> None:
        steps = {after - before for before, after in itertools.pairwise(numbers)}
        if len(steps) > 1:
            gap = next(number + 1 for number in numbers if number + 1 not in self._lines)
            self._notify(f"line {gap} is blank; the rows around it were read as one board")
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
                    raise ValueError(f"line {number} mixes separators; use one sort throughout")


def _separator(lines: list[str]) -> str:
    """What parts the cells: a character, " " for any white space, or "" for nothing."""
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


def _style(label: Decimal | str) -> str:
    if isinstance(label, Decimal):
        return "number"
    return unicodedata.category(label[0]) if len(list(iter_graphemes(label))) == 1 else "word"


def _folded(label: Decimal | str) -> Decimal | str:
    return label.casefold() if isinstance(label, str) and len(label) > 1 else label
