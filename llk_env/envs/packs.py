"""Writes a pack: boards that can be won, from easy to hard, in a file that names their game."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np

from llk_env.boards.deal_search import SECONDS_BEFORE_A_BAR, DealSearch
from llk_env.boards.sets import are_in_a_set
from llk_env.core import checks
from llk_env.core.progress import progress_bar
from llk_env.core.seeds import PACKS, named_seed
from llk_env.core.targets import check_target
from llk_env.core.types import EMPTY, Array, Board
from llk_env.core.wording import counted
from llk_env.core.writing import plain, write_whole
from llk_env.envs.setup import Setup
from llk_env.planning import Generator, Model
from llk_env.planning.solver import solve
from llk_env.tasks.arguments import ONLY_FOR_SHOW, OPTIONS
from llk_env.tasks.grids import PACK_VERSION
from llk_env.tasks.task import as_arguments

MOST_LEVELS = 1000
_FEWEST_CANDIDATES = 200  # so that even a short pack spans the game's range
_GAMES_FOR_CHOOSING, _GAMES_FOR_GRADING, _FEWEST_GAMES = 200, 2000, 10
_WORK_FOR_A_GAME = 100_000  # in the units of `Model.cost`; a costlier game is played less often


def write_pack(
    path: str | os.PathLike[str],
    env_id: str,
    count: int,
    seed: int = 0,
    *,
    overwrite: bool = False,
    **arguments: Any,
) -> None:
    """Writes a pack of `count` levels, spread evenly from a game's easiest deals to its hardest.

    Each is proved winnable, and is in none of the game's sets. The file also has `plans`, with a
    winning list of pairs of cells for each, and `random_clear_rate`, the share of random games
    that win each without a shuffle. `arguments` change the game, as they do in `gym.make`.
    """
    count, seed = checks.integer("count", count, 1, MOST_LEVELS), checks.integer("seed", seed, 0)
    for name in _unused(arguments):
        raise TypeError(f"a pack has uniform deals of its own, and cannot keep {name}")
    setup, target = Setup(env_id, **arguments), Path(path)
    check_target(target, overwrite, arguments)
    sets, rules = setup.sets, setup.task.rules
    first_seed = named_seed(PACKS, str(seed).encode())
    search = DealSearch(sets.decks, rules, first_seed, lambda deals: ~are_in_a_set(sets, deals))
    found = search.first(max(2 * count, _FEWEST_CANDIDATES), "finding levels")
    if len(found) < count:
        raise ValueError(
            f"{search.deals:,} deals gave only {counted(len(found), 'different board')} that can "
            f"be won, outside the game's sets, and the pack needs {count:,}"
        )

    model, generator = Model(rules), Generator(seed)
    candidates, _ = _graded(np.stack(found), _GAMES_FOR_CHOOSING, model, generator)
    places = np.linspace(0, len(found) - 1, count) if count > 1 else np.array([len(found) // 2])
    # Fresh games grade the chosen boards, so that their rates owe nothing to the luck of choosing.
    boards, rates = _graded(
        candidates[places.round().astype(int)], _GAMES_FOR_GRADING, model, generator
    )
    plans = [solve(board, rules, None, node_limit=search.nodes).moves for board in boards]
    pack = {"version": PACK_VERSION, **_game_of(setup), "random_clear_rate": rates}
    write_whole(target, _text_of(plain(pack), {"boards": boards.tolist(), "plans": plans}).encode())


def _unused(arguments: dict[str, Any]) -> list[str]:
    names = ("boards", "levels", "deal", "max_episode_steps", *ONLY_FOR_SHOW)
    return [name for name in names if arguments.get(name) is not None]


def _graded(boards: Board, games: int, model: Model, generator: Generator) -> tuple[Board, Array]:
    """Sorts boards by the share of random games that win each, and then by how far those get."""
    work = int(model.cost(boards[:1])[0]) * int((boards[0] > EMPTY).sum()) // 2
    games = max(games * _WORK_FOR_A_GAME // max(work, _WORK_FOR_A_GAME), _FEWEST_GAMES)
    style = {"delay": SECONDS_BEFORE_A_BAR, "iterable": boards, "unit": "board"}
    each = progress_bar(len(boards), "playing random games", True, **style)
    left = np.concatenate([model.playouts(board[None], games, generator) for board in each])
    rates = (left == 0).mean(axis=1)
    order = np.lexsort((left.mean(axis=1) / (boards > EMPTY).sum(axis=(1, 2)), -rates))
    return boards[order], rates[order]


def _game_of(setup: Setup) -> dict[str, Any]:
    """The arguments that a pack names: its rules, and whatever else is not as usual."""
    game = as_arguments(setup.task) | {"hidden": setup.task.hidden}
    shown_by_boards = {"rows", "cols"} | ({"kinds"} - setup.arguments.keys())
    others = {
        name: value
        for name, value in game.items()
        if name not in shown_by_boards and value != OPTIONS[name].default
    }
    return vars(setup.task.rules) | others


def _text_of(about: dict[str, Any], lists: dict[str, list[Any]]) -> str:
    """Writes JSON with a line for each key of `about`, and for each item of the `lists`."""
    lines = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in about.items()]
    for key, items in lists.items():
        rows = ",\n".join(json.dumps(item, separators=(",", ":")) for item in items)
        lines.append(f"{json.dumps(key)}: [\n{rows}\n]")
    return "{\n" + ",\n".join(lines) + "\n}\n"
