"""Compare policies on the same boards.

examples:
  llk eval --policy random --policy greedy
  llk eval --policy greedy --policy mine.py:act --boards test --csv games.csv --plot rates.png
  llk eval --suite --policy greedy --policy rollout
  llk eval --policy mine.py:act --wrapper TwoClick --wrapper Planes
"""

import argparse
from pathlib import Path
from typing import Any

from llk_agents import TRACKS, Result, Suite, evaluate, evaluate_suite
from llk_agents.toolkit import check_can_plot, described, users_object
from llk_cli import _options
from llk_cli._output import interval, nodes_of, print_json, print_left_out, print_table
from llk_env import wrappers
from llk_env.toolkit import check_writable, checks

_WRAPPERS = [name for name in wrappers.__all__ if f"Vector{name}" in wrappers.__all__]
_WRAPPER_HELP = f"{', '.join(_WRAPPERS)}, package.module:name or file.py:name; innermost first"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--policy", action="append", metavar="NAME", help=f"{_options.POLICY_HELP}; repeatable")
    add("--episodes", type=int, metavar="N", help="by default 1,000, or each of --boards once")
    add("--csv", type=Path, metavar="FILE", help="write a row for each episode")
    add("--plot", type=Path, metavar="FILE", help="draw the clear rates (.png, .svg or .pdf)")
    add("--plot-nodes", type=Path, metavar="FILE", help="draw them against the nodes a game")
    add("--suite", action="store_true", help="play the test set of every id, with no shuffles")
    add("--wrapper", action="append", metavar="NAME", help=_WRAPPER_HELP)
    add("--blunders", action="store_true", help="find the move that lost each lost game")
    _options.add_json(parser)
    _options.add_environment(parser)


def run(options: argparse.Namespace) -> None:
    plots = [path for path in (options.plot, options.plot_nodes) if path]
    for path in filter(None, (options.csv, *plots)):
        check_writable(path)
        if options.boards and path.resolve() == Path(options.boards).resolve():
            raise ValueError(f"{path} is the file of boards; choose another name for the result")
    for path in plots:
        check_can_plot(path)
    policies = options.policy or ["random", "first", "greedy"]
    settings = {
        "episodes": options.episodes,
        "seed": _options.seed(options),
        "wrappers": [_wrapper(name) for name in options.wrapper or ()],
        "progress": True,
        **_options.env_arguments(options),
    }
    (_run_suite if options.suite else _run_one)(options, policies, settings)


def _wrapper(name: str) -> Any:
    if ":" not in name:
        return getattr(wrappers, checks.choice("--wrapper", name, _WRAPPERS))
    try:
        return users_object(name)
    except Exception as error:
        raise ValueError(f"--wrapper {name!r} could not be loaded: {described(error)}") from error


def _run_one(options: argparse.Namespace, policies: list[str], settings: dict[str, Any]) -> None:
    evaluation = evaluate(policies, _options.env_id(options), blunders=options.blunders, **settings)
    if options.json:
        about = {"env": evaluation.env, "seed": _options.seed(options), "boards": options.boards}
        lost = [row for row in evaluation.episodes if not row["cleared"]]
        print_json(
            about | {"results": evaluation.results} | ({"lost": lost} if options.blunders else {})
        )
    else:
        boards = f"boards from {checks.printable(options.boards)}" if options.boards else "deals"
        print(f"{evaluation.env}, {evaluation.results[0]['episodes']:,} {boards}, 95% intervals\n")
        print_table([_row(result) for result in evaluation.results])
    if options.csv:
        evaluation.write_csv(options.csv)
    if options.plot:
        evaluation.plot(options.plot)
    if options.plot_nodes:
        evaluation.plot_nodes(options.plot_nodes)


def _run_suite(options: argparse.Namespace, policies: list[str], settings: dict[str, Any]) -> None:
    fixed = set(_options.env_arguments(options)) - {"boards"}
    fixed |= {name for name in ("env", "blunders", "plot", "plot_nodes") if getattr(options, name)}
    if fixed:
        flag = min(fixed).replace("_", "-")
        raise ValueError(f"--suite plays each id as it is, so it cannot go with --{flag}")
    boards = checks.choice("with --suite, --boards", options.boards or "test", ("valid", "test"))
    settings["boards"] = boards
    suite = evaluate_suite(policies, **settings)
    if options.json:
        about = {"seed": _options.seed(options), "boards": boards, "shuffles": 0}
        print_json(about | {"results": suite.results, "left_out": suite.left_out})
    else:
        print(f"Clear rates on the {boards} boards, with no shuffles. In brackets: nodes a game.\n")
        print_table(_suite_rows(suite))
        print_left_out(suite)
    if options.csv:
        suite.write_csv(options.csv)


def _suite_rows(suite: Suite) -> list[dict[str, Any]]:
    """A row for each policy, track by track, and a column for each id."""
    names = {
        each: each.removeprefix("LianLianKan-").removesuffix("-v0") for each in suite.evaluations
    }
    rows: dict[str, dict[str, Any]] = {}
    for result in suite.results:
        blank = {"track": result["track"], "policy": result["policy"]} | dict.fromkeys(
            names.values()
        )
        nodes = nodes_of(result) if result["track"] in ("search", None) else None
        cell = f"{result['clear_rate']:.3f}" + (f" ({nodes:,})" if nodes else "")
        rows.setdefault(result["policy"], blank)[names[result["env"]]] = cell
    return sorted(rows.values(), key=lambda row: (*TRACKS, None).index(row["track"]))


def _row(result: Result) -> dict[str, Any]:
    difference = result["difference"]
    row: dict[str, Any] = {
        "policy": result["policy"],
        "clear rate": interval(result["clear_rate"], result["clear_rate_ci"]),
        "against the first": (
            None if difference is None else interval(difference, result["difference_ci"] or (), "+")
        ),
        "cleared share": f"{result['cleared_share']:.3f}",
        "track": result["track"],
        "nodes a game": nodes_of(result),
        "mean return": f"{result['mean_return']:.2f}",
        "illegal moves": result["illegal_moves"],
        "ms a move": f"{result['ms_per_move']:.3f}",
    }
    if "median_blunder_move" in result:
        row["unwinnable deals"] = result["unwinnable_deals"]
        row["median losing move"] = result["median_blunder_move"]
    return row
