"""Puzzles and rewards for training language models. They need no other library.

```python
rows = puzzles("LianLianKan-Inward-6x6-v0", 10, decisive=True)
winning_reward([rows[0]["completion"]], winning=[rows[0]["winning"]])  # [1.0]
```
"""

import itertools
import json
import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypedDict

import numpy as np

from llk_env._core import checks
from llk_env._core.types import WALL, Array
from llk_env._core.writing import whole_file
from llk_env._drawing.scene import Scene
from llk_env._envs.setup import Setup
from llk_env._language import messages
from llk_env._language.positions import positions
from llk_env._tasks.board_sets import is_for_reporting
from llk_env._wrappers.instructions import instructions_for
from llk_env._wrappers.narration import board_text, symbols_of
from llk_env._wrappers.pixels import PixelView
from llk_env._wrappers.replies import strict_cells_in
from llk_env.planning import Model

__all__ = ["Puzzle", "legal_reward", "puzzles", "winning_reward", "write_puzzles"]

_VERSION = 1
_MOST_PUZZLES = 10**6
Pairs = Sequence[Sequence[int]]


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
    """Exactly those of them after which the board can still be cleared."""
    env: str
    version: int


def puzzles(
    env_id: str, count: int, seed: int = 0, *, decisive: bool = False, **arguments: Any
) -> list[Puzzle]:
    """Different positions from games on fresh deals. A seed gives the same on every machine.

    Args:
        env_id: An id without hidden tiles or shuffles, and small enough for the solver.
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
    target, setup = Path(path), Setup(env_id, **arguments)
    messages.check_target(target, overwrite, arguments.values())
    if is_for_reporting(boards := arguments.get("boards")):
        warnings.warn(f"boards={boards!r} is for reporting; never train on this file", stacklevel=2)
    view = None if image_cell is None else PixelView(setup.make(), image_cell, True, None)
    with whole_file(target, text=True) as file:
        for puzzle in _puzzles(setup, count, seed, decisive, has_image=view is not None):
            line: dict[str, Any] = dict(puzzle)
            if view:
                line["images"] = [
                    messages.save_image(view.observation(np.array(line["board"]), {}), target)
                ]
            file.write(json.dumps(line, ensure_ascii=False) + "\n")


def _puzzles(
    setup: Setup, count: int, seed: int, decisive: bool, has_image: bool
) -> Iterator[Puzzle]:
    count, task, made = checks.integer("count", count, 1, _MOST_PUZZLES), setup.task, 0
    seed, decisive = checks.integer("seed", seed, 0), checks.boolean("decisive", decisive)
    symbols = symbols_of(setup.make().unwrapped)

    def cells(actions: Array) -> list[list[int]]:
        return np.hstack(task.decode(actions)).tolist()

    for position in itertools.islice(positions(Model(task.rules), setup, seed, decisive), count):
        rules, made = instructions_for(task, bool((position.board == WALL).any())), made + 1
        text = f"{rules}\n\n{board_text(Scene(position.board, 0), task, symbols)}"
        prompt, reply = messages.exchange(
            text, messages.answer(task.decode(position.answer)), has_image
        )
        yield {
            "prompt": [prompt],
            "completion": [reply],
            "board": position.board.tolist(),
            "legal": cells(position.legal),
            "winning": cells(position.winning),
            "env": setup.env_id,
            "version": _VERSION,
        }
    if made < count:
        kind = "decisive positions" if decisive else "positions"
        raise ValueError(f"these boards gave only {made:,} different {kind}, not {count:,}")


def legal_reward(
    completions: Sequence[Any], *, legal: Sequence[Pairs], thinking: Any = False, **_: Any
) -> list[float]:
    """1.0 for each completion that names a legal pair, and otherwise 0.0. No completion raises.

    A completion is a string or a list of messages. It must have exactly one closed `<answer>`
    outside its thinking, with just two cells in it. With `thinking=True`, for a chat template that
    opens `<think>` itself, it must also have `</think>`. Other keywords are ignored.
    """
    return _rewards(completions, legal, thinking)


def winning_reward(
    completions: Sequence[Any], *, winning: Sequence[Pairs], thinking: Any = False, **_: Any
) -> list[float]:
    """As `legal_reward`, for a pair after which the board can still be cleared."""
    return _rewards(completions, winning, thinking)


def _rewards(completions: Sequence[Any], wanted: Sequence[Pairs], thinking: Any) -> list[float]:
    """`thinking` may be a column of the dataset."""
    if isinstance(completions, str) or len(completions) != len(wanted):
        raise ValueError(f"completions must be a list with one for each of the {len(wanted)} rows")
    rewards = []
    for completion, pairs, thinks in zip(
        completions, wanted, np.broadcast_to(thinking, len(wanted)), strict=True
    ):
        a, b = strict_cells_in(_text_of(completion), bool(thinks)) or ((), ())
        allowed = {tuple(map(int, pair)) for pair in pairs}
        rewards.append(float((*a, *b) in allowed or (*b, *a) in allowed))
    return rewards


def _text_of(completion: Any) -> str:
    """All that the assistant wrote. Thinking that was split off has been closed."""
    if isinstance(completion, list | tuple):
        return "\n".join(map(_text_of, completion))
    if isinstance(completion, Mapping) and completion.get("role", "assistant") == "assistant":
        closed = "</think>" * bool(completion.get("reasoning_content"))
        return closed + _text_of(completion.get("content", completion.get("text")))
    return completion if isinstance(completion, str) else ""
