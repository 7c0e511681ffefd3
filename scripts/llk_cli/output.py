"""What commands print, and the files that `eval` and `report` both write."""

import argparse
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from llk_agents import Evaluation, plot_clear_rates, plot_nodes, plot_time, write_report
from llk_agents.reports.page import check_can_write_report
from llk_agents.reports.plots import check_can_plot
from llk_agents.tables import Table

_PLOTS = {"plot": plot_clear_rates, "plot_nodes": plot_nodes, "plot_time": plot_time}


def print_json(content: Any) -> None:
    print(json.dumps(content))


def print_rows(rows: Sequence[Mapping[str, Any]]) -> None:
    print(Table("", rows).as_text(), flush=True)


def add_result_files(group: Any) -> None:
    add = group.add_argument
    add("--all-columns", action="store_true", help="also those that say little here")
    add("--html", type=Path, metavar="FILE", help="write a page with the move that lost each game")
    add("--plot", type=Path, metavar="FILE", help="draw the clear rates (.png, .svg or .pdf)")
    add("--plot-nodes", type=Path, metavar="FILE", help="draw them against the nodes a game")
    add("--plot-time", type=Path, metavar="FILE", help="draw them against the seconds a game")


def check_result_files(options: argparse.Namespace) -> None:
    """Before any long work."""
    for path in filter(None, (getattr(options, name) for name in _PLOTS)):
        check_can_plot(path)
    if options.html:
        check_can_write_report(options.html)


def write_result_files(options: argparse.Namespace, evaluations: Sequence[Evaluation]) -> None:
    for name, plot in _PLOTS.items():
        if path := getattr(options, name):
            plot(evaluations, path)
    if options.html:
        write_report(evaluations, options.html, progress=True)
