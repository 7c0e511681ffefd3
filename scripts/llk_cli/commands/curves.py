"""Draw learning curves.

examples:
  llk curves runs/quick --out curves.png
  llk curves mine.csv wide=runs/wide --baselines --out curves.pdf
"""

import argparse
from pathlib import Path

from llk_agents import plot_curves
from llk_agents.reports.plots import check_can_plot
from llk_cli import flags

USAGE = "[[LABEL=]RUN ...] --out FILE [options]"
_RUNS_HELP = "a folder, a CSV file, ppo, distilled or raw; those of one label are one method"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("runs", nargs="*", metavar="[LABEL=]RUN", help=_RUNS_HELP)
    add("--out", type=Path, required=True, metavar="FILE", help=".png, .svg or .pdf")
    add("--baselines", action="store_true", help="add our runs of the protocol")
    add("--encoding", metavar="NAME", help="of a CSV file, such as gbk (UTF-8)")


def run(options: argparse.Namespace) -> None:
    check_can_plot(options.out)
    pairs = [flags.label_and_source(text) for text in options.runs]
    plot_curves(pairs, options.out, baselines=options.baselines, encoding=options.encoding)
