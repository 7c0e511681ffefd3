"""Puzzles: positions with their prompts, and their legal and winning moves."""

import functools
import json
import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypedDict

import numpy as np

from llk_env.boards.sets import is_for_reporting
from llk_env.core import checks
from llk_env.core.types import WALL, Array
from llk_env.core.writing import whole_file
from llk_env.drawing.scene import Scene
from llk_env.envs.setup import Setup
from llk_env.language import messages
from llk_env.language.held_out import may_be_puzzles
from llk_env.planning import WON
from llk_env.positions.games import Sieve, first_positions
from llk_env.prompts.instructions import instructions_for
from llk_env.prompts.narration import board_text, symbols_of
from llk_env.wrappers.pixels import PixelView

_VERSION = 1
_MOST_PUZZLES = 10**6


class Puzzle(TypedDict):
    """A position that can be won."""

    prompt: list[dict[str, Any]]
    """Chat messages: the rules and the board, as `Text` shows them."""
    completion: list[dict[str, Any]]
    """A reply with a winning move."""
    board: list[list[int]]
    legal: list[list[int]]
    """Each legal pair, as [row, col, row, col]."""
    winning: list[list[int]]
    """The legal pairs after which the board can still be cleared. The list is exact."""
    game: int
    """The number of the game that it comes from. Puzzles of one game are alike."""
    env: str
    version: int


def puzzles(
    env_id: str, count: int, seed: int = 0, *, decisive: bool = False, **arguments: Any
) -> list[Puzzle]:
    """Makes puzzles from games on fresh deals. A seed gives the same on every machine.

    No position comes both from a set for reporting and from any other deals, even mirrored or
    with its kinds renamed.

    Args:
        env_id: An id without hidden tiles or shuffles.
        count: How many, up to a million. A smaller count gives the first of the same list.
        seed: Chooses the deals, and the moves that lead from one position to the next.
        decisive: Keep only the positions in which some legal move loses.
        **arguments: For the environment. With `boards="test"`, the games are on that set.
    """
    return list(_puzzles(Setup(env_id, **arguments), count, seed, decisive, has_image=False))


def write_puzzles(
    path: str | os.PathLike[str],
    env_id: str,
    count: int,
    seed: int = 0,
    *,
    decisive: bool = False,
    image_cell: int | None = None,
    overwrite: bool = False,
    **arguments: Any,
) -> None:
    """Writes `puzzles` as JSON Lines. The file appears only once it is whole.

    With `image_cell`, each line's `images` names a picture with tiles of that many pixels, by its
    path from the file's folder.
    """
    target = Path(path)
    setup = Setup(env_id, **arguments)
    messages.check_target(target, overwrite, arguments, image_cell is not None)
    if is_for_reporting(boards := arguments.get("boards")):
        warnings.warn(f"boards={boards!r} is for reporting; never train on this file", stacklevel=2)
    view = None if image_cell is None else PixelView(setup.make(), image_cell, True, None)
    with whole_file(target, text=True) as file:
        for puzzle in _puzzles(setup, count, seed, decisive, has_image=view is not None):
            line: dict[str, Any] = dict(puzzle)
            if view:
                frame = view.observation(np.array(line["board"]), {})
                line["images"] = [messages.save_image(frame, target)]
            file.write(json.dumps(line, ensure_ascii=False) + "\n")


def _puzzles(
    setup: Setup, count: int, seed: int, decisive: bool, has_image: bool
) -> Iterator[Puzzle]:
    count = checks.integer("count", count, 1, _MOST_PUZZLES)
    seed, decisive = checks.integer("seed", seed, 0), checks.boolean("decisive", decisive)
    sieve = Sieve(decisive, functools.partial(may_be_puzzles, setup), keeps_mirrors=True)
    symbols, task = symbols_of(setup.make().unwrapped), setup.task

    def cells(actions: Array) -> list[list[int]]:
        return np.hstack(task.decode(actions)).tolist()

    for found in first_positions(setup, count, seed, sieve):
        for row, (board, legal) in enumerate(zip(found.boards, found.legal, strict=True)):
            rules = instructions_for(task, bool((board == WALL).any()))
            text = f"{rules}\n\n{board_text(Scene(board, 0), task, symbols)}"
            answer = messages.answer(task.decode(found.played[row]))
            prompt, reply = messages.exchange(text, answer, has_image)
            yield {
                "prompt": [prompt],
                "completion": [reply],
                "board": board.tolist(),
                "legal": cells(legal[legal >= 0]),
                "winning": cells(legal[found.verdicts[row] == WON]),
                "game": int(found.game[row]),
                "env": setup.env_id,
                "version": _VERSION,
            }
