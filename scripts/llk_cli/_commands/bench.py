"""Measure speed and memory beside CartPole-v1.

examples:
  llk bench
  llk bench --only single --only batch --json
"""

import argparse

from llk_agents.toolkit import progress_bar
from llk_cli import _options
from llk_cli._benchmarks import SECTIONS
from llk_cli._benchmarks.timing import Bench
from llk_cli._output import print_json, print_table
from llk_env import Setup


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--only", action="append", choices=SECTIONS, help="a part; repeatable")
    parser.add_argument("--quick", action="store_true", help="fewer and rougher measurements")
    _options.add_json(parser)
    _options.add_environment(parser)


def run(options: argparse.Namespace) -> None:
    env_id, arguments = _options.env_id(options), _options.env_arguments(options)
    Setup(env_id, **arguments)  # which refuses bad ones
    bench = Bench(env_id, arguments, _options.seed(options), options.quick)
    results = {}
    for section in options.only or SECTIONS:
        rows = SECTIONS[section](bench)
        with progress_bar(None, section, True, unit="row", iterable=rows) as bar:
            results[section] = list(bar)
        if not options.json:
            print(f"{section}\n")
            print_table(
                [{key.replace("_", " "): row[key] for key in row} for row in results[section]]
            )
            print()
    if options.json:
        print_json(results)
