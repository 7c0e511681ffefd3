"""From rows of labels to a board."""

import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from llk_env.core import checks
from llk_env.core.types import EMPTY, MAX_COUNT, WALL, Array

Notify = Callable[[str], None]

_NUMBER = re.compile(r"[+-]?(\d{1,40}([.,]\d{0,40})?|\.\d{1,40})([eE][+-]?\d{1,2})?")
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u2060\ufe0e\ufe0f\ufeff")) | {0x2212: "-"}
_BLANKS = ("", ".", "-")
_MARK_CATEGORIES = {"Pc", "Pd", "Ps", "Pe", "Pi", "Pf", "Po", "Sm", "Sk", "Sc"}
_SHAPES = re.compile(r"[\u2500-\u25ff\u2715-\u2718\u2b1b\u2b1c\u274c]")  # boxes, blocks and crosses
_DOUBTFUL_BLANKS = {"--", "_", "?", "nan", "none", "null", "n/a", "#n/a", "true", "false"}
_DOUBTFUL_BLANKS |= {"na", "empty", "blank"}
_IF_A_TITLE = ". If that line is a title, remove it, or put a size line such as 8x12 under it"


class Reading(NamedTuple):
    """The user's answers to what a file leaves in doubt."""

    minus_one: str | None = None
    zero: str | None = None
    encoding: str | None = None
    marks: Mapping[str, str] | None = None
    headings: bool | None = None


class Row(NamedTuple):
    place: str  # such as "line 3", for messages
    fields: list[str]


def cleaned(text: str) -> str:
    """Text with full-width forms made plain, and nothing invisible."""
    return unicodedata.normalize("NFKC", text).translate(_INVISIBLE).strip()


def is_plain(text: str) -> bool:
    """Whether a terminal would show the text, and not obey it."""
    return bool(text.strip()) and checks.printable(text) == text


def meaning(field: str) -> Decimal | str:
    """A number for a number or an empty cell, and otherwise the label."""
    text = cleaned(field)
    if text in _BLANKS:
        return Decimal(EMPTY)
    return Decimal(text.replace(",", ".")) if _NUMBER.fullmatch(text) else text


def check_rectangle(rows: list[Row]) -> None:
    if not rows or not any(row.fields for row in rows):
        raise ValueError("there is no board in it")
    check_widths(rows)
    checks.size("the board", len(rows), len(rows[0].fields))


def check_widths(rows: list[Row]) -> None:
    width = Counter(len(row.fields) for row in rows).most_common(1)[0][0]
    model = next(row for row in rows if len(row.fields) == width)
    for row in rows:
        if len(row.fields) != width:
            raise ValueError(
                f"ragged rows: {row.place} has {len(row.fields)} cells, "
                f"but {model.place} has {width}" + (_IF_A_TITLE if row is rows[0] else "")
            )


def to_board(
    rows: list[Row], reading: Reading, notify: Notify, paired: bool
) -> tuple[Array, dict[int, str]]:
    """The board, and each kind's label. Numbers keep their values; words get the unused ones."""
    check_rectangle(rows)
    places: dict[int | str, list[str]] = {}
    spellings: dict[int | str, str] = {}
    keys = []
    for row in rows:
        for field in row.fields:
            keys.append(key := key_of(field, row.place, reading))
            if key not in (EMPTY, WALL):
                places.setdefault(key, []).append(row.place)
                spellings.setdefault(key, field.strip())
    _check_spellings(places, notify)
    if reading.zero is None:
        _check_zero(rows, places, notify)
    if paired:
        _check_pairs(places, spellings, rows[0].place)
    _check_marks(places, reading)
    unused = (number for number in range(1, 2 * len(keys) + 2) if number not in places)
    kinds = {word: next(unused) for word in sorted(key for key in places if isinstance(key, str))}

    def kind(key: int | str) -> int:
        return kinds[key] if isinstance(key, str) else key

    board = np.array([kind(key) for key in keys], np.int64).reshape(len(rows), -1)
    return board, {kind(key): text for key, text in spellings.items()}


