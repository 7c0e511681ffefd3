"""Say whether the board in a file can be won, and how.

examples:
  llk solve board.csv
  llk solve board.txt --gravity down --no-border --json
"""

import argparse

from llk_cli import _options
from llk_cli._output import print_json
from llk_env import Task, apply_move, solve
from llk_env.toolkit.command import read_labelled

_VERDICTS = {
    "unsolvable": "unsolvable: no order of moves clears this board.",
    "unknown": "unknown: no answer in time. Try a larger --time-limit.",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="text, CSV, JSON or .npy")
    parser.add_argument("--time-limit", type=float, default=10.0, metavar="S", help="seconds (10)")
    _options.add_json(parser)
    _options.add_environment(parser, rules_only=True)


def run(options: argparse.Namespace) -> None:
    rules = Task.from_id(_options.env_id(options), **_options.env_arguments(options)).rules
    board, labels = read_labelled(options.file, _options.reading(options))
    solution = solve(board, rules, options.time_limit)
    tiles, position = [], board
    for a, b in solution.moves:
        tiles.append(labels[position[a]])
        position = apply_move(position, a, b, rules)
    if options.json:
        result = {"status": solution.status, "moves": solution.moves}
        print_json(result | {"labels": tiles, "shape": board.shape})
    elif solution.status == "solved":
        print(f"solved in {len(tiles)} moves. Cells are (row, column), counted from 0.")
        for number, ((a, b), label) in enumerate(zip(solution.moves, tiles, strict=True), 1):
            print(f"{number:>3}. {a!s:<8} {b!s:<8}  {label}")
    else:
        print(_VERDICTS[solution.status])
