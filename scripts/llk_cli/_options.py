"""Flags that several commands share."""

import argparse
import os
from typing import Any

from llk_agents import POLICIES
from llk_env import ENV_IDS, GRAVITY_MODES, LAYOUTS, _checks
from llk_env._config import BOARD_SETS, DEALS
from llk_env._files.boards import read_positions
from llk_env._registry import DEFAULT_ID, checked_id

POLICY_HELP = f"{', '.join(POLICIES)}, a run's folder, package.module:name or file.py:name"

_RULES: dict[str, dict[str, Any]] = {
    "max_turns": {"type": int, "metavar": "N", "help": "the most turns in a path (2)"},
    "border": {"action": argparse.BooleanOptionalAction, "help": "may paths go round the board"},
    "gravity": {"metavar": "MODE", "help": ", ".join(GRAVITY_MODES)},
}
_ARGUMENTS: dict[str, dict[str, Any]] = _RULES | {
    "rows": {"type": int, "metavar": "N", "help": "up to 60"},
    "cols": {"type": int, "metavar": "N", "help": "up to 60, and 1,024 cells in all"},
    "kinds": {"type": int, "metavar": "N", "help": "kinds of tile (a quarter of the tiles)"},
    "layout": {"metavar": "NAME", "help": f"{', '.join(LAYOUTS)}, or a file"},
    "deal": {"metavar": "HOW", "help": ", ".join(DEALS)},
    "boards": {"metavar": "SET", "help": f"{', '.join(BOARD_SETS)}, or a file"},
    "shuffles": {"type": int, "metavar": "N", "help": "shuffles in a game"},
    "pair_reward": {"type": float, "metavar": "X", "help": "for a pair (1)"},
    "clear_bonus": {"type": float, "metavar": "X", "help": "added on a win (0)"},
    "stuck_reward": {"type": float, "metavar": "X", "help": "added on a loss (0)"},
    "illegal_reward": {"type": float, "metavar": "X", "help": "for an illegal pair (-1)"},
    "on_illegal": {"metavar": "HOW", "help": "continue or terminate"},
    "max_illegal": {"type": int, "metavar": "N", "help": "illegal pairs that end a game (100)"},
}


def add_environment(parser: argparse.ArgumentParser, rules_only: bool = False) -> None:
    group = parser.add_argument_group("rules" if rules_only else "environment")
    group.add_argument("--env", metavar="ID", help=f"{', '.join(ENV_IDS)} (the first)")
    if not rules_only:
        group.add_argument("--seed", type=int, metavar="N", help="for deals and policies")
    for name, settings in (_RULES if rules_only else _ARGUMENTS).items():
        group.add_argument(f"--{name.replace('_', '-')}", **settings)
    group.add_argument("--minus-one", choices=("empty", "wall"), help="what -1 means in a file")


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def add_pictures(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--pictures", metavar="DIR", help="a folder of your own tile pictures")


def env_id(options: argparse.Namespace) -> str:
    return checked_id("--env", options.env or DEFAULT_ID)


def seed(options: argparse.Namespace) -> int:
    return _checks.integer("--seed", options.seed or 0, 0)


def given(options: argparse.Namespace, *names: str) -> dict[str, Any]:
    """Those of the named flags that were used."""
    return {name: value for name in names if (value := getattr(options, name, None)) is not None}


def env_arguments(options: argparse.Namespace) -> dict[str, Any]:
    arguments = given(options, *_ARGUMENTS)
    source = arguments.get("boards")
    if source and source not in BOARD_SETS and options.minus_one and os.path.exists(source):
        arguments["boards"] = read_positions(source, options.minus_one)
    return arguments
