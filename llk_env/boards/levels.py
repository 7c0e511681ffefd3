"""A game's levels: its deals from fixed seeds, less any that one of its sets holds."""

import numpy as np

from llk_env.boards.sets import Sets, are_in_a_set
from llk_env.core.seeds import LEVELS
from llk_env.core.types import Board
from llk_env.engine.deals import dealt_from_seeds
from llk_env.tasks.task import Task

_FEWEST_AT_ONCE = 64
_MOST_FRUITLESS_DEALS = 2000


def levels_of(task: Task, decks: Board, deal: str | None, sets: Sets, count: int) -> Board:
    """Deals the first `count` levels. They are the same for every larger count."""
    parts: list[Board] = []
    seed, fruitless = LEVELS, 0
    while count > 0:
        seeds = range(seed, seed + (max(count, _FEWEST_AT_ONCE) if parts else count))
        dealt = dealt_from_seeds(task, decks, deal, seeds)
        parts.append(dealt[~are_in_a_set(sets, dealt)][:count])
        seed, count = seeds.stop, count - len(parts[-1])
        fruitless = 0 if len(parts[-1]) else fruitless + len(seeds)
        if fruitless > _MOST_FRUITLESS_DEALS:
            raise ValueError(
                "this game has no levels: it has so few boards that its sets hold them all. "
                "Use boards= instead"
            )
    return np.concatenate(parts)
