"""Rebuild the frozen board sets, and say whether they match the shipped ones.

example:
  llk boards --env LianLianKan-v0 --out rebuilt
"""

import argparse
from pathlib import Path

from llk_agents._set_building import build_sets, matches_shipped, write_sets
from llk_cli import _options
from llk_cli._output import print_json, print_table
from llk_env import ENV_IDS
from llk_env._atomic import check_writable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--env", action="append", choices=ENV_IDS, metavar="ID", help="repeatable; by default all")
    add("--out", type=Path, required=True, metavar="DIR", help="gets a JSON file for each id")
    _options.add_json(parser)


def run(options: argparse.Namespace) -> None:
    options.out.mkdir(parents=True, exist_ok=True)
    results = []
    for env_id in options.env or ENV_IDS:
        path = options.out / f"{env_id}.json"
        check_writable(path)
        sets = build_sets(env_id, progress=True)
        results.append({"env": env_id, "file": str(path), "as_shipped": matches_shipped(sets)})
        write_sets(sets, path)
    if options.json:
        print_json({"results": results})
    else:
        print_table(results)
