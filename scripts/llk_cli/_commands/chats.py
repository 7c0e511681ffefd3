"""Write a policy's moves as chat messages, for fine-tuning a language model.

examples:
  llk chats --policy solver --deal solvable --episodes 500 --out games.jsonl
  llk chats --policy greedy --wins-only --images --out games.jsonl
"""

import argparse
from pathlib import Path

from llk_agents import write_chats
from llk_cli import _options
from llk_cli._output import print_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--policy", required=True, metavar="NAME", help=_options.POLICY_HELP)
    add("--out", type=Path, required=True, metavar="FILE", help="JSON Lines, a move a line")
    add("--episodes", type=int, metavar="N", help="by default 100, or each of --boards once")
    add("--list-legal", action="store_true", help="list the legal pairs in each prompt")
    add("--wins-only", action="store_true", help="leave out lost games")
    add("--overwrite", action="store_true", help="replace the file")
    _options.add_images(parser)
    _options.add_json(parser)
    _options.add_environment(parser)


def run(options: argparse.Namespace) -> None:
    summary = write_chats(
        options.policy,
        options.out,
        _options.env_id(options),
        seed=_options.seed(options),
        progress=True,
        **_options.images(options),
        **_options.given(options, "episodes", "list_legal", "wins_only", "overwrite"),
        **_options.env_arguments(options),
    )
    if options.json:
        print_json(summary)
    else:
        print(f"Wrote {summary['lines']:,} moves of {summary['episodes']:,} games: {options.out}")
