"""Print a row for every policy on every id, with intervals, times and training steps.

examples:
  llk table
  llk table --policy random --policy greedy --boards valid --episodes 200
"""

import argparse
from typing import Any

from llk_agents import POLICIES, evaluate_suite
from llk_agents.toolkit import with_training
from llk_cli import _options
from llk_cli._output import interval, nodes_of, print_json, print_left_out, print_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--policy", action="append", metavar="NAME", help="repeatable; by default all built in")
    _options.add_ids(parser)
    add("--boards", default="test", metavar="SET", help="test (the default), valid or hard")
    add("--episodes", type=int, metavar="N", help="by default the whole set")
    add("--shuffles", type=int, metavar="N", help="instead of each id's own number")
    add("--seed", type=int, default=0, metavar="N", help="for policies and shuffles")
    _options.add_json(parser)


def run(options: argparse.Namespace) -> None:
    settings = {name: getattr(options, name) for name in ("boards", "episodes", "shuffles", "seed")}
    env_ids, policies = _options.env_ids(options), options.policy or POLICIES
    suite = evaluate_suite(policies, env_ids, progress=True, **settings)
    results = [with_training(result) for result in suite.results]
    print_left_out(suite)
    if options.json:
        print_json({"results": results})
    else:
        print_table([_row(result) for result in results])


def _row(result: dict[str, Any]) -> dict[str, Any]:
    training = None
    if "trained_on" in result:
        elsewhere = "" if result["trained_on"] == result["env"] else f" on {result['trained_on']}"
        training = f"{result['training_steps'] / 1e6:.1f}M{elsewhere}"
    return {
        "env": result["env"],
        "policy": result["policy"],
        "clear rate": interval(result["clear_rate"], result["clear_rate_ci"]),
        "nodes a game": nodes_of(result),
        "ms a move": f"{result['ms_per_move']:.2f}",
        "training steps": training,
    }
