"""Write a policy's moves as chats, for a language model.

examples:
  llk chats --policy solver --deal solvable --episodes 500 --out games.jsonl
  llk chats --policy greedy --wins-only --images --out games.jsonl
"""

import argparse
from pathlib import Path

from llk_agents import write_chats
from llk_cli import flags
from llk_cli.output import print_result
from llk_env.core.wording import counted

USAGE = "--policy NAME --out FILE [options]"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--policy", required=True, metavar="NAME", help=flags.POLICY_HELP)
    add("--out", type=Path, required=True, metavar="FILE", help="JSON Lines, a move a line")
    add("--episodes", type=int, metavar="N", help="by default 100, or each of --boards once")
    add("--list-legal", action="store_true", help="list the legal pairs in each prompt")
    add("--wins-only", action="store_true", help="leave out lost games")
    add("--overwrite", action="store_true", help="replace the file")
    flags.add_images(parser)
    flags.add_json(parser)
    flags.add_game(
        parser, flags.all_but(*flags.REWARDS), "chooses the deals, which eval never plays (0)"
    )


def run(options: argparse.Namespace) -> None:
    summary = write_chats(
        options.policy,
        options.out,
        flags.env_id(options),
        seed=flags.seed(options),
        progress=True,
        **flags.images(options),
        **flags.given(options, "episodes", "list_legal", "wins_only", "overwrite"),
        **flags.env_arguments(options),
    )
    moves, games = counted(summary["lines"], "move"), counted(summary["episodes"], "game")
    text = f"Wrote {moves} of {games}: {options.out}"
    print_result(options, summary, text)
