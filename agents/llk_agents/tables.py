"""Tables as text, Markdown, LaTeX, HTML and CSV. Whatever a label holds, it stays text."""

import csv
import html
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from wcwidth import ljust, wcswidth

from llk_env.core import checks
from llk_env.core.targets import check_is_not_stored
from llk_env.core.writing import whole_file

Rows = Callable[[], Iterator[dict[str, Any]]]
_LATEX = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': r"\texttt{\char34}"}
    | {"†": r"\dag{}", "‡": r"\ddag{}", "\u3000": r"\quad{}"}
)
# In points, for footnotesize on the narrowest usual page: that of the class "article".
_PAGE_WIDTH, _LETTER_WIDTH, _SMALL_LETTER_WIDTH, _GAP = 345, 4.5, 3.3, 6
# With its default fonts, pdflatex sets the Latin letters except for these.
_BEYOND_PDFLATEX = re.compile(r"[^\x00-\u017f–—‘’“”…]|[«»ÐÞðþĄąĐđĘęĦħĮįĸĿŀŉŊŋŦŧŲųſ]")
_LEFT = 'style="text-align: left"'
_LONGEST_LINE = 20  # of letters in a LaTeX cell


class Cell(NamedTuple):
    """A figure, with what goes beside it or, in LaTeX, beneath it."""

    text: str
    details: tuple[str, ...] = ()
    marks: str = ""
    is_best: bool = False  # A page sets it in bold.

    def __str__(self) -> str:
        return " ".join(filter(None, (self.text, *self.details, self.marks)))


class Table(NamedTuple):
    heading: str
    rows: Sequence[Mapping[str, Any]]

    def _grid(self) -> list[list[Cell]]:
        """Lists the columns' headings, and then the rows."""
        keys = list(dict.fromkeys(key for row in self.rows for key in row))
        lines: list[list[Any]] = [keys, *([row.get(key) for key in keys] for row in self.rows)]
        return [[_as_cell(value) for value in line] for line in lines]

    def as_format(self, name: str) -> str:
        return {"text": self.as_text, "markdown": self.as_markdown, "latex": self.as_latex}[name]()

    def as_text(self) -> str:
        return self._aligned(r"(\|)")

    def as_markdown(self) -> str:
        return self._aligned(r"([\\`*_<>|~$&]|\](?=\())")

    def _aligned(self, special: str) -> str:
        def escaped(text: object) -> str:
            return re.sub(special, r"\\\1", checks.printable(str(text)))

        lines = [[escaped(cell) for cell in line] for line in self._grid()]
        widths = [max(3, *map(wcswidth, column)) for column in zip(*lines, strict=True)]
        head, *body = ([*map(ljust, line, widths)] for line in lines)
        rule = ["-" * width for width in widths]
        table = "\n".join(f"| {' | '.join(line)} |" for line in (head, rule, *body) if self.rows)
        return "\n\n".join(filter(None, (escaped(self.heading), table)))

    def as_html(self) -> str:
        head, *body = self._grid()
        headings = "".join(f'<th scope="col" {_LEFT}>{_html(cell)}</th>' for cell in head)
        rows = "".join(f"<tr>{''.join(map(_html_cell, head, line))}</tr>" for line in body)
        # These classes keep a notebook from reading a label's $ as mathematics.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p>{_html(self.heading)}</p>'
            f"<table><thead><tr>{headings}</tr></thead><tbody>{rows}</tbody></table></div>"
        )

    def as_latex(self) -> str:
        """Writes one table that needs only booktabs. Columns that would not fit go on below."""
        if not self.rows:
            return _latex(self.heading)
        grid = self._grid()
        # A leading track would only repeat itself, so it heads its rows instead.
        tracks = [line.pop(0).text for line in grid][1:] if grid[0][0].text == "track" else []
        labels, *rest = (_latex_column(column) for column in zip(*grid, strict=True))
        across = _columns_across(labels, rest)
        lines = []
        for first in range(0, len(rest), across):
            panel = [cells for _, cells in (labels, *rest[first : first + across])]
            head, *body = (" & ".join(row) + r" \\" for row in zip(*panel, strict=True))
            lines += [r"\midrule" if first else r"\toprule", head, r"\midrule"]
            for place, row in enumerate(body):
                if tracks and tracks[place] not in tracks[:place]:
                    name = _latex(tracks[place] or "no track")
                    lines.append(rf"\multicolumn{{{1 + across}}}{{@{{}}l}}{{\itshape {name}}} \\")
                lines.append(row)
        return "\n".join(
            [
                r"\begin{table}[tbp] % needs \usepackage{booktabs}",
                rf"\caption{{{_latex(self.heading)}}}",
                rf"\centering\footnotesize\setlength{{\tabcolsep}}{{{_GAP // 2}pt}}\smallskip",
                rf"\begin{{tabular}}{{@{{}}l{'c' * across}@{{}}}}",
                *lines,
                r"\bottomrule",
                r"\end{tabular}",
                r"\end{table}",
            ]
        )


