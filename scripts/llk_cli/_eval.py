"""Compare policies on the same boards.

examples:
  llk eval --policy random --policy greedy
  llk eval --policy greedy --policy mine.py:act --boards test --csv games.csv --plot rates.png
"""

import argparse
from pathlib import Path
from typing import Any

from llk_agents import evaluate
from llk_agents._plots import check_can_plot
from llk_cli import _options
from llk_cli._output import interval, print_json, print_table
from llk_env._atomic import check_writable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--policy", action="append", metavar="NAME", help=f"{_options.POLICY_HELP}; repeatable")
    add("--episodes", type=int, metavar="N", help="by default 1,000, or each of --boards once")
    add("--csv", type=Path, metavar="FILE", help="write a row for each episode")
    add("--plot", type=Path, metavar="FILE", help="draw the clear rates (.png, .svg or .pdf)")
    add("--blunders", action="store_true", help="find the move that lost each lost game")
    _options.add_json(parser)
    _options.add_environment(parser)


def run(options: argparse.Namespace) -> None:
    for path in filter(None, (options.csv, options.plot)):
        check_writable(path)
        if options.boards and path.resolve() == Path(options.boards).resolve():
            raise ValueError(f"{path} is the file of boards; choose another name for the result")
    if options.plot:
        check_can_plot(options.plot)
    evaluation = evaluate(
        options.policy or ["random", "first", "greedy"],
        _options.env_id(options),
        episodes=options.episodes,
        seed=_options.seed(options),
        blunders=options.blunders,
        progress=True,
        **_options.env_arguments(options),
    )
    if options.json:
        about = {"env": evaluation.env, "seed": _options.seed(options), "boards": options.boards}
        lost = [row for row in evaluation.episodes if not row["cleared"]]
        print_json(
            about | {"results": evaluation.results} | ({"lost": lost} if options.blunders else {})
        )
    else:
        boards = f"boards from {options.boards}" if options.boards else "deals"
        print(f"{evaluation.env}, {evaluation.results[0]['episodes']:,} {boards}, 95% intervals\n")
        print_table([_row(result) for result in evaluation.results])
    if options.csv:
        evaluation.write_csv(options.csv)
    if options.plot:
        evaluation.plot(options.plot)


def _row(result: dict[str, Any]) -> dict[str, Any]:
    compared = result["difference"] is not None
    row = {
        "policy": result["policy"],
        "clear rate": interval(result["clear_rate"], result["clear_rate_ci"]),
        "against the first": (
            interval(result["difference"], result["difference_ci"], "+") if compared else None
        ),
        "mean return": f"{result['mean_return']:.2f}",
        "illegal moves": result["illegal_moves"],
        "ms a move": f"{result['ms_per_move']:.3f}",
    }
    if "median_blunder_move" in result:
        row["unwinnable deals"] = result["unwinnable_deals"]
        row["median losing move"] = result["median_blunder_move"]
    return row
