"""The values, limits and type names that everything shares. Kernels import nothing else."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

DEFAULT_ID = "LianLianKan-v0"

EMPTY = 0
WALL = -1
HIDDEN = -2  # in an observation: a tile that lies face down

# Two actions outside the action space, for wrappers. -1 pads lists of actions, so it is an error.
ILLEGAL_ACTION = -2  # counts as an illegal pair
NO_OP_ACTION = -3  # changes nothing and pays 0

MAX_SIDE = 60  # a line and its ring must fit in the bits of one integer
MAX_CELLS = 1024
MAX_KINDS = 127  # observations are int8
MAX_COUNT = 2**31 - 1
MAX_BOARDS = 2**20  # in a batch
MAX_NODES = 10**8  # in one beam search
MAX_ARRAY_BYTES = 2**32  # in any one result

Array = NDArray[Any]
Integers = NDArray[np.int64]
Board = NDArray[np.int8]  # (rows, cols), or a stack of them: (boards, rows, cols)
Cell = tuple[int, int]  # (row, col)
Move = tuple[Cell, Cell]
Info = dict[str, Any]  # Gymnasium's info, to which wrappers add keys of their own
