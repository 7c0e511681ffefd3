"""From rows of labels to a board."""

import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from typing import NamedTuple

import numpy as np
from wcwidth import iter_graphemes

from llk_env.core import checks
from llk_env.core.types import EMPTY, MAX_COUNT, WALL, Array
from llk_env.core.wording import counted

Notify = Callable[[str], None]
Label = Decimal | str
_Places = dict[int | str, list[str]]  # For each kind, this has the place of each of its tiles.

_NUMBER = re.compile(r"[+-]?(\d{1,40}([.,]\d{0,40})?|\.\d{1,40})([eE][+-]?\d{1,2})?")
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u2060\ufe0e\ufe0f\ufeff")) | {0x2212: "-"}
_BLANKS = ("", ".", "-")
_MARK_CATEGORIES = {"Pc", "Pd", "Ps", "Pe", "Pi", "Pf", "Po", "Sm", "Sk", "Sc"}
_SHAPES = re.compile("[\u2500-\u25ff✕-✘⬛⬜❌➖⚪⚫〇口🔲🔳🀫]+")  # boxes, blocks, discs and crosses
_MARKS = {"sign", "shape"}
_NAMES_OF_NO_TILE = {"--", "_", "?", "nan", "none", "null", "n/a", "#n/a", "na", "true", "false"}
_NAMES_OF_NO_TILE |= {"empty", "blank", "hole", "空", "空白", "空格", "无", "無", "なし", "빈칸"}
_NAMES_OF_NO_TILE |= {"nil", "🚫", "wall", "墙", "牆", "壁", "벽", "🧱"}
_IF_A_TITLE = ". If that line is a title, remove it, or put a size line such as 8x12 under it"


class Reading(NamedTuple):
    """The user's answers to what a file leaves in doubt."""

    minus_one: str | None = None
    zero: str | None = None
    encoding: str | None = None
    marks: Mapping[str, str] | None = None
    headings: bool | None = None

    def answer(self, mark: str) -> str | None:
        return {cleaned(each): said for each, said in (self.marks or {}).items()}.get(mark)


class Row(NamedTuple):
    place: str  # such as "line 3", for messages
    fields: list[str]


def cleaned(text: str) -> str:
    """Makes full-width forms plain, and removes what is invisible."""
    return unicodedata.normalize("NFKC", text).translate(_INVISIBLE).strip()


def is_plain(text: str) -> bool:
    """Whether a terminal would show the text, and not obey it."""
    return bool(text.strip()) and checks.printable(text) == text


def meaning(field: str) -> Label:
    """Returns a number for a number or an empty cell, and otherwise the label."""
    text = cleaned(field)
    if text in _BLANKS:
        return Decimal(EMPTY)
    return Decimal(text.replace(",", ".")) if _NUMBER.fullmatch(text) else text


def form_of(label: Label | int) -> str:
    """Says how a label is written: as a number, a word, a phrase, or one character of some sort."""
    if not isinstance(label, str):
        return "number"
    if _SHAPES.fullmatch(label):
        return "shape"
    if all(unicodedata.category(each) in _MARK_CATEGORIES for each in label):
        return "sign"
    if len(list(iter_graphemes(label))) == 1:
        alphabet = unicodedata.name(label[0], "").split(" ")[0] if label[0].isalpha() else ""
        return unicodedata.category(label[0]) + alphabet
    return "phrase" if " " in label else "word"


def cells_of(row: str) -> list[str]:
    """Splits a row that a program holds as one string."""
    if " " not in row.strip():
        return list(iter_graphemes(row))
    if "  " in row.strip() and not re.search(r"\d|\S\S", row):
        raise ValueError(f"the spaces in {checks.shown(row)} may be empty cells; write . for those")
    return row.split()


def tiles_in(fields: Iterable[str]) -> Counter[Label]:
    return Counter(label for label in map(meaning, fields) if label not in (EMPTY, WALL, "#"))


def unpaired(tiles: Counter[Label]) -> int:
    return sum(count % 2 for count in tiles.values())


def check_rectangle(rows: list[Row]) -> None:
    if not any(row.fields for row in rows):
        raise ValueError("there is no board in it")
    check_widths(rows)
    checks.size("the board", len(rows), len(rows[0].fields))


def check_widths(rows: list[Row]) -> None:
    width = Counter(len(row.fields) for row in rows).most_common(1)[0][0]
    model = next(row for row in rows if len(row.fields) == width)
    for row in rows:
        if len(row.fields) != width:
            raise ValueError(
                f"ragged rows: {row.place} has {counted(len(row.fields), 'cell')}, "
                f"but {model.place} has {width}" + (_IF_A_TITLE if row is rows[0] else "")
            )


