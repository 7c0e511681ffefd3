"""Watch a policy play, or record one game as a GIF.

examples:
  llk watch --policy greedy
  llk watch --policy distilled --env LianLianKan-Gravity-8x8-v0 --record game.gif
"""

import argparse
from pathlib import Path

from llk_agents import make_policy
from llk_agents.toolkit import ask
from llk_cli import _options
from llk_cli._game.game import Game
from llk_env.toolkit import check_writable, extras
from llk_env.toolkit.command import need_pygame


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--policy", default="greedy", metavar="NAME", help=f"{_options.POLICY_HELP} (greedy)")
    add("--record", type=Path, metavar="FILE.gif", help="record one game, with no window")
    add("--speed", type=float, default=1.0, metavar="X", help="from 0.25 to 32 (1)")
    _options.add_pictures(parser)
    _options.add_environment(parser)


def run(options: argparse.Namespace) -> None:
    need_pygame("watching")
    extras.require("render", "watching", "PIL")
    from llk_cli._game.watcher import SPEEDS, Actor, WatchWindow, record
    from llk_env.toolkit.drawing import Faces, display

    if not SPEEDS[0] <= options.speed <= SPEEDS[1]:
        raise ValueError(f"--speed must be from {SPEEDS[0]} to {SPEEDS[1]:g}, got {options.speed}")
    if options.record:
        if options.record.suffix.lower() != ".gif":
            raise ValueError(
                f"--record writes a GIF, so its name must end in .gif: {options.record}"
            )
        check_writable(options.record)
    faces = Faces(options.pictures)
    game = Game(
        {"preset": _options.env_id(options), **_options.env_arguments(options)}, options.seed
    )
    policy = make_policy(options.policy, game.env, _options.seed(options))

    def choose(game: Game) -> int:
        where = f"policy {options.policy!r} failed on the board shown, step {game.steps + 1}"
        info = game.info | {"game": game.number, "move": game.steps}
        return int(ask(policy, game.env, (game.board.copy(), info), lambda: where)[0])

    actor = Actor(Path(options.policy).name or options.policy, choose)
    if hasattr(policy, "ratings"):
        actor.rate = lambda game: policy.ratings(game.board, game.info)
    if options.record:
        record(game, faces, actor, options.record, options.speed)
        print(f"Wrote {options.record}: {game.steps} moves. {game.verdict}")
    else:
        display.require_display("write a GIF with: llk watch --record game.gif")
        WatchWindow(game, faces, actor, options.speed).run()
