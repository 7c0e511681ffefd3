"""The kernel primitives that the networks' features compile against. Not promised to users."""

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
from llk_env._kernels.storage import renumbered, workspace

__all__ = [
    "LINES",
    "BoardView",
    "Pointer",
    "Record",
    "Storage",
    "board_at",
    "count_ones",
    "fill",
    "helper",
    "inlined",
    "kernel",
    "lines_of",
    "list_tiles",
    "load",
    "pair_of",
    "renumbered",
    "row_at",
    "start_of",
    "unpack",
    "widened",
    "workspace",
]
