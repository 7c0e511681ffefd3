"""Draw the learning curves of several runs in one picture.

examples:
  llk curves runs/seed-0 runs/seed-1 --out curves.png
  llk curves mine.csv runs/seeds --baselines --out curves.png
  llk curves ppo distilled --out shipped.png
"""

import argparse
from pathlib import Path

from llk_agents.toolkit import curves, plots
from llk_env.toolkit import check_writable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "runs", nargs="*", metavar="RUN", help="a folder, a CSV file, ppo, distilled or raw"
    )
    parser.add_argument("--baselines", action="store_true", help="add our runs of the protocol")
    parser.add_argument("--encoding", metavar="NAME", help="of a CSV; by default it is detected")
    parser.add_argument(
        "--out", type=Path, required=True, metavar="FILE", help=".png, .svg or .pdf"
    )


def run(options: argparse.Namespace) -> None:
    plots.check_can_plot(options.out)
    check_writable(options.out)
    drawn = [
        curve for source in options.runs for curve in curves.curves_of(source, options.encoding)
    ]
    ids = {curve.env for curve in drawn}
    if options.baselines:
        drawn += [curve for curve in curves.baseline_curves() if curve.env in ids or not ids]
    if not drawn:
        raise ValueError("name at least one run, or --baselines")
    plots.plot_curves(drawn, options.out)
