"""Check stored games against their moves.

examples:
  llk verify results/mine
  llk verify results/part-0 results/part-1
"""

import argparse
from pathlib import Path

from llk_agents import verify
from llk_cli import flags
from llk_cli.output import print_json
from llk_env.core import checks

USAGE = "DIR [DIR ...]"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folders", nargs="+", type=Path, metavar="DIR", help="from eval --out")
    flags.add_json(parser)


def run(options: argparse.Namespace) -> None:
    games = verify(*options.folders)
    if options.json:
        print_json({"games": games, "unchecked": games.unchecked})
    else:
        print(f"All {games:,} games agree with their moves, and none is missing or repeated.")
        print(
            "Their moves cannot show:",
            *(checks.printable(f"- {each}") for each in games.unchecked),
            sep="\n",
        )
