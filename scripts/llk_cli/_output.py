"""Tables and JSON on standard output."""

import json
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from wcwidth import ljust, wcswidth

from llk_agents import Suite
from llk_env.toolkit import checks


def print_json(content: Any) -> None:
    print(json.dumps(content))


def print_table(rows: Sequence[Mapping[str, Any]]) -> None:
    """Aligned for a terminal, and valid Markdown."""
    lines = [list(rows[0]), *([_cell(value) for value in row.values()] for row in rows)]
    widths = [max(wcswidth(text) for text in column) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        cells = (ljust(text, width) for text, width in zip(line, widths, strict=True))
        print(f"| {' | '.join(cells)} |", flush=True)


def _cell(value: Any) -> str:
    text = f"{value:,}" if type(value) is int else "" if value is None else str(value)
    return checks.printable(text).replace("|", r"\|")


def interval(value: float, bounds: Sequence[float], sign: str = "") -> str:
    return f"{value:{sign}.3f} [{bounds[0]:{sign}.3f}, {bounds[1]:{sign}.3f}]"


def nodes_of(result: Mapping[str, Any]) -> int | None:
    return round(result["nodes_per_game"]) if result["nodes_per_game"] else None


def print_left_out(suite: Suite) -> None:
    for each in suite.left_out:
        print(f"llk: left out of {each['env']}: {each['reason']}", file=sys.stderr)
