"""The tracks within which results are compared, and the work that one move may take."""

import numpy as np

from llk_env.planning import Children, Model
from llk_env.toolkit import Array, checks, most_pairs, node_cost

NO_LOOKAHEAD, ONE_MOVE, SEARCH = TRACKS = ("no lookahead", "one move", "search")

_WORK_FOR_A_MOVE = 40_000_000  # in the units of `node_cost`: a fraction of a second
_ALWAYS_AFFORDABLE = 32


def affordable_children(model: Model, boards: Array, legal: Array) -> tuple[Children, Array]:
    """The children of the offered actions, and each one's place in its row of `legal`.

    On a huge board with very few kinds, only the first pairs are looked at.
    """
    offered = (
        legal[:, : affordable_nodes(model, boards)]
        if legal.shape[1] > _ALWAYS_AFFORDABLE
        else legal
    )
    children = model.expand(boards, among=offered)
    if len(children.action) < (offered >= 0).sum():
        raise ValueError(f"the action mask allows a pair that is not legal under {model.rules}")
    owners, places = np.nonzero(offered >= 0)
    return children, places[np.lexsort((offered[owners, places], owners))]


def affordable_nodes(model: Model, boards: Array) -> int:
    """How many positions like these can be made for one move."""
    pairs = most_pairs(
        checks.byte_stack("observation", checks.grids("observation", boards, (3,))), model.rules
    )
    return max(1, _WORK_FOR_A_MOVE // node_cost(boards[0].size, max(pairs, 0), model.rules))
