"""Write positions with their winning moves, for a language model.

examples:
  llk puzzles --env LianLianKan-Inward-6x6-v0 --count 1000 --decisive --out puzzles.jsonl
  llk puzzles --env LianLianKan-Gravity-4x4-v0 --images --out pictures.jsonl
"""

import argparse
from pathlib import Path

from llk_cli import flags
from llk_cli.output import print_result
from llk_env import DEFAULT_ID
from llk_env.core.wording import counted
from llk_env.language import write_puzzles

USAGE = "--out FILE [options]"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="FILE", help="JSON Lines, a puzzle a line")
    add("--count", type=int, default=1000, metavar="N", help="how many (1,000)")
    add("--decisive", action="store_true", help="only positions in which a legal move loses")
    add("--overwrite", action="store_true", help="replace the file")
    flags.add_images(parser)
    flags.add_json(parser)
    flags.add_game(parser, flags.all_but(*flags.REWARDS, "hidden"), "chooses the deals (0)")


def run(options: argparse.Namespace) -> None:
    write_puzzles(
        options.out,
        flags.env_id(options) or DEFAULT_ID,
        options.count,
        flags.seed(options),
        decisive=options.decisive,
        overwrite=options.overwrite,
        **flags.images(options),
        **flags.env_arguments(options),
    )
    summary = {"path": str(options.out), "puzzles": options.count}
    print_result(options, summary, f"Wrote {counted(options.count, 'puzzle')}: {options.out}")
