"""Board files of every sort: text, JSON and .npy."""

import contextlib
import io
import json
import math
import mimetypes
import os
import re
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from llk_env.board_files.labels import Notify, Reading, Row, cells_of, check_rectangle, to_board
from llk_env.board_files.margins import board_rows
from llk_env.board_files.tables import sheet_of
from llk_env.core import checks
from llk_env.core.reading import MAX_TEXT_BYTES, read_bytes, text_of
from llk_env.core.types import EMPTY, MAX_KINDS, WALL, Array
from llk_env.kernels.storage import renumbered

FilePath = str | os.PathLike[str]
_UNAIDED = Reading()
_MAX_STACK_BYTES = 32 * 2**20
_CODE_FENCE = re.compile(r"^```\w* *$", re.MULTILINE)  # around a board pasted from Markdown


class BoardFileNotice(UserWarning):
    """Something in a board file was skipped, or read in one of two possible ways."""


class LabelledBoard(NamedTuple):
    board: Array
    labels: dict[int, str]  # each kind as the file spells it

    def with_small_kinds(self) -> "LabelledBoard":
        """Renumbers the kinds, if a kind's number is too large for an environment."""
        if self.board.max() <= MAX_KINDS:
            return self
        board = renumbered(self.board)
        tiles = self.board > EMPTY
        kinds = zip(board[tiles].tolist(), self.board[tiles].tolist(), strict=True)
        return LabelledBoard(board, {new: self.labels[old] for new, old in kinds})


class BoardFile(NamedTuple):
    boards: list[LabelledBoard]
    keys: dict[str, Any]  # the other keys of a JSON object, which may name a game

    def only_board(self, path: FilePath) -> LabelledBoard:
        if len(self.boards) != 1:
            raise ValueError(f"{path}: holds {len(self.boards)} boards, where one is needed")
        return self.boards[0]


def read_board(
    path: FilePath,
    *,
    minus_one: str | None = None,
    zero: str | None = None,
    encoding: str | None = None,
    marks: Mapping[str, str] | None = None,
    headings: bool | None = None,
) -> Array:
    """Reads the board in a text, CSV, JSON or .npy file of at most 1 MiB.

    Numbers keep their values; other labels are numbered in sorted order. In a text file, -1 needs
    `minus_one="empty"` or `"wall"`; in JSON and .npy it is a wall unless that says otherwise.
    0 is an empty cell, unless `zero="kind"`. A mark among other tiles needs its meaning, as
    in `marks={"*": "empty"}`, "wall" or "kind". Row and column headings are left out; where they
    could be tiles, say which with `headings`. The `encoding` is UTF-8 unless you name another.
    Raises a ValueError that names the cause and the line.
    """
    reading = Reading(minus_one, zero, encoding, marks, headings)
    return _read(path, MAX_TEXT_BYTES, reading, paired=True).only_board(path).board


def read_boards(path: FilePath, reading: Reading = _UNAIDED) -> BoardFile:
    """Reads one board or several, which may differ in size."""
    return _read(path, _MAX_STACK_BYTES, reading, paired=True)


def read_layouts(path: FilePath, reading: Reading = _UNAIDED) -> BoardFile:
    """Reads one layout or several, each of which marks all its tiles with one label."""
    reading = reading._replace(minus_one=reading.minus_one or "wall", zero=reading.zero or "empty")
    read = _read(path, _MAX_STACK_BYTES, reading, paired=False)
    for board, labels in read.boards:
        if len(labels) > 1:
            marks = ", ".join(map(repr, list(labels.values())[:4]))
            raise ValueError(f"{path}: a layout marks all its tiles alike, but this has {marks}")
        if board.shape != (first := read.boards[0].board.shape):
            raise ValueError(f"{path}: its layouts have the shapes {first} and {board.shape}")
    return read


@contextlib.contextmanager
def _naming(path: FilePath) -> Iterator[Notify]:
    """Puts the file's name before errors and notices; notices wait until it has been read."""
    notices: list[str] = []
    try:
        yield notices.append
    except ValueError as error:
        raise ValueError(f"{path}: {error}" + (f" ({notices[0]})" if notices else "")) from None
    for notice in dict.fromkeys(notices):
        warnings.warn(f"{path}: {notice}", BoardFileNotice, stacklevel=2)


