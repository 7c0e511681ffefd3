"""Boards that were pasted from a program: printed arrays, and literals of Python, C or Java."""

import ast
import itertools
import re
from collections.abc import Sequence

from llk_env.board_files.labels import Row, cells_of

_NEW = r"new\s+\w+(?:\s*\[[\w\s,]*\])+"  # such as "new int[2, 4]"
_CALL = r"(?<![\w.\])])[A-Za-z_][\w.]*(?=\()"  # such as "np.array"
_DECLARATION = r"(?P<name>[A-Za-z_][\w \t\[\]<>:,*&.]*=\s*)"
_START = re.compile(rf"^[ \t]*{_DECLARATION}?(?:{_NEW}\s*|{_CALL})?(?=[\[{{(])", re.MULTILINE)
_DECLARED_SIZE = re.compile(r"\[\s*(\d{1,4})\s*(?:\]\s*\[|,)\s*(\d{1,4})\s*\]")
_COMMENT = r"//.*|/\*(?s:.*?)(?:\*/|\Z)|(?<=[\]})])[ \t,;]*#.*"
_HASH_COMMENT = r"|#(?![ \t]*[,\]})\n]).*"  # Between commas, a # that stands alone is a wall.
_KEYWORD = r",\s*(?:dtype|shape|device)=(?:\([\d, ]*\)|[^\s,)]+)"
_TOKEN = (
    rf"|{_NEW}|{_CALL}|{_KEYWORD}|(?<=[\]}})]);|;(?=[ \t]*\n)|\s+)|(?P<sign>[\[\]{{}}(),;])"
    r"""|(?P<quoted>"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|(?:(?!//|/\*)[^\s\[\]{}(),;])+"""
)


def array_in(text: str) -> tuple[list[str], list[Row], tuple[int, int] | None] | None:
    """Finds an array: the lines above it, its rows, and any size that its declaration gives."""
    start = _START.search(text)
    if start is None:
        return None
    array = "\n" * text.count("\n", 0, start.end()) + text[start.end() :]
    try:
        parts = _items(ast.parse(_as_python(array), mode="eval").body)
    except (SyntaxError, MemoryError) as error:  # Python's parser has a small stack.
        if not start["name"] and not set("[]{}") & set(text.strip().split("\n")[-1]):
            return None
        line = getattr(error, "lineno", 1)
        raise ValueError(f"line {line}: the array is cut off, or a sign is out of place") from None
    if not (start["name"] or len(parts) == 1 or all(_items(part)[1:] for part in parts)):
        return None  # These are brackets in a table's title, or around its labels.
    parts = _items(parts[0]) if len(parts) == 1 else parts
    above = text[: start.start()].split("\n")
    if any(map(_items, parts)):
        rows = [
            _row(part.lineno, ast.literal_eval(part) if _items(part) else [[]]) for part in parts
        ]
    elif strings := _rows_of_strings(parts):
        return above, strings, None  # In C, the declared width also counts a string's end.
    else:  # One pair of brackets says nothing of rows, so the lines inside it do.
        lines = itertools.groupby(parts, lambda part: part.lineno)
        rows = [_row(line, list(map(ast.literal_eval, cells))) for line, cells in lines]
    size = _DECLARED_SIZE.search(start[0])
    return (above, rows, size and (int(size[1]), int(size[2]))) if rows else None


def _as_python(array: str) -> str:
    """Rewrites an array as a Python list of strings, line for line. Bare cells get the prefix u."""
    comment = _COMMENT + (_HASH_COMMENT if "," in array else "")
    source, needs_comma = ["["], False
    for token in re.finditer(f"(?P<skipped>{comment}{_TOKEN}", array + "\n"):
        text = token[0]
        if token.lastgroup == "skipped":
            source.append("\n" * text.count("\n"))
            continue
        if text == "...":
            raise ValueError("numpy left cells out of this array ('...'); save it as .npy")
        if needs_comma and text not in ("]", "}", ")", ","):
            source.append(",")
        source.append({"{": "[", "}": "]"}.get(text, text) if token.lastgroup else f"u{text!r}")
        needs_comma = text not in ("[", "{", "(", ",")
    return "".join(source).rstrip() + "]"


def _items(node: ast.expr) -> list[ast.expr]:
    return node.elts if isinstance(node, ast.List | ast.Tuple) else []


def _row(line: int, cells: Sequence[object]) -> Row:
    labels = [cell.strip() for cell in cells if isinstance(cell, str)]
    if len(labels) < len(cells):
        raise ValueError(f"line {line}: the array must hold one board's rows, and nothing else")
    return Row(f"line {line}", [label or "." for label in labels])  # An array has no padding.


def _rows_of_strings(parts: list[ast.expr]) -> list[Row] | None:
    """Reads each quoted string of a flat list as a row. Returns None if the list holds cells."""
    if not all(isinstance(part, ast.Constant) and part.kind != "u" for part in parts):
        return None
    rows = [_row(part.lineno, cells_of(ast.literal_eval(part))) for part in parts]
    widths = {len(row.fields) for row in rows}
    is_grid = 1 < len({row.place for row in rows}) < len(rows)
    if is_grid and len(widths) == 1 and widths != {1}:
        raise ValueError("each string may be a row or a cell; give each row a line and brackets")
    return None if is_grid or widths <= {0, 1} else rows
