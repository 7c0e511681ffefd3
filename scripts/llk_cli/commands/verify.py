"""Check stored games against their moves.

examples:
  llk verify results/mine
  llk verify results/part-0 results/part-1
"""

import argparse
from pathlib import Path

from llk_agents import verify
from llk_cli import flags
from llk_cli.output import print_result
from llk_env.core import checks

USAGE = "DIR [DIR ...]"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folders", nargs="+", type=Path, metavar="DIR", help="from eval --out")
    flags.add_json(parser)


def run(options: argparse.Namespace) -> None:
    games = verify(*options.folders)
    agree = "The 1 game agrees with its" if games == 1 else f"All {games:,} games agree with their"
    lines = [f"{agree} moves, and none is missing or repeated."]
    lines += ["Moves cannot show:", *(f"- {each}" for each in games.unchecked)]
    summary = {"games": games, "unchecked": games.unchecked}
    print_result(options, summary, *map(checks.printable, lines))