def key_of(field: str, place: str, reading: Reading) -> int | str:
    value = meaning(field)
    if isinstance(value, str):
        if answer := _answer(value, reading):
            return {"empty": EMPTY, "wall": WALL}.get(answer, value)
        if value.casefold() in _DOUBTFUL_BLANKS:
            raise _doubtful_mark(value, place)
        if not is_plain(value):
            raise ValueError(f"{place}: {checks.shown(value)} has a control character in it")
        return WALL if value == "#" else value
    if value == -1:
        if reading.minus_one is None:
            raise ValueError(
                f"{place}: -1 may mean an empty cell or a wall. Say which with --minus-one empty "
                "or --minus-one wall (in Python, read_board's minus_one=), or write . or #"
            )
        return EMPTY if reading.minus_one == "empty" else WALL
    if not 0 <= value <= MAX_COUNT or value != int(value):
        raise ValueError(
            f"{place}: {field.strip()!r} is no kind; numbers must be whole, from 0 to {MAX_COUNT}"
        )
    return "0" if reading.zero == "kind" and _is_zero(field) else int(value)


def _answer(mark: str, reading: Reading) -> str | None:
    return {cleaned(each): answer for each, answer in (reading.marks or {}).items()}.get(mark)


def _doubtful_mark(mark: str, place: str) -> ValueError:
    return ValueError(
        f"{place}: {mark!r} may be an empty cell, a wall or a kind. Say which with --mark "
        f"'{mark}=empty', =wall or =kind (in Python, read_board's marks=), or write . or #"
    )


def _is_mark(label: int | str) -> bool:
    """Punctuation, a sign or a plain shape, which programs write for cells without a tile."""
    return isinstance(label, str) and all(
        unicodedata.category(each) in _MARK_CATEGORIES or _SHAPES.match(each) for each in label
    )


def _check_marks(places: dict[int | str, list[str]], reading: Reading) -> None:
    words = [key for key in places if isinstance(key, str) and key != "0"]
    if len(words) == 1 < len(places):
        marks = words  # one word among numbers most likely stands for no tile
    elif any(letter.isalnum() for key in places for letter in str(key)):
        marks = [word for word in words if _is_mark(word)]
    else:
        marks = []
    for mark in marks:
        if not _answer(mark, reading):
            raise _doubtful_mark(mark, places[mark][0])


def _is_zero(field: str) -> bool:
    return cleaned(field) not in _BLANKS and meaning(field) == 0


def _check_zero(rows: list[Row], places: dict[int | str, list[str]], notify: Notify) -> None:
    """Some games count kinds from 0. Then a new board has as many of 0 as of any other kind."""
    fields = [field for row in rows for field in row.fields]
    zeros = sum(map(_is_zero, fields))
    counts = [len(each) for each in places.values()]
    if not zeros or zeros % 2 or not counts:
        return
    has_other_blanks = any(cleaned(field) in _BLANKS[1:] for field in fields)
    is_like_a_kind = len(counts) > 1 and min(counts) <= zeros <= max(counts)
    numbers = sorted(key for key in places if isinstance(key, int))
    counts_on = numbers == list(range(1, len(numbers) + 1))
    if numbers and (has_other_blanks or (is_like_a_kind and counts_on)):
        notify(
            f"0 was read as an empty cell, but its {zeros} cells may be a kind. Say which with "
            "--zero empty or --zero kind (in Python, read_board's zero=)"
        )


def _check_spellings(places: dict[int | str, list[str]], notify: Notify) -> None:
    first_spelling: dict[str, str] = {}
    doubts = []
    for word in (key for key in places if isinstance(key, str)):
        other = first_spelling.setdefault(re.sub(r"[\s_.'-]", "", word).casefold(), word)
        if other != word:
            doubts.append(
                f"{word!r} ({places[word][0]}) may be a typo of {other!r} ({places[other][0]})"
            )
            if len(word) > 1 or len(places[word]) % 2:
                raise ValueError(f"{doubts[-1]}; spell them alike, or clearly apart")
    if doubts:  # boards of more than 26 kinds do use both cases of a letter
        notify(f"{doubts[0]}; upper and lower case letters were read as different kinds")


def _check_pairs(
    places: dict[int | str, list[str]], spellings: dict[int | str, str], first_row: str
) -> None:
    odd = sorted((key for key in places if len(places[key]) % 2), key=lambda key: len(places[key]))
    if not odd:
        return
    counts = [
        f"{checks.shown(spellings[key])} has {len(places[key])} "
        f"({', '.join(list(dict.fromkeys(places[key]))[:4])})"
        for key in odd[:4]
    ]
    close = difflib.get_close_matches(str(odd[0]), [str(key) for key in odd[1:]], n=1)
    hint = f"; is {odd[0]!r} a typo of {close[0]!r}?" if close and isinstance(odd[0], str) else ""
    if not hint and all(isinstance(key, str) and places[key] == [first_row] for key in odd):
        hint = _IF_A_TITLE
    raise ValueError(f"a kind has an odd number of tiles: {', '.join(counts)}{hint}")
