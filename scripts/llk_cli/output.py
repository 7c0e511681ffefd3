"""What commands print, and the files that `eval` and `report` both write."""

import argparse
import json
from pathlib import Path
from typing import Any

from llk_agents import plot_clear_rates, plot_nodes, plot_time, write_report
from llk_agents.reports.page import check_can_write_report
from llk_agents.reports.plots import Evaluations, check_can_plot
from llk_env.core.targets import check_writable

_PLOTS = {"plot": plot_clear_rates, "plot_nodes": plot_nodes, "plot_time": plot_time}


def print_json(content: Any) -> None:
    print(json.dumps(content))


def print_result(options: argparse.Namespace, content: Any, *lines: str) -> None:
    """Prints the content with --json, and otherwise the lines."""
    if options.json:
        print_json(content)
    else:
        print("\n".join(lines))


def add_result_files(group: Any) -> None:
    add = group.add_argument
    add("--all-columns", action="store_true", help="also those that say little here")
    add("--html", type=Path, metavar="FILE", help="write a page with the move that lost each game")
    add("--plot", type=Path, metavar="FILE", help="draw the clear rates (.png, .svg or .pdf)")
    add("--plot-nodes", type=Path, metavar="FILE", help="draw them against the nodes a game")
    add("--plot-time", type=Path, metavar="FILE", help="draw them against the seconds a game")


def check_result_files(options: argparse.Namespace) -> None:
    """Checks the files before any long work. They may go into a results folder yet to be made."""
    checks = dict.fromkeys(_PLOTS, check_can_plot) | {"html": check_can_write_report}
    folder = getattr(options, "out", None)
    for name, check in (checks | {"csv": check_writable}).items():
        if path := getattr(options, name, None):
            if folder and path.parent.resolve() == folder.resolve():
                path = next(filter(Path.exists, path.absolute().parents)) / path.name
            check(path)


def write_result_files(options: argparse.Namespace, evaluations: Evaluations) -> None:
    for name, plot in _PLOTS.items():
        if path := getattr(options, name):
            plot(evaluations, path)
    if options.html:
        write_report(evaluations, options.html, all_columns=options.all_columns, progress=True)
