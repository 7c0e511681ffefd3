"""Compare policies by the share of their moves that keep the win.

examples:
  llk moves --env Gravity-8x8 --policy greedy --policy runs/mine --positions test
  llk moves --policy mine.py:act --positions mistakes.npz
"""

import argparse

from llk_agents import evaluate_moves
from llk_agents.evaluation.move_scores import STARTS
from llk_cli import flags
from llk_cli.commands.eval import WRAPPER_HELP, wrapper_named
from llk_cli.output import print_result

USAGE = "[--policy [LABEL=]NAME ...] [options]"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--policy", action="append", metavar="[LABEL=]NAME", help=f"{flags.POLICY_HELP}; repeatable"
    )
    add("--positions", default="test", metavar="NAME", help="valid, test or a file (test)")
    add("--wrapper", action="append", metavar="NAME", help=WRAPPER_HELP)
    add("--threads", type=int, metavar="N", help="how many build a set that does not ship (1)")
    add("--device", metavar="NAME", help="for networks: cpu (the default), cuda, ...")
    flags.add_json(parser)
    names = flags.all_but(*flags.REWARDS, *flags.ILLEGAL, *STARTS, "hidden")
    flags.add_game(parser, names, "chooses the policies' seeds (0)")


def run(options: argparse.Namespace) -> None:
    scores = evaluate_moves(
        flags.labelled(options.policy or ["random", "first", "greedy"]),
        flags.env_id(options),
        positions=options.positions,
        seed=flags.seed(options),
        wrappers=[wrapper_named(name) for name in options.wrapper or ()],
        progress=True,
        **flags.given(options, "threads", "device"),
        **flags.env_arguments(options),
    )
    about = {"env": scores.env, "arguments": scores.arguments, "seed": flags.seed(options)}
    about |= {"positions": options.positions, "count": len(scores.positions)}
    print_result(options, about | {"results": scores.results}, repr(scores))
