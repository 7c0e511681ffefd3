"""The gravity rule."""

from llk_env.core.types import EMPTY, WALL
from llk_env.kernels.jit import Pointer, Record, helper, inlined
from llk_env.kernels.primitives import row_at, trailing_zeros, widened
from llk_env.kernels.vectors import CELL_LANES, equal, load_cells


@inlined
def _pack_lane(cells: Pointer, start: int, stride: int, length: int) -> None:
    """Packs tiles towards the lane's start, and anew after each wall."""
    cell = landing = start
    for _ in range(length):
        value = cells[cell]
        if value == WALL:
            landing = cell + stride
        else:
            cells[cell] = EMPTY
            cells[landing] = value
            landing += stride * (value != EMPTY)
        cell += stride


@helper
def fall(grid: Record, cells: Pointer) -> None:
    """Lets the tiles fall. Each sweep packs only the lanes where a tile has a hole ahead."""
    for sweep in range(grid.sweeps):
        stride, joined = grid.stride[sweep], row_at(grid.joined, sweep)
        tile, hole = max(stride, 0), max(-stride, 0)
        for first in range(0, grid.size, CELL_LANES):
            loose = ~equal(load_cells(cells, first + tile), EMPTY)  # face-down tiles fall too
            loose &= equal(load_cells(cells, first + hole), EMPTY)
            loose &= joined[first // CELL_LANES]
            while loose:
                start = row_at(grid.lane_start, sweep)[first + trailing_zeros(loose)]
                _pack_lane(cells, widened(start), stride, grid.lane_length[sweep])
                loose &= loose - 1
