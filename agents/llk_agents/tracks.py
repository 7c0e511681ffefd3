"""The tracks within which results are compared, and the work that one move may take."""

from collections.abc import Callable
from typing import Any

import numpy as np

from llk_env.core.types import Array
from llk_env.planning import Children, Model

NO_LOOKAHEAD, ONE_MOVE, SEARCH = TRACKS = ("no lookahead", "one move", "search")

# In the units of `Model.cost`. They matter only on a huge board, or one with very few kinds.
_WORK_FOR_A_MOVE, _WORK_FOR_ANY_SEARCH = 40_000_000, 200_000_000
ALWAYS_LOOKED_AT = 32  # legal pairs, on any board
_CERTAIN = 1e12  # in place of an infinite rating, of which no mean could be taken
_LARGEST_USUAL_BOARD = np.arange(4, 4 + 11 * 19).reshape(1, 11, 19) // 4


def legal_children(
    model: Model, boards: Array, legal: Array, hidden: bool = False
) -> tuple[Children, Array]:
    """The children of the offered actions, and each one's place in its row of `legal`.

    On a huge board with very few kinds, only the first pairs are looked at.
    """
    offered = legal.copy()
    for row in np.flatnonzero((legal[:, ALWAYS_LOOKED_AT:] >= 0).any(axis=1)):
        offered[row, max(1, _WORK_FOR_A_MOVE // model.cost(boards[[row]])[0]) :] = -1
    children = (model.expand_seen if hidden else model.expand)(boards, among=offered)
    if len(children.action) < (offered >= 0).sum():
        raise ValueError(f"the action mask allows a pair that is not legal under {model.rules}")
    owners, places = np.nonzero(offered >= 0)
    return children, places[np.lexsort((offered[owners, places], owners))]


def node_budgets(model: Model, boards: Array, nodes: int) -> Array:
    """For each board `nodes`, or fewer where a node costs much more than on the usual boards."""
    work = max(nodes * int(model.cost(_LARGEST_USUAL_BOARD)[0]), _WORK_FOR_ANY_SEARCH)
    return np.clip(work // model.cost(boards), 1, nodes)


def rated(model: Model, boards: Array, legal: Array, rate: Callable[[Children], Any]) -> Array:
    """What `rate` says of each offered action's child, in the shape of `legal`; else the lowest."""
    children, places = legal_children(model, boards, legal)
    ratings = np.full(legal.shape, -np.inf)
    ratings[children.parent, places] = np.clip(rate(children), -_CERTAIN, _CERTAIN)
    return ratings
