"""A board as text, with row and column numbers."""

import itertools
import os
import string
import textwrap
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from wcwidth import wcswidth

from llk_env.board_files.faces import symbols_in
from llk_env.board_files.labels import is_plain
from llk_env.core import checks
from llk_env.core.types import EMPTY, HIDDEN, MAX_KINDS, WALL, Array, Cell
from llk_env.drawing.scene import Scene, trail_of

Symbols = dict[int, str]

NUMBERS: Symbols = {kind: str(kind) for kind in range(1, MAX_KINDS + 1)}
# For players, who would confuse numbers with coordinates. Only small letters unlike their capitals.
_DOUBLES = map("".join, itertools.product(string.ascii_uppercase, repeat=2))
LETTERS = dict(zip(NUMBERS, [*string.ascii_uppercase, *"abdefghnqrt", *_DOUBLES], strict=False))
_COLOURS = (196, 33, 34, 208, 129, 37, 199, 100, 63, 166, 29, 170, 67)  # legible on dark and light
_WIDEST_SYMBOL = 12


def read_symbols(symbols: Any, encoding: str | None = None) -> Symbols | None:
    """Reads the user's symbols by kind, from a list that starts at kind 1, a dict or a file."""
    if symbols is None:
        return None
    if isinstance(symbols, str | os.PathLike):
        symbols = symbols_in(symbols, encoding)
    if not isinstance(symbols, Iterable):
        raise TypeError(f"symbols must be a list, a dict or a file, got {checks.shown(symbols)}")
    own = symbols if isinstance(symbols, Mapping) else dict(enumerate(symbols, 1))
    if not own:
        raise ValueError("symbols holds no symbol")
    for kind, symbol in own.items():
        checks.integer("a kind in symbols", kind, 1)
        if not isinstance(symbol, str):
            raise TypeError(f"the symbol of kind {kind} must be text, got {checks.shown(symbol)}")
        if not is_plain(symbol) or not 1 <= wcswidth(symbol) <= _WIDEST_SYMBOL or symbol in ".#":
            raise ValueError(
                f"the symbol of kind {kind} must be printable, 1 to {_WIDEST_SYMBOL} columns wide, "
                f"and neither . nor #; got {checks.shown(symbol)}"
            )
    return dict(own)


def symbol_table(
    own: Symbols | None, defaults: Symbols, kinds: Iterable[int], hidden: bool
) -> Symbols:
    """Lays the user's own symbols over the defaults."""
    if own is None:
        return defaults
    if hidden and "?" in own.values():
        raise ValueError("symbols cannot hold ?, which stands for a face-down tile")
    table = defaults | own
    owners: dict[str, int] = {}
    for kind in kinds:
        if (other := owners.setdefault(table[kind], kind)) != kind:
            raise ValueError(f"symbols would show kinds {other} and {kind} both as {table[kind]!r}")
    return table


def draw_grid(board: Array, symbols: Symbols) -> str:
    """Draws just the board, with its row and column numbers."""
    lines = draw_text(Scene(board, 0), symbols).splitlines()[:-1]
    return textwrap.dedent("\n".join(filter(None, lines)))


def draw_text(
    scene: Scene, symbols: Symbols, colour: bool = False, marked: Collection[Cell] = ()
) -> str:
    """Draws a scene, with marked and selected cells in brackets, and the last link's path."""
    board = scene.board
    rows, cols = board.shape
    shown = [symbols[kind] for kind in set(board[board > EMPTY].tolist())]
    width = max([len(str(cols - 1)), *map(wcswidth, shown)])
    trail = trail_of(scene.path or [])

    def styled(text: str, style: str) -> str:
        return f"\x1b[{style}m{text}\x1b[0m" if colour else text

    def draw_cell(row: int, col: int) -> str:
        inside = 0 <= row < rows and 0 <= col < cols
        value = int(board[row, col]) if inside else EMPTY
        if value > EMPTY:
            text = symbols[value]
            style = f"1;38;5;{_COLOURS[value % len(_COLOURS)]}"
        elif value == WALL:
            text, style = "#", "7"
        elif value == HIDDEN:
            text, style = "?", "2"
        elif (row, col) in trail:
            text, style = trail[row, col], "1;33"
        elif inside:
            text, style = ".", "2"
        else:
            return " " * (width + 2)
        padding = " " * (width - wcswidth(text))
        if (row, col) in marked or (row, col) == scene.selected:
            return f"{padding}[{styled(text, style + ';7')}]"
        return f" {padding}{styled(text, style)} "

    header = "".join(f" {col:>{width}} " for col in range(cols))
    lines = [" " * (width + 4) + styled(header.rstrip(), "2")]
    for row in range(-1, rows + 1):
        number = styled(f"{row:>2}", "2") if 0 <= row < rows else "  "
        lines.append(number + "".join(draw_cell(row, col) for col in range(-1, cols + 1)))
    lines.append(f"pairs left: {scene.pairs_left}   shuffles left: {scene.shuffles_left}")
    return "\n".join(line.rstrip() for line in lines) + "\n"
