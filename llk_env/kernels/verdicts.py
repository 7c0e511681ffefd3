"""What the solver's two searches share: how far they have come through a stack of boards."""

import numpy as np

from llk_env.core.types import MAX_CELLS, Array
from llk_env.kernels.jit import Record, inlined

WON, LOST, UNDECIDED = 1, 0, -1
PAUSED = 2  # a search has done a slice of work on a board, and will go on with it

PROGRESS = [
    ("row", "i8"),  # the board that is being decided
    ("has_begun", "i8"),  # on that board
    ("node_limit", "i8"),  # for each board
    ("nodes", "i8"),  # of that board: the positions whose links were tested
    ("earlier_nodes", "i8"),  # of the boards before it
    ("effort_left", "i8"),  # in this slice
    ("moves", "i4", MAX_CELLS // 2),  # packed pairs, which win if the verdict is WON
    ("move_count", "i8"),
]


@inlined
def conclude(search: Record, verdicts: Array, verdict: int) -> None:
    """Notes a board's verdict, and turns to the next board."""
    verdicts[search.row] = np.int8(verdict)
    search.row += 1
    search.earlier_nodes += search.nodes
    search.nodes = search.has_begun = 0
