"""Print a row for every policy on every id, with intervals, times and training steps.

examples:
  llk table
  llk table --policy random --policy greedy --boards valid --episodes 200

Unlike `llk eval --suite`, it gives each id its own shuffles, unless you pass --shuffles.
"""

import argparse

from llk_agents import POLICIES, Suite, evaluate_suite
from llk_cli import _options, _tables
from llk_cli._output import print_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--policy", action="append", metavar="NAME", help="repeatable; by default all built in")
    _options.add_ids(parser)
    add("--boards", default="test", metavar="SET", help="test (the default), or another set")
    add("--episodes", type=int, metavar="N", help="by default the whole set")
    add("--shuffles", type=int, metavar="N", help="instead of each id's own number")
    add("--seed", type=int, default=0, metavar="N", help="for policies and shuffles")
    _options.add_storing(parser)
    _options.add_json(parser)


def run(options: argparse.Namespace) -> None:
    settings = {name: getattr(options, name) for name in ("boards", "episodes", "shuffles", "seed")}
    env_ids, policies = _options.env_ids(options), options.policy or POLICIES
    try:
        suite = evaluate_suite(
            policies, env_ids, progress=True, **settings, **_options.storing(options)
        )
    except KeyboardInterrupt as stop:
        if finished := vars(stop).get("finished"):
            _print(options, finished)
        raise
    _print(options, suite)


def _print(options: argparse.Namespace, suite: Suite) -> None:
    _tables.print_left_out(suite)
    if options.json:
        print_json({"results": suite.results})
    elif suite.results:
        _tables.print_rows(suite)
