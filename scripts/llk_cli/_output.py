"""Tables and JSON on standard output."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from wcwidth import ljust, wcswidth

from llk_env.toolkit import checks

_LATEX = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "†": r"\dag{}"}
)


def print_json(content: Any) -> None:
    print(json.dumps(content))


def print_table(rows: Sequence[Mapping[str, Any]], style: str = "text") -> None:
    """In "text", it is aligned for a terminal. "markdown" and "latex" also escape every label."""
    keys = list(dict.fromkeys(key for row in rows for key in row))
    cells: list[list[Any]] = [keys, *([row.get(key) for key in keys] for row in rows)]
    lines = [[escaped(_cell(value), style) for value in line] for line in cells]
    widths = [max(3, *map(wcswidth, column)) for column in zip(*lines, strict=True)]
    head, *body = ([*map(ljust, line, widths)] for line in lines)
    if style == "latex":
        head_row, *body_rows = (" & ".join(line) + r" \\" for line in (head, *body))
        begin = rf"\begin{{tabular}}{{{'l' * len(keys)}}}"
        parts = begin, r"\hline", head_row, r"\hline", *body_rows, r"\hline", r"\end{tabular}"
    else:
        parts = tuple(
            f"| {' | '.join(line)} |" for line in (head, ["-" * each for each in widths], *body)
        )
    print(*parts, sep="\n", flush=True)


def _cell(value: Any) -> str:
    return f"{value:,}" if type(value) is int else "" if value is None else str(value)


def escaped(text: str, style: str) -> str:
    text = checks.printable(text)
    if style == "latex":
        return re.sub(r"^(?=[\[*])", "{}", text.translate(_LATEX))  # which \\ would take as its own
    return re.sub(r"([\\`*_<>|~$&]|\](?=\())" if style == "markdown" else r"(\|)", r"\\\1", text)
