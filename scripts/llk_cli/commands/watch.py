"""Watch a policy play, or a stored game.

examples:
  llk watch --policy greedy
  llk watch --policy runs/quick --seed 1 --record game.gif
  llk watch results/mine --policy mine --game 2 --record game.html
"""

import argparse
from pathlib import Path

from llk_agents import load_results
from llk_cli import flags
from llk_cli.game.showings import SPEEDS, Showing, Showings, fresh_games, stored_games
from llk_env.board_files.faces import read_pictures
from llk_env.core.wording import counted
from llk_env.core.writing import write_whole
from llk_env.drawing.renderer import need_pygame
from llk_env.replay.replay import check_can_save

USAGE = "[DIR --game N] [--policy NAME] [options]"
_GAME_FLAGS = flags.all_but(*flags.REWARDS)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", nargs="?", type=Path, metavar="DIR", help="a results folder, from eval --out")
    add("--policy", metavar="NAME", help=f"a label in DIR; or {flags.POLICY_HELP} (greedy)")
    add("--game", type=int, metavar="N", help="of DIR, from 0; by default the first that was lost")
    add("--run", type=int, metavar="N", dest="run_number", help="of a method in DIR (the first)")
    add("--record", type=Path, metavar="FILE", help="write a page (.html) or a GIF, with no window")
    add("--speed", type=float, default=1.0, metavar="X", help="from 0.25 to 32 (1)")
    flags.add_pictures(parser)
    flags.add_game(parser, _GAME_FLAGS, "deals the board, as reset(seed=N) does")


def run(options: argparse.Namespace) -> None:
    if not SPEEDS[0] <= options.speed <= SPEEDS[1]:
        raise ValueError(f"--speed must be from {SPEEDS[0]} to {SPEEDS[1]:g}, got {options.speed}")
    if options.record:
        check_can_save(options.record)
    else:
        need_pygame("watching in a window (--record game.html needs none)")
    pictures = read_pictures(options.pictures)
    showings = _showings(options)

    def next_game() -> Showing:
        showing = next(showings)
        showing.replay.pictures = pictures or showing.replay.pictures
        return showing

    replay, ratings = first = next_game()
    if not options.record:
        from llk_cli.game.watcher import WatchWindow
        from llk_env.drawing.display import require_display

        require_display("write a page with: llk watch --record game.html")
        WatchWindow(first, next_game, options.speed).run()
        return
    if options.record.suffix.lower() == ".gif":
        from llk_env.replay.gif import gif_of

        write_whole(options.record, gif_of(replay, ratings, options.speed))
    else:
        replay.save(options.record)
    ending = f"{replay.outcome}." if replay.cleared else f"{replay.outcome}. {replay.verdict}"
    print(f"Wrote {options.record}: {counted(len(replay.steps), 'move')}. {ending}")


def _showings(options: argparse.Namespace) -> Showings:
    if options.folder is None:
        if flags.given(options, "game", "run_number"):
            raise ValueError("--game and --run choose a stored game, so name its results folder")
        seed = None if options.seed is None else flags.seed(options)
        policy = options.policy or "greedy"
        return fresh_games(policy, flags.env_id(options), flags.env_arguments(options), seed)
    if fixed := flags.given(options, "env", "seed", *_GAME_FLAGS):
        flag = min(fixed).replace("_", "-")
        raise ValueError(f"a stored game is as it was played, so it cannot go with --{flag}")
    evaluation = load_results(options.folder)
    return stored_games(evaluation, options.policy, options.game, options.run_number)
