"""Write a pack of levels that can be won, from easy to hard.

examples:
  llk levels --env Gravity-8x8 --count 50 --out pack.json
  llk play --boards pack.json
"""

import argparse
from pathlib import Path

from llk_cli import flags
from llk_cli.output import print_result
from llk_env import DEFAULT_ID, write_pack
from llk_env.core.wording import counted

USAGE = "--out FILE [options]"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="FILE", help="JSON, which names its game")
    add("--count", type=int, default=50, metavar="N", help="how many (50)")
    add("--overwrite", action="store_true", help="replace the file")
    flags.add_json(parser)
    flags.add_game(parser, flags.all_but("boards", "levels", "deal"), "chooses the deals (0)")


def run(options: argparse.Namespace) -> None:
    env_id, arguments = flags.env_id(options) or DEFAULT_ID, flags.env_arguments(options)
    seed = flags.seed(options)
    write_pack(options.out, env_id, options.count, seed, overwrite=options.overwrite, **arguments)
    summary = {"path": str(options.out), "levels": options.count}
    print_result(options, summary, f"Wrote {counted(options.count, 'level')}: {options.out}")