def to_board(
    rows: list[Row], reading: Reading, notify: Notify, paired: bool
) -> tuple[Array, dict[int, str]]:
    """Returns the board and its labels. Numbers keep their values; words get the unused ones."""
    check_rectangle(rows)
    places: _Places = {}
    spellings: dict[int | str, str] = {}
    keys = []
    for place, field in ((row.place, field) for row in rows for field in row.fields):
        keys.append(key := _key_of(field, place, reading))
        if key not in (EMPTY, WALL):
            places.setdefault(key, []).append(place)
            spellings.setdefault(key, field.strip())
    _check_spellings(places, notify)
    if reading.zero is None:
        _check_zero(rows, places, notify)
    _check_marks(places, reading, is_full=EMPTY not in keys)
    if paired:
        _check_pairs(places, spellings, rows[0].place)
    unused = (number for number in range(1, 2 * len(keys) + 2) if number not in places)
    words = sorted(key for key in places if isinstance(key, str))
    kinds: dict[int | str, int] = {key: key for key in keys if isinstance(key, int)}
    kinds.update(zip(words, unused, strict=False))
    board = np.array([kinds[key] for key in keys], np.int64).reshape(len(rows), -1)
    return board, {kinds[key]: text for key, text in spellings.items()}


def _key_of(field: str, place: str, reading: Reading) -> int | str:
    if answer := reading.answer(cleaned(field)):
        return {"empty": EMPTY, "wall": WALL}.get(answer, cleaned(field))
    value = meaning(field)
    if isinstance(value, str):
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
    return "0" if reading.zero == "kind" and is_zero(field) else int(value)


def _sorts_of(keys: Iterable[int | str]) -> dict[int | str, str]:
    """Gives each label its form, where forms that users mix freely count as one."""
    sorts = {key: form_of(key) for key in keys if key != "0"}
    # An ideograph or a syllable, which has no upper case, is a word like any other.
    sorts |= {key: "word" for key, form in sorts.items() if form.startswith(("phrase", "Lo"))}
    letters = {key for key, form in sorts.items() if form.endswith("LATIN")}
    if letters <= set("xoXO"):  # Without other letters, these are a cross and a ring.
        sorts |= dict.fromkeys(letters, "sign")
    # Among many shapes or signs, a symbol such as a star is one more of those.
    [(usual, count)] = Counter(sorts.values()).most_common(1) or [("", 0)]
    if usual in _MARKS and 3 * count >= 2 * len(sorts):
        sorts |= {key: usual for key, form in sorts.items() if form == "So"}
    return sorts


def _check_marks(places: _Places, reading: Reading, is_full: bool) -> None:
    """Asks about any label that may stand for a cell without a tile."""
    sort_of = _sorts_of(places)
    sorts = Counter(sort_of.values())
    lone = [sort for sort, kinds in sorts.items() if kinds == 1 and sort != "number"]
    has_a_pattern = len(sort_of) > 3 or "number" in sorts
    counts = sorted(map(len, places.values()))

    def is_doubtful(key: str) -> bool:
        is_mark = sort_of[key] in _MARKS and bool(sorts.keys() - _MARKS)
        is_written_apart = lone == [sort_of[key]] and has_a_pattern and len(places[key]) > 1
        abounds = is_full and len(counts) > 2 and len(places[key]) > 2 * counts[-2] + 2
        return is_mark or is_written_apart or abounds or key.casefold() in _NAMES_OF_NO_TILE

    words = (key for key in sort_of if isinstance(key, str) and not reading.answer(key))
    if doubtful := list(filter(is_doubtful, words)):
        key, *others = doubtful
        raise ValueError(
            f"{places[key][0]}: {key!r} may be an empty cell, a wall or a kind. Say which with "
            f"--mark '{key}=empty', =wall or =kind (in Python, read_board's marks=), or write . "
            "or #" + f". Do the same for {', '.join(map(repr, others[:8]))}" * bool(others)
        )


def is_zero(field: str) -> bool:
    return cleaned(field) not in _BLANKS and meaning(field) == 0


def _check_zero(rows: list[Row], places: _Places, notify: Notify) -> None:
    """Gives notice if 0 may be a kind, as when a board has as many of it as of any other."""
    fields = [field for row in rows for field in row.fields]
    zeros = sum(map(is_zero, fields))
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


def _check_spellings(places: _Places, notify: Notify) -> None:
    first_spelling: dict[str, str] = {}
    for word in (key for key in places if isinstance(key, str)):
        other = first_spelling.setdefault(re.sub(r"[\s_.'-]", "", word).casefold(), word)
        doubt = f"{word!r} ({places[word][0]}) may be a typo of {other!r} ({places[other][0]})"
        if other != word and (len(word) > 1 or len(places[word]) % 2):
            raise ValueError(f"{doubt}; spell them alike, or clearly apart")
        if other != word:  # Boards of more than 26 kinds do use both cases of a letter.
            notify("upper and lower case letters were read as different kinds")


def _check_pairs(places: _Places, spellings: dict[int | str, str], first_row: str) -> None:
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
