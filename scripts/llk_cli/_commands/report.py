"""Print tables and draw plots from stored games, without playing any.

examples:
  llk report results/mine --plot-time time.png
  llk report results/* --baselines --format latex
"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from llk_agents import Evaluation
from llk_agents.toolkit import reports, results
from llk_cli import _options, _tables
from llk_cli._output import escaped, print_json, print_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folders", nargs="*", type=Path, metavar="DIR", help="from eval --out, or a folder of such")
    add("--format", choices=("text", "markdown", "csv", "latex"), default="text", help="(text)")
    add("--grid", action="store_true", help="one table, with a column for each id")
    add("--baselines", action="store_true", help="add our runs of the learning protocol")
    _tables.add_plots(parser)
    _options.add_json(parser)


def run(options: argparse.Namespace) -> None:
    _tables.check_plots(options)
    evaluations = reports.stored_evaluations(options.folders, options.baselines)
    if not evaluations:
        raise ValueError("these folders hold no game yet")
    summary = reports.over_ids(evaluations)
    if options.json:
        keys = "env", "arguments", "results", "missing", "perfect_play"
        each = [{key: getattr(evaluation, key) for key in keys} for evaluation in evaluations]
        print_json({"evaluations": each, "over_ids": summary})
    elif options.format == "csv":
        results.write_csv(sys.stdout, lambda: _csv_rows(evaluations, summary))
    elif options.grid:
        _tables.print_grid(evaluations, options.format)
    else:
        for number, evaluation in enumerate(evaluations):
            print(end="\n" * bool(number))
            _tables.print_evaluation(evaluation, options.format)
        if summary:
            _print_summary(summary, options.format)
    _tables.draw_plots(options, evaluations)


def _print_summary(summary: list[dict[str, Any]], style: str) -> None:
    heading = f"Clear rates over the {summary[0]['ids']} ids, 95% intervals."
    print(f"\n{escaped(heading, style)}\n")
    rows = [
        {"policy": row["policy"], "runs": row["runs"]}
        | {"mean": _tables.interval(row["mean"], row["mean_ci"])}
        | {"interquartile mean": _tables.interval(row["iqm"], row["iqm_ci"])}
        for row in summary
    ]
    print_table(rows, style)


def _csv_rows(evaluations: list[Evaluation], summary: list[Any]) -> Iterator[dict[str, Any]]:
    """Plain numbers, with each end of an interval in a column of its own."""
    for evaluation in evaluations:
        about = {"env": evaluation.env, "arguments": results.arguments_text(evaluation.arguments)}
        for result in evaluation.results:
            row: dict[str, Any] = {**about, **result}
            row["runs"] = len(row.pop("clear_rate_by_run", [0]))
            for key in ("clear_rate", "difference"):
                row[f"{key}_low"], row[f"{key}_high"] = row.pop(f"{key}_ci") or (None, None)
            yield row
    for each in summary:
        for key, name in (("mean", "mean over ids"), ("iqm", "interquartile mean over ids")):
            (low, high), row = each[f"{key}_ci"], {"env": name, "policy": each["policy"]}
            yield row | {"clear_rate": each[key], "clear_rate_low": low, "clear_rate_high": high}
