"""Draw the learning curves of several runs in one picture.

examples:
  llk curves runs/seed-0 runs/seed-1 --out curves.png
  llk curves ppo distilled --out shipped.png
"""

import argparse
from pathlib import Path

from llk_agents.toolkit import check_can_plot, curves, plot_curves
from llk_env.toolkit import check_writable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", nargs="+", metavar="RUN", help="a folder, ppo, distilled or raw")
    parser.add_argument(
        "--out", type=Path, required=True, metavar="FILE", help=".png, .svg or .pdf"
    )


def run(options: argparse.Namespace) -> None:
    check_can_plot(options.out)
    check_writable(options.out)
    plot_curves([curve for source in options.runs for curve in curves(source)], options.out)
