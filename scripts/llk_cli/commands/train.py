"""Train a network, by PPO or by search.

examples:
  llk train --env LianLianKan-Gravity-6x6-v0 --minutes 2 --out runs/quick
  llk train --config distilled-gravity-8x8 --out runs/taught
  llk train --config protocol-ppo --env LianLianKan-Gravity-8x8-v0 --seeds 5 --out runs/ppo
  llk train --out runs/quick --resume --minutes 5
"""

import argparse
import shlex
from pathlib import Path

from llk_agents import POLICIES, Recipe, load_recipe, train, train_seeds
from llk_agents.runs.claims import to_resume
from llk_agents.runs.recipe import shipped_recipes
from llk_cli import flags
from llk_cli.output import print_result

_RECIPE_FLAGS = (
    "seed",
    "steps",
    "minutes",
    "method",
    "network",
    "backend",
    "threads",
    "device",
    "workers",
    "ray_address",
)
USAGE = "--out DIR [options]"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="DIR", help="the run's folder")
    add("--config", metavar="FILE", help=f"a TOML recipe, or {', '.join(shipped_recipes())}")
    budget = parser.add_mutually_exclusive_group()
    budget.add_argument("--steps", type=int, metavar="N", help="environment steps, in all")
    budget.add_argument("--minutes", type=float, metavar="M", help="minutes, in all")
    add("--method", metavar="HOW", help="ppo, from rewards (the default); distilled; or expert")
    add("--network", metavar="NAME", help="for ppo: pairs (the default), raw or mlp")
    add("--seeds", type=int, metavar="N", help="N runs from --seed on, in DIR/seed-0 and so on")
    add("--resume", action="store_true", help="go on from the run's last checkpoint")
    add("--overwrite", action="store_true", help="replace the run, once the new one has ended")
    add("--threads", type=int, metavar="N", help="for torch (1)")
    add("--device", metavar="NAME", help="auto (the default), or any that torch names")
    add("--backend", metavar="NAME", help="sb3 (the default) or rllib")
    add("--workers", type=int, metavar="N", help="rllib: processes that play (2)")
    add("--ray-address", metavar="HOST:PORT", help="rllib: a cluster to join")
    flags.add_json(parser)
    flags.add_game(parser, flags.all_but("illegal_reward", *flags.ILLEGAL), "of the run (0)")


def run(options: argparse.Namespace) -> None:
    env_id = flags.env_id(options)
    seeds = options.seeds
    if options.config:
        recipe = load_recipe(options.config, encoding=options.encoding)
    elif options.resume:
        recipe, stored_seeds = to_resume(options.out)
        seeds = stored_seeds if seeds is None else seeds
    else:
        recipe = Recipe()
    changes = flags.given(options, *_RECIPE_FLAGS)
    if env_id:
        changes["env"] = env_id
    changes["env_arguments"] = recipe.env_arguments | flags.env_arguments(options)
    recipe = recipe.replace(**changes)
    if options.workers is not None and recipe.backend != "rllib":
        raise ValueError("--workers needs --backend rllib")
    how = {"resume": options.resume, "overwrite": options.overwrite, "progress": True}
    try:
        if seeds is None:
            summaries = [train(recipe, options.out, **how)]
        else:
            summaries = train_seeds(recipe, options.out, seeds, **how)
    except KeyboardInterrupt:
        raise KeyboardInterrupt(f"go on with: llk train --out {options.out} --resume") from None
    lines, has_own_boards = [], "boards" in recipe.setup.arguments
    for summary in summaries:
        baselines = ", ".join(f"{name} {rate:.3f}" for name, rate in summary["baselines"].items())
        where = f" in {summary['folder']}" if seeds else ""
        best = summary["valid_clear_rate"]
        lines.append(
            f"Trained{where} for {summary['steps']:,} steps in {summary['seconds']:.0f} s."
        )
        if best is not None:
            which = "held-out" if has_own_boards else "valid"
            lines.append(f"Best clear rate on the {which} boards: {best:.3f} ({baselines}).")
    folder = f"./{options.out}" if str(options.out) in POLICIES else str(options.out)
    boards = "FILE_OF_OTHER_BOARDS" if has_own_boards and not recipe.setup.set_name else "test"
    lines.append(f"Score it with: llk eval --policy {shlex.quote(folder)} --boards {boards}")
    print_result(options, {"runs": summaries} if seeds else summaries[0], *lines)
