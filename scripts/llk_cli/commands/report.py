"""Make tables, plots and a page from stored games, without playing any.

examples:
  llk report results/mine --html report.html
  llk report results --baselines --grid --format latex
"""

import argparse
import sys
import warnings
from pathlib import Path

from llk_agents.evaluation import grid
from llk_agents.evaluation.results_table import results_table
from llk_agents.reports.baselines import stored_evaluations
from llk_agents.tables import needs_xelatex, write_csv
from llk_cli import flags, output

USAGE = "[DIR ...] [options]"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folders", nargs="*", type=Path, metavar="DIR", help="from eval --out, or a folder of such")
    add("--format", choices=("text", "markdown", "csv", "latex"), default="text", help="(text)")
    add("--grid", action="store_true", help="one table, with a column for each id")
    add("--baselines", action="store_true", help="add our runs of the learning protocol")
    output.add_result_files(parser)
    flags.add_json(parser)


def run(options: argparse.Namespace) -> None:
    output.check_result_files(options)
    evaluations = stored_evaluations(options.folders, options.baselines)
    if not evaluations:
        raise ValueError("these folders hold no game yet")
    if options.json:
        keys = "env", "arguments", "results", "missing", "perfect_play"
        each = [{key: getattr(evaluation, key) for key in keys} for evaluation in evaluations]
        output.print_json({"evaluations": each, "over_ids": grid.over_ids(evaluations)})
    elif options.format == "csv":
        write_csv(sys.stdout, lambda: grid.result_rows(evaluations), "\n")  # Windows adds the \r
    else:
        if options.grid:
            tables = [grid.grid_table(evaluations)]
        else:
            tables = [results_table(each, options.all_columns) for each in evaluations]
            tables += [table for table in [grid.means_table(evaluations)] if table.heading]
        print(text := "\n\n".join(table.as_format(options.format) for table in tables))
        if options.format == "latex" and needs_xelatex(text):
            advice = "use xelatex, with a font that has them"
            warnings.warn(f"pdflatex lacks some of these labels' letters; {advice}", stacklevel=1)
    output.write_result_files(options, evaluations)
