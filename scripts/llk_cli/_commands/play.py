"""Play the game yourself, in a window or in the terminal.

examples:
  llk play
  llk play --env LianLianKan-Gravity-8x8-v0 --seed 7
  llk play --terminal --board board.csv
"""

import argparse
import contextlib
import sys
from typing import Any

from llk_cli import _options
from llk_cli._game.game import Game
from llk_cli._game.terminal import play_in_terminal
from llk_env.toolkit.command import need_pygame, read_labelled, text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--terminal", action="store_true", help="play in text, with no window")
    parser.add_argument("--board", metavar="FILE", help="start from the board in this file")
    parser.add_argument("--symbols", metavar="FILE", help="your own symbols for the terminal")
    _options.add_pictures(parser)
    _options.add_environment(parser)


def _arguments(options: argparse.Namespace) -> tuple[dict[str, Any], text.Symbols]:
    arguments = {"preset": _options.env_id(options), **_options.env_arguments(options)}
    if options.board is None:
        return arguments, text.LETTERS
    if options.boards:
        raise ValueError("choose either --board or --boards")
    board, labels = read_labelled(options.board, _options.reading(options)).with_small_kinds()
    return arguments | {"boards": board}, labels


def run(options: argparse.Namespace) -> None:
    if options.symbols and not options.terminal:
        raise ValueError("--symbols is for --terminal; for the window, use --pictures")
    if options.pictures and options.terminal:
        raise ValueError("--pictures is for the window; for --terminal, use --symbols")
    arguments, symbols = _arguments(options)
    if options.terminal:
        game = Game.for_player(arguments, options.seed)
        kinds = symbols if options.board else range(1, game.env.kinds + 1)
        own = text.read_symbols(options.symbols, options.encoding)
        table = text.symbol_table(own, symbols, kinds, game.env.task.hidden)
        with contextlib.closing(game):
            play_in_terminal(game, table, sys.stdin, sys.stdout)
        return
    need_pygame("playing in a window (llk play --terminal needs none)")
    from llk_cli._game.player import PlayWindow
    from llk_env.toolkit.drawing import Faces, display

    faces = Faces(options.pictures)
    display.require_display("play in text with: llk play --terminal")
    PlayWindow(Game.for_player(arguments, options.seed), faces).run()
