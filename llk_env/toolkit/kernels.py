"""What the networks' features compile against. Not promised to users."""

from llk_env._core.types import MAX_CELLS, MAX_KINDS
from llk_env._kernels.board import (
    LINES,
    BoardView,
    Storage,
    board_at,
    fill,
    lines_of,
    pair_of,
    unpack,
)
from llk_env._kernels.jit import Pointer, Record, helper, inlined, kernel
from llk_env._kernels.lines import list_tiles
from llk_env._kernels.moves import load
from llk_env._kernels.primitives import count_ones, row_at, start_of, widened
from llk_env._kernels.storage import workspace

__all__ = [
    "LINES", "MAX_CELLS", "MAX_KINDS", "BoardView", "Pointer", "Record", "Storage", "board_at",
    "count_ones", "fill", "helper", "inlined", "kernel", "lines_of", "list_tiles", "load",
    "pair_of", "row_at", "start_of", "unpack", "widened", "workspace",
]  # fmt: skip
