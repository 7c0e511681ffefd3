"""Checks what `set_boards` and `set_board_weights` are given."""

from typing import Any

import numpy as np

from llk_env.core import checks
from llk_env.core.types import Array, Board
from llk_env.engine.positions import playable
from llk_env.envs.setup import Setup
from llk_env.tasks.arguments import ONLY_FOR_SHOW, checked_arguments, with_defaults
from llk_env.tasks.grids import with_files_read
from llk_env.tasks.padding import padded_stack

_FREE_TO_DIFFER = ("rows", "cols", "kinds", *ONLY_FOR_SHOW)  # smaller boards can still be played


def boards_for(setup: Setup, boards: Any) -> Board:
    """Reads whatever `boards=` takes, as a stack that the setup's game can start from."""
    read = checked_arguments(with_files_read({"boards": boards}))
    boards, own = read.pop("boards"), with_defaults({"preset": setup.preset, **setup.arguments})
    for name in read.keys() - _FREE_TO_DIFFER:
        if read[name] != own[name]:
            raise ValueError(
                f"these boards are for a game with {name}={read[name]!r}, and this environment has "
                f"{name}={own[name]!r}. To play them here all the same, pass them as arrays"
            )
    if isinstance(boards, str):
        boards = setup.sets.boards(boards)
    return playable("boards", padded_stack(boards, setup.task.shape, setup.task.rules), setup.task)


def cumulative_chances(weights: Any, count: int) -> Array:
    """Checks a weight for each of `count` boards, and returns their running share of the total."""
    if not count:
        raise ValueError("weights need an environment with boards= or levels=, or set_boards")
    array = checks.as_array("weights", weights)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"weights must be numbers, got {checks.shown(weights)}")
    if array.shape != (count,):
        raise ValueError(
            f"weights must have shape ({count},), with one for each board; got {array.shape}"
        )
    array = array.astype(np.float64)
    lowest, highest = array.min(), array.max()
    if not (lowest >= 0 and highest < np.inf):
        place = (~np.isfinite(array) | (array < 0)).argmax()
        raise ValueError(f"weights[{place}] must be finite and not negative, got {array[place]}")
    if not highest:
        raise ValueError("weights are all zero, so no board could be drawn")
    totals = (array / highest).cumsum()  # scaled first, so that the sum cannot overflow
    return totals / totals[-1]
