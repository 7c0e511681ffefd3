"""Write positions with a verdict on every move, to train on.

examples:
  llk label --env Gravity-8x8 --count 1000000 --threads 2 --out train.npz
  llk label --env Inward-8x12 --no-decisive --seed 1 --out more.npz
"""

import argparse
from pathlib import Path

from llk_cli import flags
from llk_cli.output import print_result
from llk_env import DEFAULT_ID, label_positions
from llk_env.core.targets import check_target
from llk_env.core.wording import counted

USAGE = "--out FILE [options]"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="FILE", help="a .npz file, for Positions.load")
    add("--count", type=int, default=10_000, metavar="N", help="how many (10,000)")
    decisive = "only positions in which a legal move loses (True)"
    add("--decisive", action=argparse.BooleanOptionalAction, default=True, help=decisive)
    add("--threads", type=int, default=1, metavar="N", help="how many share the games (1)")
    add("--overwrite", action="store_true", help="replace the file")
    flags.add_json(parser)
    names = flags.all_but(*flags.REWARDS, *flags.ILLEGAL, "hidden")
    flags.add_game(parser, names, "chooses the games (0)")


def run(options: argparse.Namespace) -> None:
    arguments = flags.env_arguments(options)
    check_target(options.out, options.overwrite, arguments)
    positions = label_positions(
        flags.env_id(options) or DEFAULT_ID,
        options.count,
        flags.seed(options),
        decisive=options.decisive,
        threads=options.threads,
        **arguments,
    )
    positions.save(options.out)
    moves = int((positions.legal >= 0).sum())
    summary = {"path": str(options.out), "positions": len(positions), "moves": moves}
    wrote = f"{counted(len(positions), 'position')}, with {counted(moves, 'move')}"
    line = f"Wrote {wrote}: {options.out}"
    print_result(options, summary, line)
