"""The values, limits and type names that everything shares. Kernels import nothing else."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

EMPTY = 0
WALL = -1

MAX_SIDE = 60  # a line and its ring must fit in the bits of one integer
MAX_CELLS = 1024
MAX_KINDS = 127  # observations are int8
MAX_COUNT = 2**31 - 1

Array = NDArray[Any]
Board = NDArray[np.int8]  # (rows, cols), or a stack of them: (boards, rows, cols)
Cell = tuple[int, int]  # (row, col)
Move = tuple[Cell, Cell]
Info = dict[str, Any]  # Gymnasium's info, to which wrappers add keys of their own
