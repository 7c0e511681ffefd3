"""Starting episodes as `reset` asks: from a deal, a board's index, or the user's own position."""

import contextlib
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from llk_env.core import checks
from llk_env.core.types import Array, Board
from llk_env.engine.deals import deal_anew
from llk_env.engine.engine import Engine
from llk_env.engine.positions import most_pairs, playable
from llk_env.kernels.episode import NOTHING
from llk_env.tasks.arguments import OPTIONS

_OPTIONS = ("board", "board_index", "reset_mask")


def checked_options(options: Any) -> Mapping[str, Any]:
    if options is None:
        return {}
    if not isinstance(options, Mapping):
        raise TypeError(f"options must be a dict or None, got {checks.shown(options)}")
    # Other libraries pass keys of their own, so an unknown key passes.
    for key in options.keys() - _OPTIONS:
        if key in OPTIONS:
            raise ValueError(
                f"{key} is an argument of the game, which reset cannot change. Pass it to gym.make"
                + (", or give reset one position as 'board'" if key == "boards" else "")
            )
        if hint := checks.suggestion(str(key), _OPTIONS):
            warnings.warn(f"reset ignores the option {key!r}{hint}", stacklevel=3)
    return options


def reset_boards(
    engine: Engine, indices: Array, seeds: Sequence[int | None], options: Mapping[str, Any]
) -> None:
    """Starts new episodes on some boards, with a seed, or None, for each. All or nothing."""
    chosen = _chosen_starts(engine, options) if options else None
    with contextlib.nullcontext() if engine.deals_itself else engine.rolled_back_on_error():
        for index, seed in zip(indices.tolist(), seeds, strict=True):
            if seed is not None:
                engine.seed(index, seed)
        if chosen is None:
            deal_anew(engine, indices)
        else:
            engine.begin(indices, *(each[indices % len(each)] for each in chosen))


def _chosen_starts(engine: Engine, options: Mapping[str, Any]) -> tuple[Board, Array] | None:
    """The positions that the options ask for, one or one for each board, and their indices."""
    board = options.get("board")
    index = options.get("board_index")
    count = engine.count
    if board is not None and index is not None:
        raise ValueError("options may hold 'board' or 'board_index', not both")
    if board is not None:
        board = checks.grids("board", board, (2, 3))
        shapes = (engine.task.shape, (count, *engine.task.shape))
        if board.shape not in shapes:
            allowed = shapes[0] if count == 1 else f"{shapes[0]} or {shapes[1]}"
            raise ValueError(f"board must have shape {allowed}, got {board.shape}")
        stack = playable("board", board, engine.task)
        engine.make_room(most_pairs(stack, engine.task.rules))
        return stack, np.array([NOTHING])
    if index is None:
        return None
    starts = engine.starts
    if engine.deal is not None:
        raise ValueError("board_index needs an environment with boards= or levels=, or set_boards")
    picks = index if checks.as_array("board_index", index).ndim else [index]
    if np.ndim(index) and len(picks) != count:
        raise ValueError(f"board_index must be one index or {count}, got {len(picks)}")
    picks = np.array([checks.integer("board_index", pick, 0, len(starts) - 1) for pick in picks])
    return starts[picks], picks
