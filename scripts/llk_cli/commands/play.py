"""Play the game yourself, in a window or in the terminal.

examples:
  llk play
  llk play --env LianLianKan-Gravity-8x8-v0 --seed 7
  llk play --terminal --board board.csv
  llk play --boards pack.json --level 7
"""

import argparse
import contextlib
import sys
from typing import Any

from llk_cli import flags
from llk_cli.game.game import Game
from llk_cli.game.levels import LevelGame
from llk_cli.game.terminal import play_in_terminal
from llk_env import DEFAULT_ID
from llk_env.drawing import text
from llk_env.drawing.renderer import need_pygame
from llk_env.tasks.naming import read_arguments

USAGE = "[options]"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--terminal", action="store_true", help="play in text, with no window")
    parser.add_argument("--board", metavar="FILE", help="start from the board in this file")
    flags.add_level(parser, "the level of --boards to start at")
    parser.add_argument("--symbols", metavar="FILE", help="your own symbols for the terminal")
    flags.add_pictures(parser)
    unused = (*flags.REWARDS, *flags.ILLEGAL, "levels")
    flags.add_game(parser, flags.all_but(*unused), "deals the board")


def _arguments(options: argparse.Namespace) -> tuple[dict[str, Any], text.Symbols | None]:
    """Reads the game's arguments, and the labels of a board of the user's."""
    arguments = flags.env_arguments(options)
    labels = None
    if options.board is not None:
        if "boards" in arguments:
            raise ValueError("choose either --board or --boards")
        own, game = flags.one_board(options.board, options)
        arguments = game | arguments
        arguments["boards"], labels = own.with_small_kinds()
    arguments = read_arguments(flags.env_id(options) or DEFAULT_ID, arguments)
    return arguments | {"max_episode_steps": None}, labels


def _game(arguments: dict[str, Any], options: argparse.Namespace) -> Game:
    if options.boards is None and (options.level is None or options.board is not None):
        return Game.for_player(arguments, options.seed)
    if not arguments.keys() & {"boards", "levels"}:
        raise ValueError("--level chooses among --boards; name a pack, too")
    return LevelGame(arguments, options.seed, 1 if options.level is None else options.level)


def run(options: argparse.Namespace) -> None:
    if options.symbols and not options.terminal:
        raise ValueError("--symbols is for --terminal; for the window, use --pictures")
    if options.pictures and options.terminal:
        raise ValueError("--pictures is for the window; for --terminal, use --symbols")
    arguments, labels = _arguments(options)
    if options.terminal:
        game = _game(arguments, options)
        kinds = labels or range(1, game.env.kinds + 1)
        own = text.read_symbols(options.symbols or arguments.get("symbols"), options.encoding)
        table = text.symbol_table(own, labels or text.LETTERS, kinds, game.env.task.hidden)
        with contextlib.closing(game):
            play_in_terminal(game, table, sys.stdin, sys.stdout)
        return
    need_pygame("playing in a window (llk play --terminal needs none)")
    from llk_cli.game.player import PlayWindow
    from llk_env.drawing import display
    from llk_env.drawing.faces import Faces

    pictures = options.pictures or arguments.get("pictures")
    faces = Faces(pictures, labels or text.read_symbols(arguments.get("symbols")))
    display.require_display("play in text with: llk play --terminal")
    PlayWindow(_game(arguments, options), faces).run()
