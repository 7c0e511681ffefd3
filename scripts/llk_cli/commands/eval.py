"""Compare policies on the same boards.

examples:
  llk eval --policy random --policy greedy
  llk eval --policy greedy --policy mine=mine.py:act --boards test --html report.html
  llk eval --policy runs/quick --policy mine.zip --boards test --out results/mine
  llk eval --suite --policy greedy --policy rollout --workers 2
"""

import argparse
import re
from pathlib import Path
from typing import Any

from llk_agents import Evaluation, Suite, evaluate, evaluate_suite
from llk_agents.evaluation.results_table import results_table
from llk_agents.policies.user_code import UserCode
from llk_cli import flags, output
from llk_env import SUITE_IDS, wrappers
from llk_env.core import checks

USAGE = "[--policy [LABEL=]NAME ...] [options]"
_TWINS = ("Gravity-8x8", "Hidden-8x8", "Gravity-8x18", "Hidden-8x18")
_SUITES = {"default": SUITE_IDS, "hidden": [f"LianLianKan-{name}-v0" for name in _TWINS]}
_WRAPPERS = [name for name in wrappers.__all__ if hasattr(getattr(wrappers, name), "view_class")]
_POLICY_HELP = f"{flags.POLICY_HELP}; repeatable"
_SUITE_HELP = "play nine ids, with no shuffles; or the hidden ones and their twins"
WRAPPER_HELP = f"{', '.join(_WRAPPERS)} or file.py:name; innermost first"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--policy", action="append", metavar="[LABEL=]NAME", help=_POLICY_HELP)
    add("--episodes", type=int, metavar="N", help="by default 1,000, or each of --boards once")
    add("--suite", nargs="?", const="default", choices=_SUITES, help=_SUITE_HELP)
    add("--wrapper", action="append", metavar="NAME", help=WRAPPER_HELP)
    add("--blunders", action="store_true", help="find the move that lost each lost game")
    results = parser.add_argument_group("the results")
    output.add_result_files(results)
    results.add_argument("--csv", type=Path, metavar="FILE", help="write a row for each game")
    flags.add_json(results)
    long = parser.add_argument_group("long evaluations")
    long.add_argument("--out", type=Path, metavar="DIR", help="keep every game in this folder")
    stored = long.add_mutually_exclusive_group()
    stored.add_argument("--resume", action="store_true", help="it is the policy in DIR: go on")
    stored.add_argument("--overwrite", action="store_true", help="it has changed: play it anew")
    long.add_argument("--shard", type=_shard, metavar="I/N", help="play only part I of N, from 0")
    long.add_argument("--device", metavar="NAME", help="for networks: cpu (the default), cuda, ...")
    flags.add_pool(long)
    flags.add_game(parser, flags.EVERY, "chooses the deals, and the policies' seeds (0)")


def _shard(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"(\d{1,9})/(\d{1,9})", text)):
        raise argparse.ArgumentTypeError(f"must be like 0/4, got {text!r}")
    return int(match[1]), int(match[2])


def run(options: argparse.Namespace) -> None:
    output.check_result_files(options)
    policies = flags.labelled(options.policy or ["random", "first", "greedy"])
    settings = {
        "seed": flags.seed(options),
        "wrappers": [wrapper_named(name) for name in options.wrapper or ()],
        "progress": True,
        **flags.given(options, "episodes", "blunders", "out", "resume", "overwrite"),
        **flags.given(options, "shard", "device", "workers", "ray_address"),
        **flags.env_arguments(options),
    }
    played: Evaluation | Suite
    try:
        if options.suite:
            settings["boards"] = _suite_boards(options)
            played = evaluate_suite(policies, _SUITES[options.suite], **settings)
        else:
            played = evaluate(policies, flags.env_id(options), **settings)
    except KeyboardInterrupt as stop:
        if (finished := vars(stop).get("finished")) and finished.results:
            _print(options, finished)
        if options.out:
            raise KeyboardInterrupt("to go on, run the same command with --resume") from None
        raise
    _print(options, played)
    if options.csv:
        played.write_csv(options.csv)
    output.write_result_files(options, played)


def wrapper_named(name: str) -> Any:
    if ":" not in name:
        return getattr(wrappers, checks.choice("--wrapper", name, _WRAPPERS))
    try:
        return UserCode(name).load()
    except Exception as error:
        raise ValueError(f"--wrapper {name!r} could not be loaded: {error!r}") from error


def _suite_boards(options: argparse.Namespace) -> str:
    if fixed := flags.given(options, "env", *flags.all_but("boards")):
        flag = min(fixed).replace("_", "-")
        raise ValueError(f"--suite plays each id as it is, so it cannot go with --{flag}")
    sets = "valid", "test", "unfiltered"
    return checks.choice("with --suite, --boards", options.boards or "test", sets)


def _print(options: argparse.Namespace, played: Evaluation | Suite) -> None:
    about: dict[str, Any] = {"seed": flags.seed(options), "boards": options.boards}
    if isinstance(played, Suite) and options.json:
        about |= {"boards": options.boards or "test", "shuffles": 0}
        output.print_json(about | {"results": played.results})
    elif isinstance(played, Suite):
        print(played)
    elif options.json:
        about |= {"env": played.env, "arguments": played.arguments, "results": played.results}
        if played.perfect_play:
            about["perfect_play"] = played.perfect_play
        if options.blunders:
            about["lost"] = [episode for episode in played.episodes if not episode["cleared"]]
        output.print_json(about)
    else:
        print(results_table(played, options.all_columns).as_text())
