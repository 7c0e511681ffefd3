"""Replay stored games, and check that their moves give their outcomes.

examples:
  llk verify results/mine
  llk verify results/part-0 results/part-1
"""

import argparse
from pathlib import Path

from llk_agents import verify
from llk_cli import _options
from llk_cli._output import print_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folders", nargs="+", type=Path, metavar="DIR", help="from eval --out")
    _options.add_json(parser)


def run(options: argparse.Namespace) -> None:
    games = verify(*options.folders)
    if options.json:
        print_json({"games": games})
    else:
        print(f"All {games:,} games agree with their moves, and none is missing or repeated.")
