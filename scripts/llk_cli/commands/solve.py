"""Say whether the board in a file can be won, and how.

examples:
  llk solve board.csv
  llk solve board.csv --gravity down --record plan.html
  llk solve pack.json --level 7
"""

import argparse
from pathlib import Path

from llk_agents.tables import with_arguments
from llk_cli import flags
from llk_cli.output import print_json
from llk_env import DEFAULT_ID, Replay, Task, solve
from llk_env.core.wording import counted
from llk_env.drawing.text import draw_grid
from llk_env.replay.replay import check_can_save

USAGE = "FILE [options]"
_VERDICTS = {
    "unsolvable": "unsolvable: no order of moves clears this board.",
    "unknown": "unknown: no answer in time. Try a larger --time-limit.",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="text, CSV, JSON or .npy")
    add("--time-limit", type=float, default=10.0, metavar="S", help="seconds (10)")
    add("--record", type=Path, metavar="FILE", help="write the plan as a page (.html) or a GIF")
    flags.add_level(parser, "which board of a pack")
    flags.add_pictures(parser)
    flags.add_json(parser)
    flags.add_game(parser, flags.RULES)


def run(options: argparse.Namespace) -> None:
    if options.record:
        check_can_save(options.record)
    elif options.pictures:
        raise ValueError("--pictures gives the tiles for --record; add that too")
    (board, labels), game = flags.one_board(options.file, options)
    arguments = {name: game[name] for name in flags.RULES if name in game}
    arguments |= flags.env_arguments(options)
    rules = Task.from_id(flags.env_id(options) or DEFAULT_ID, **arguments).rules
    if not options.json:
        rows, cols = board.shape
        print(f"The board has {counted(rows, 'row')} and {counted(cols, 'column')}:", end="\n\n")
        print(draw_grid(board, labels), end="\n\n", flush=True)
    solution = solve(board, rules, options.time_limit)
    level = options.level and f"level {options.level}"
    name = ", ".join(filter(None, [Path(options.file).name, level, flags.env_id(options)]))
    title = with_arguments(name, flags.env_arguments(options))
    shown = {"labels": labels, "pictures": options.pictures, "title": title}
    replay = Replay.of_solution(board, solution, rules, **shown)
    tiles = [labels[step.before[step.pair[0]]] for step in replay.steps if step.pair]
    if options.json:
        result = {"status": solution.status, "moves": solution.moves}
        print_json(result | {"labels": tiles, "shape": board.shape})
    elif solution.status == "solved":
        moves = counted(len(tiles), "move")
        print(f"solved in {moves}. Cells are (row, column), counted from 0.")
        for number, ((a, b), label) in enumerate(zip(solution.moves, tiles, strict=True), 1):
            print(f"{number:>3}. {a!s:<8} {b!s:<8}  {label}")
    else:
        print(_VERDICTS[solution.status])
    if options.record:
        replay.save(options.record)
        if not options.json:
            print(f"Wrote {options.record}")
