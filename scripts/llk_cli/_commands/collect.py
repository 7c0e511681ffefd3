"""Write a policy's episodes as a Minari dataset.

example:
  llk collect --policy solver --deal solvable --episodes 500 --dataset-id llk/solver-v0

Datasets go to MINARI_DATASETS_PATH, or else to ~/.minari/datasets.
"""

import argparse

from llk_agents import collect
from llk_cli import _options
from llk_cli._output import print_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--policy", required=True, metavar="NAME", help=_options.POLICY_HELP)
    add("--episodes", type=int, metavar="N", help="by default 100, or each of --boards once")
    add("--dataset-id", metavar="ID", help="by default llk/<env>/<policy>-v0")
    add("--overwrite", action="store_true", help="replace a dataset of that id")
    _options.add_json(parser)
    _options.add_environment(parser)


def run(options: argparse.Namespace) -> None:
    summary = collect(
        options.policy,
        _options.env_id(options),
        dataset_id=options.dataset_id,
        episodes=options.episodes,
        seed=_options.seed(options),
        overwrite=options.overwrite,
        progress=True,
        **_options.env_arguments(options),
    )
    if options.json:
        print_json(summary)
    else:
        print(
            f"Wrote {summary['episodes']:,} episodes, {summary['steps']:,} steps: {summary['path']}"
        )
        print(f"Load them with: minari.load_dataset({summary['dataset_id']!r})")
