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
    lines = [f"All {games:,} games agree with their moves, and none is missing or repeated."]
    lines += ["Their moves cannot show:", *(f"- {each}" for each in games.unchecked)]
    summary = {"games": games, "unchecked": games.unchecked}
    print_result(options, summary, *map(checks.printable, lines))
