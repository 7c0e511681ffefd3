"""Compare policies on the same boards.

examples:
  llk eval --policy random --policy greedy
  llk eval --policy greedy --policy mine.py:act --boards test --csv games.csv --plot rates.png
  llk eval --suite --policy greedy --policy rollout --out results/suite --workers 2
  llk eval --policy mine.py:act --wrapper TwoClick --wrapper Planes
"""

import argparse
from pathlib import Path
from typing import Any

from llk_agents import Evaluation, Suite, evaluate, evaluate_suite
from llk_agents.toolkit import users_object
from llk_cli import _options, _tables
from llk_cli._output import print_json
from llk_env import SUITE_IDS, wrappers
from llk_env.toolkit import check_writable, checks

_TWINS = ("Gravity-8x8", "Hidden-8x8", "Gravity-8x18", "Hidden-8x18")
_SUITES = {"default": SUITE_IDS, "hidden": [f"LianLianKan-{name}-v0" for name in _TWINS]}
_WRAPPERS = [name for name in wrappers.__all__ if f"Vector{name}" in wrappers.__all__]
_WRAPPER_HELP = f"{', '.join(_WRAPPERS)}, package.module:name or file.py:name; innermost first"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--policy", action="append", metavar="NAME", help=f"{_options.POLICY_HELP}; repeatable")
    add("--episodes", type=int, metavar="N", help="by default 1,000, or each of --boards once")
    add("--csv", type=Path, metavar="FILE", help="write a row for each episode")
    add(
        "--suite",
        nargs="?",
        const="default",
        choices=_SUITES,
        help="play nine ids, with no shuffles; or the hidden ones and their twins",
    )
    add("--wrapper", action="append", metavar="NAME", help=_WRAPPER_HELP)
    add("--blunders", action="store_true", help="find the move that lost each lost game")
    _tables.add_plots(parser)
    _options.add_storing(parser)
    _options.add_json(parser)
    _options.add_environment(parser)


def run(options: argparse.Namespace) -> None:
    _tables.check_plots(options)
    if options.csv:
        check_writable(options.csv)
    policies = options.policy or ["random", "first", "greedy"]
    settings = {
        "episodes": options.episodes,
        "seed": _options.seed(options),
        "wrappers": [_wrapper(name) for name in options.wrapper or ()],
        "progress": True,
        **_options.storing(options),
        **_options.env_arguments(options),
    }
    played: Evaluation | Suite
    try:
        if options.suite:
            played = evaluate_suite(
                policies, _SUITES[options.suite], **settings | _suite_boards(options)
            )
        else:
            played = evaluate(
                policies, _options.env_id(options), blunders=options.blunders, **settings
            )
    except KeyboardInterrupt as stop:
        if (finished := vars(stop).get("finished")) and finished.results:
            _print(options, finished)
        raise KeyboardInterrupt(
            *["the same command goes on from here"] * bool(options.out)
        ) from None
    _print(options, played)
    if options.csv:
        played.write_csv(options.csv)
    _tables.draw_plots(
        options, [*played.evaluations.values()] if isinstance(played, Suite) else [played]
    )


def _wrapper(name: str) -> Any:
    if ":" not in name:
        return getattr(wrappers, checks.choice("--wrapper", name, _WRAPPERS))
    try:
        return users_object(name)
    except Exception as error:
        raise ValueError(f"--wrapper {name!r} could not be loaded: {error!r}") from error


def _suite_boards(options: argparse.Namespace) -> dict[str, Any]:
    fixed = set(_options.env_arguments(options)) - {"boards"}
    fixed |= {name for name in ("env", "blunders") if getattr(options, name)}
    if fixed:
        flag = min(fixed).replace("_", "-")
        raise ValueError(f"--suite plays each id as it is, so it cannot go with --{flag}")
    sets = "valid", "test", "unfiltered"
    return {"boards": checks.choice("with --suite, --boards", options.boards or "test", sets)}


def _print(options: argparse.Namespace, played: Evaluation | Suite) -> None:
    about: dict[str, Any] = {"seed": _options.seed(options), "boards": options.boards}
    if isinstance(played, Suite) and options.json:
        about |= {"boards": options.boards or "test", "shuffles": 0}
        print_json(about | {"results": played.results, "left_out": played.left_out})
    elif isinstance(played, Suite):
        _tables.print_grid(list(played.evaluations.values()))
        _tables.print_left_out(played)
    elif options.json:
        about = {
            "env": played.env,
            **about,
            "arguments": played.arguments,
            "results": played.results,
        }
        if played.perfect_play:
            about["perfect_play"] = played.perfect_play
        lost = [row for row in played.episodes if not row["cleared"]]
        print_json(about | ({"lost": lost} if options.blunders else {}))
    else:
        _tables.print_evaluation(played)