def _as_cell(value: Any) -> Cell:
    if isinstance(value, Cell):
        return value
    return Cell(f"{value:,}" if type(value) is int else "" if value is None else str(value))


def _html(text: object) -> str:
    return html.escape(checks.printable(str(text)))


def _html_cell(heading: Cell, cell: Cell) -> str:
    """Writes a cell whose line may break between a figure and its details, but not inside one."""
    if heading.text == "policy":
        return f'<th scope="row" {_LEFT}>{_html(cell)}</th>'
    parts = filter(None, (cell.text, *cell.details, cell.marks))
    style = ' style="white-space: nowrap"' if cell.details or " " not in cell.text else ""
    spans = " ".join(f"<span{style}>{_html(part)}</span>" for part in parts)
    content = f"<strong>{spans}</strong>" if cell.is_best else spans
    return f'<td data-heading="{_html(heading)}" {_LEFT}>{content}</td>'


def _latex(text: str) -> str:
    escaped = re.sub(r"-(?=-)", "-{}", checks.printable(text).translate(_LATEX))
    return re.sub(r"^(?=[\[*])", "{}", escaped)  # which a \\ before it would take as its own


def needs_xelatex(latex: str) -> bool:
    return bool(_BEYOND_PDFLATEX.search(latex))


def _latex_column(cells: Sequence[Cell]) -> tuple[float, list[str]]:
    """Returns a column's width and cells. Long text is broken, and details go beneath."""
    width, written = 0.0, []
    is_figures = any(cell.text[:1].isdigit() for cell in cells[1:]) and cells[0].text != "policy"
    for place, cell in enumerate(cells):
        longest = 12 if is_figures and (place == 0 or ";" in cell.text) else _LONGEST_LINE
        lines = _broken(f"{cell.text}{cell.marks}", longest)
        width = max(width, *(_LETTER_WIDTH * wcswidth(line) for line in lines))
        width = max([width, *(_SMALL_LETTER_WIDTH * len(line) for line in cell.details)])
        parts = [*map(_latex, lines), *(rf"\tiny {_latex(line)}" for line in cell.details)]
        stack = rf"\begin{{tabular}}[t]{{@{{}}{'c' if is_figures else 'l'}@{{}}}}"
        stack += r"\\[-2pt]".join(parts) + r"\end{tabular}"
        written.append(parts[0] if len(parts) == 1 else stack)
    return width, written


def _broken(text: str, longest: int) -> list[str]:
    """Breaks text into lines, after a space or a slash if it can be."""
    pattern = rf".{{1,{longest}}}$|.{{1,{longest}}}[ /]|.{{{longest}}}"
    return [line.strip(" ") for line in re.findall(pattern, checks.printable(text))] or [""]


def _columns_across(labels: tuple[float, Any], rest: list[Any]) -> int:
    """Counts the columns that fit beside the labels; or fewer, if that evens out the panels."""

    def fits(across: int) -> bool:
        stacked = (max(width for width, _ in rest[place::across]) for place in range(across))
        return sum(width + _GAP for width in (labels[0], *stacked)) <= _PAGE_WIDTH

    most = next(filter(fits, range(len(rest), 1, -1)), 1)
    even = math.ceil(len(rest) / math.ceil(len(rest) / most))
    return even if fits(even) else most


def arguments_text(arguments: Mapping[str, Any]) -> str:
    def shown(value: Any) -> str:
        return f"{len(value):,} of your own" if isinstance(value, list | dict) else str(value)

    return checks.printable(", ".join(f"{key}={shown(value)}" for key, value in arguments.items()))


def with_arguments(name: str, arguments: Mapping[str, Any]) -> str:
    """Names a game by its id or its file, and by the arguments that change it."""
    return f"{name}, with {arguments_text(arguments)}" if arguments else name


def write_csv(file: Any, rows: Rows, newline: str = "\r\n") -> None:
    """Writes rows as CSV. `rows` is called twice, first to find every column."""
    columns = list(dict.fromkeys(key for row in rows() for key in row))
    writer = csv.DictWriter(file, columns, lineterminator=newline)
    writer.writeheader()
    writer.writerows({key: _as_field(value) for key, value in row.items()} for row in rows())


def save_csv(path: Path, rows: Rows) -> None:
    check_is_not_stored(path)
    with whole_file(path, text=True) as file:
        write_csv(file, rows)


def _as_field(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    text = checks.printable(value)
    # A leading quote keeps a spreadsheet from running a name as a formula.
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text
