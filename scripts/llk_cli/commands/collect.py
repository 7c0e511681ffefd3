"""Write a policy's episodes as a Minari dataset.

example:
  llk collect --policy solver --deal solvable --episodes 500 --dataset-id llk/solver-v0

Datasets go to MINARI_DATASETS_PATH, or else to ~/.minari/datasets.
"""

import argparse

from llk_agents import collect
from llk_cli import flags
from llk_cli.output import print_result
from llk_env.core.wording import counted

USAGE = "--policy NAME [options]"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--policy", required=True, metavar="NAME", help=flags.POLICY_HELP)
    add("--episodes", type=int, metavar="N", help="by default 100, or each of --boards once")
    add("--dataset-id", metavar="ID", help="by default llk/<env>/<policy>-v0")
    add("--overwrite", action="store_true", help="replace a dataset of that id")
    flags.add_json(parser)
    flags.add_game(parser, flags.EVERY, "chooses the deals, which eval never plays (0)")


def run(options: argparse.Namespace) -> None:
    summary = collect(
        options.policy,
        flags.env_id(options),
        seed=flags.seed(options),
        progress=True,
        **flags.given(options, "dataset_id", "episodes", "overwrite"),
        **flags.env_arguments(options),
    )
    episodes, steps = counted(summary["episodes"], "episode"), counted(summary["steps"], "step")
    wrote = f"Wrote {episodes}, {steps}: {summary['path']}"
    how = f"Load them with: minari.load_dataset({summary['dataset_id']!r})"
    print_result(options, summary, wrote, how)
