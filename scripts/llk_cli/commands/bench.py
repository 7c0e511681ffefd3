"""Measure speed and memory beside CartPole-v1.

examples:
  llk bench
  llk bench --only single --only batch --json
"""

import argparse

from llk_agents.tables import Table
from llk_cli import flags
from llk_cli.benchmarks import SECTIONS, rows_of
from llk_cli.benchmarks.timing import Bench
from llk_cli.output import print_json
from llk_env import DEFAULT_ID, Setup
from llk_env.core.progress import progress_bar

USAGE = "[--only PART ...] [options]"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--only", action="append", choices=SECTIONS, help="a part; repeatable")
    parser.add_argument("--quick", action="store_true", help="fewer and rougher measurements")
    flags.add_json(parser)
    flags.add_game(parser, flags.all_but(*flags.REWARDS, *flags.ILLEGAL), "for the deals (0)")


def run(options: argparse.Namespace) -> None:
    setup = Setup(flags.env_id(options) or DEFAULT_ID, **flags.env_arguments(options))
    bench = Bench(setup, flags.seed(options), options.quick)
    results = {}
    for section in options.only or SECTIONS:
        rows = rows_of(section, bench)
        with progress_bar(None, section, True, unit="row", iterable=rows) as bar:
            results[section] = list(bar)
        if not options.json:
            shown = [{key.replace("_", " "): row[key] for key in row} for row in results[section]]
            print(Table(section, shown).as_text(), end="\n\n", flush=True)
    if options.json:
        print_json(results)