def _read(path: FilePath, limit: int, reading: Reading, paired: bool) -> BoardFile:
    for name, allowed in (("minus_one", ("empty", "wall")), ("zero", ("empty", "kind"))):
        if getattr(reading, name) is not None:
            checks.choice(name, getattr(reading, name), allowed)
    for mark, meaning in (reading.marks or {}).items():
        checks.choice(f"the mark {mark!r}", meaning, ("empty", "wall", "kind"))
    _check_sort_of_file(path)
    data = read_bytes(path, limit)
    text = None
    if not data.startswith(np.lib.format.MAGIC_PREFIX):
        text = _CODE_FENCE.sub("", text_of(path, data, reading.encoding))
    with _naming(path) as notify:
        keys: dict[str, Any] = {}
        nested = _npy(data) if text is None else _json(text, keys)
        if nested is None:
            rows = board_rows(sheet_of(text or "", notify), reading, notify, paired)
            return BoardFile([LabelledBoard(*to_board(rows, reading, notify, paired))], keys)
        is_unsaid = not reading.minus_one and Path(path).suffix.lower() not in (".json", ".npy")
        if is_unsaid and text and re.search(r"-1\b", text):
            notify("it is JSON, so -1 was read as a wall; for an empty cell, use --minus-one empty")
        return BoardFile(list(_boards_in(nested, reading, notify, paired)), keys)


def _check_sort_of_file(path: FilePath) -> None:
    sort = mimetypes.guess_type(str(path))[0] or ""
    if sort.startswith("image/"):
        raise ValueError(
            f"{path}: llk-env reads no pictures. Type the board into a text file, with a label "
            "for each tile"
        )
    if Path(str(path)).suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise ValueError(f"{path}: llk-env reads no workbooks. Save the sheet as CSV")


def _boards_in(
    nested: list[Any], reading: Reading, notify: Notify, paired: bool
) -> Iterator[LabelledBoard]:
    """Yields the boards in the rows of one board, or in a list of such."""
    several = bool(nested) and all(_is_table(each) for each in nested)
    is_plain = several and not reading.minus_one and reading.zero != "kind" and not reading.marks
    reading = reading._replace(minus_one=reading.minus_one or "wall")
    for index, table in enumerate(nested if several else [nested]):
        prefix = f"board {index}, " if several else ""
        rows = [Row(f"{prefix}row {at}", _fields(row)) for at, row in enumerate(table)]
        quick = _plain_board(table, rows, paired) if is_plain else None
        yield quick or LabelledBoard(*to_board(rows, reading, notify, paired))


def _is_table(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], list)


def _plain_board(table: list[Any], rows: list[Row], paired: bool) -> LabelledBoard | None:
    """Reads a sound board of integers quickly, which matters in a file of thousands."""
    check_rectangle(rows)
    board = np.array(table)
    if not paired or board.dtype.kind != "i" or board.min() < WALL:
        return None
    kinds, counts = np.unique(board[board > EMPTY], return_counts=True)
    return None if (counts % 2).any() else LabelledBoard(board, {k: str(k) for k in kinds.tolist()})


def _fields(row: Any) -> list[str]:
    if isinstance(row, str):
        return cells_of(row)
    if not isinstance(row, list) or any(isinstance(cell, list | dict) for cell in row):
        raise ValueError(f"a board must be a list of rows of cells, but has {checks.shown(row)}")
    return ["" if cell is None else str(cell) for cell in row]


def _json(text: str, keys: dict[str, Any]) -> list[Any] | None:
    """Returns a JSON file's nested lists, and notes its other keys. None if it is not JSON."""
    text = text.strip()
    if not text.startswith(("[", "{")):
        return None
    try:
        content = json.loads(text)
    except RecursionError:
        raise ValueError("its brackets are nested too deeply for a board") from None
    except json.JSONDecodeError as error:
        if re.match(r'\{\s*"[^"]*"\s*:', text):  # other braces are an array of C or Java
            raise ValueError(f"line {error.lineno}: invalid JSON: {error.msg}") from None
        return None
    if text.rfind("[") == 0 and sum("," in line.rstrip(", ") for line in text.split("\n")) > 1:
        return None  # a flat list, whose lines are its rows
    if isinstance(content, dict):
        keys |= content
        content = keys.pop("board", keys.pop("boards", None))
    if not isinstance(content, list):
        raise ValueError('JSON must be a list of rows, or an object with one under "board"')
    return content


def _npy(data: bytes) -> list[Any]:
    stream = io.BytesIO(data)
    npy = np.lib.format
    try:
        old = npy.read_magic(stream) == (1, 0)
        shape, _, dtype = (npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(stream)
    except Exception:  # numpy lets its tokenizer's errors through
        raise ValueError("not a valid .npy file") from None
    if dtype.kind not in "biufU" or len(shape) not in (2, 3):
        raise ValueError(f"needs a 2-D or 3-D array of numbers or text, got {dtype} {shape}")
    checks.size("the board", *shape[-2:])
    if math.prod(shape) * max(dtype.itemsize, 1) > len(data) - stream.tell():
        raise ValueError("the .npy file is cut short")
    array = np.load(io.BytesIO(data), allow_pickle=False)
    return (array.astype(np.int8) if dtype.kind == "b" else array).tolist()
