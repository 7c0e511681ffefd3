"""Upgrades recipes, the files of runs, and the descriptions of weights."""

import ast
import os
from typing import Any

from llk_env import DEFAULT_ID
from llk_env.envs.used_boards import UsedBoards
from llk_env.tasks.ids import BOARD_SETS, PRESETS, bare_id

Stored = dict[str, Any]


def upgraded_recipe(settings: Stored) -> Stored:
    """Renames the method that 0.1 called "teach"."""
    return settings | {"method": "distilled"} if settings.get("method") == "teach" else settings


def upgraded_settings(settings: Stored) -> Stored:
    """Upgrades `run.json`. Version 1 had no game, or one that did not say what was registered."""
    recipe = upgraded_recipe(dict(settings["recipe"]))
    if settings["version"] > 1:
        return settings | {"recipe": recipe}
    env_id, given = bare_id(recipe["env"]), recipe["env_arguments"]
    game = {"env_id": env_id, "preset": env_id, **(settings.get("game") or given), "registered": {}}
    boards = game.get("boards", "valid")
    if isinstance(boards, str) and boards not in BOARD_SETS and not os.path.exists(boards):
        del game["boards"]
    elif (
        env_id not in PRESETS and "boards" in game and ("boards" not in given or "preset" in given)
    ):
        game["registered"]["boards"] = game.pop("boards")
    return settings | {"recipe": recipe, "game": game}


def upgraded_progress(progress: Stored) -> Stored:
    """Upgrades a checkpoint's progress. Until 0.4 it had only the history of its clear rates."""
    rates = [row["valid_clear_rate"] for row in progress["history"]]
    kept = {key: value for key, value in progress.items() if key != "validation"}
    return {"best_rate": max(rates, default=None)} | kept


def upgraded_weights(description: Stored) -> Stored:
    """Renames the network that 0.1 called "lookahead"."""
    is_old = description.get("network") == "lookahead"
    return description | {"network": "tiles"} if is_old else description


def upgraded_record(record: Stored) -> Stored:
    """Upgrades a `ValidCallback`'s record. What version 1 did not record stays unknown."""
    if record["version"] > 1:
        return record
    return {
        "version": 2,
        "model": record["model"],
        "game": _game_of(record["game"]["env"], record["game"]["env_arguments"]),
        "validation": record["game"],
        "trained_on": UsedBoards().as_json(),
        "method": None,
        "is_finished": None,
        "is_counted": None not in (record["training_steps"], record["checkpoint_steps"]),
        "steps": record["curve"][-1][0],
        "checkpoint_steps": record["checkpoint_steps"],
        "curve": record["curve"],
    }


def _game_of(env_id: str, changes: str) -> Stored:
    """Reads a game from a text such as "rows=4, gravity=left", which has no room for a layout."""
    values = dict(each.split("=", 1) for each in changes.split(", ") if "=" in each)
    values.pop("boards", None)
    if values.get("layout", "").endswith("of your own"):
        return {"env_id": bare_id(env_id), "preset": None}
    game = {
        name: each if each[0].islower() else ast.literal_eval(each) for name, each in values.items()
    }
    return {"env_id": env_id, "preset": env_id if env_id in PRESETS else DEFAULT_ID, **game}
