"""Tables and JSON on standard output."""

import json
from collections.abc import Sequence
from typing import Any

from wcwidth import ljust, wcswidth


def print_json(content: Any) -> None:
    print(json.dumps(content))


def print_table(rows: Sequence[dict[str, Any]]) -> None:
    """Aligned for a terminal, and valid Markdown."""
    lines = [list(rows[0]), *([_cell(value) for value in row.values()] for row in rows)]
    widths = [max(wcswidth(text) for text in column) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        cells = (ljust(text, width) for text, width in zip(line, widths, strict=True))
        print(f"| {' | '.join(cells)} |", flush=True)


def _cell(value: Any) -> str:
    text = f"{value:,}" if type(value) is int else "" if value is None else str(value)
    return (text if text.isprintable() else repr(text)).replace("|", r"\|")


def interval(value: float, bounds: Sequence[float], sign: str = "") -> str:
    return f"{value:{sign}.3f} [{bounds[0]:{sign}.3f}, {bounds[1]:{sign}.3f}]"
