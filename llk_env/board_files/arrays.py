"""Boards that were pasted from a program: printed arrays, and literals of Python, C or Java."""

import re

from llk_env.board_files.labels import Row

_NAME = r"[A-Za-z_][\w \t\[\]<>:,*&.]*"
_DECLARATION = re.compile(rf"^[ \t]*({_NAME})=\s*(new\s+\w+[\s\[\]]*\])?\s*(?=[\[{{])", re.M)
_BRACKETS = str.maketrans("{}", "[]")
_COMMENT = re.compile(r"(?<![^\s,;\[\]{}])(//|/\*)")
_BRACKETED_ROW = re.compile(r"\[([^\[\]]*)\]")
_PUNCTUATION = re.compile(r"[\s\[\](),;]*((shape=\([\d, ]*\)|dtype=[\w'<>.]+)[\s,)]*)*")
_ITEM = re.compile(r"""'([^']*)'|"([^"]*)"|([^\s,]+)""")
_CALL = re.compile(r"[\w.= \t]*\(\s*\Z")  # such as "board = np.array("


def in_brackets(text: str) -> tuple[str, tuple[int, int] | None]:
    """The text with any `name =` taken out and an array's braces made brackets, line for line.

    It also returns the size that the name declares, as in `int b[2][3]`, if it does.
    """
    found = _DECLARATION.search(text)
    if not (found or re.match(r"\s*\{.*\}[\s;]*\Z", text, re.DOTALL)):
        return text, None
    start, end = found.span() if found else (0, 0)
    array = "\n" * text.count("\n", start, end) + text[end:].translate(_BRACKETS)
    size = found and re.search(r"\[\s*(\d{1,4})\s*\]\s*\[\s*(\d{1,4})\s*\]\s*$", found[1])
    return text[:start] + array, (int(size[1]), int(size[2])) if size else None


def check_no_comment(text: str, what: str) -> None:
    if comment := _COMMENT.search(text):
        line = text.count("\n", 0, comment.start()) + 1
        raise ValueError(f"line {line}: {what} allows no comment; remove it")


def rows_of_array(text: str) -> tuple[list[str], list[Row]] | None:
    """The lines above an array of rows, and its rows. None if the text holds no such array."""
    opening = re.search(r"\[\s*\[", text) or re.match(r"\s*\[", text)
    if opening is None:
        return None
    start = opening.start()
    check_no_comment("\n" * text.count("\n", 0, start) + text[start:], "an array")
    if not _PUNCTUATION.fullmatch(_BRACKETED_ROW.sub("", text[start:]).replace("...", "")):
        return None
    rows, place = [], "its start"
    for match in _BRACKETED_ROW.finditer(text, start):
        place = f"line {text.count(chr(10), 0, match.start()) + 1}"
        rows.append(Row(place, ["".join(item) for item in _ITEM.findall(match[1])]))
    if "..." in text[start:]:
        raise ValueError("numpy left cells out of this array ('...'); save it as .npy")
    if text.count("[", start) != text.count("]", start):
        raise ValueError(f"the brackets do not match; the file may be cut off after {place}")
    if text.count("[", start) > len(rows) + 1:
        raise ValueError("this array has more than two dimensions; save it as .npy or JSON")
    return _CALL.sub("", text[:start]).split("\n"), rows
