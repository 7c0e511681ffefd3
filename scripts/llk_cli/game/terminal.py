"""The game in a terminal, or through a pipe."""

import os
import re
import unicodedata
from collections.abc import Callable
from typing import TextIO

from llk_cli.game.game import Game
from llk_env.core.types import Cell
from llk_env.drawing import text as lettering

_HELP = """\
Type two cells, row first: 1 2 3 4 or 1,2 3,4 or (1,2) (3,4).
  hint (h)     show a legal pair      wise (w)     show one that keeps the board winnable
  undo (u)     take a move back       redo (y)     make it again
  shuffle (s)  spend a shuffle        restart (r)  this board again
  new (n)      another board          help (?)     this text
  quit (q)
"""
_SHORT = {"h": "hint", "w": "wise", "u": "undo", "y": "redo", "s": "shuffle", "r": "restart"}
_SHORT |= {"n": "new", "?": "help", "q": "quit", "exit": "quit"}
# A hyphen between two digits parts them; anywhere else it is a sign.
_NUMBER = re.compile(r"(?:(?<![\d)\]])-)?\d+")
_PUNCTUATION = re.compile(r"(?:[\s,;:.()\[\]{}>/、→-]|to|and|r|c)*")


def play_in_terminal(game: Game, symbols: dict[int, str], keys: TextIO, screen: TextIO) -> None:
    colour = screen.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"

    def wise_hint() -> None:
        game.ask_wise_hint()
        game.collect_wise_hint(wait=True)

    commands: dict[str, Callable[[], None]] = {
        "hint": game.hint,
        "wise": wise_hint,
        "undo": game.undo,
        "redo": game.redo,
        "shuffle": game.shuffle,
        "restart": game.restart,
        "new": game.new_game,
    }
    screen.write(_HELP + "\n" + _position(game, symbols, colour))
    while True:
        screen.write("> ")
        screen.flush()
        line = keys.readline()
        if not (line and keys.isatty()):
            screen.write("\n")
        text = unicodedata.normalize("NFKC", line).strip().strip("\ufeff").lower()
        text = _SHORT.get(text, text)
        if not line or text == "quit":
            return
        if text == "help":
            screen.write(_HELP)
        elif text in commands:
            game.step = None
            commands[text]()
            screen.write(_position(game, symbols, colour))
        elif text:
            complaint = _try_move(game, text)
            screen.write(f"{complaint}\n" if complaint else _position(game, symbols, colour))
        if game.goes_on:
            game.new_game()
            screen.write("\n" + _position(game, symbols, colour))


def _try_move(game: Game, text: str) -> str | None:
    """Makes the typed move, or returns what is wrong with it."""
    numbers = _NUMBER.findall(text[:200])
    if len(text) > 200 or len(numbers) != 4 or not _PUNCTUATION.fullmatch(_NUMBER.sub(" ", text)):
        return "Not understood. Type two cells, such as 1 2 3 4, or help."
    rows, cols = game.board.shape
    a: Cell = int(numbers[0]), int(numbers[1])
    b: Cell = int(numbers[2]), int(numbers[3])
    for row, col in (a, b):
        if not (0 <= row < rows and 0 <= col < cols):
            limits = f"rows are 0 to {rows - 1}, columns 0 to {cols - 1}"
            return f"{(row, col)} is off the board: {limits}."
    return None if game.link(a, b) else game.message


def _position(game: Game, symbols: dict[int, str], colour: bool) -> str:
    ends = [game.hinted[0], game.hinted[-1]] if game.hinted else []
    lines = [game.title] if game.title else []
    lines.append(lettering.draw_text(game.scene(), symbols, colour, ends).rstrip("\n"))
    if game.step:
        lines.append("Path: " + " -> ".join(map(str, game.step.path)))
    if game.message:
        lines.append(f"Hint: {ends[0]} {ends[1]}. {game.message}" if ends else game.message)
    if game.won:
        advice = "" if game.goes_on else " Type new or quit."
        lines.append(f"{game.verdict} You win, in {game.clock}.{advice}")
    elif game.over:
        advice = f"Type undo, restart, new ({game.next_game}) or quit."
        lines.append(f"{game.verdict}: no legal pair is left. {advice}")
    return "\n".join(lines) + "\n"
