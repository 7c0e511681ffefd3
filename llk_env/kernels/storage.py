"""Allocates what kernels work on."""

import functools
import hashlib
import math
import threading

import numpy as np

from llk_env.core.actions import count_actions
from llk_env.core.gravity import sweep_lanes
from llk_env.core.rules import Rules
from llk_env.core.types import EMPTY, MAX_CELLS, Array, Move
from llk_env.kernels.board import COUNTS, GRID, RING_CELLS, SCRATCH, Storage
from llk_env.kernels.vectors import CELL_LANES

_DERIVED = ("row_bits", "col_bits", "row_reach", "col_reach", "pairs")


def fixed_effort(cells: int, rules: Rules) -> int:
    """Estimates what a position costs beside its same-kind pairs, in the units of `effort`."""
    floods = 0 if rules.max_turns == 2 else cells * min(cells // 4, 4 * (rules.max_turns + 1) ** 2)
    return cells + floods


@functools.lru_cache(maxsize=64)
def _make_grid(shape: tuple[int, ...], rules: Rules) -> Array:
    (rows, cols), all_lanes = shape, sweep_lanes(shape, rules.gravity)
    grid = np.zeros(1, GRID)
    grid["rows"], grid["cols"], grid["size"] = rows, cols, rows * cols
    grid["max_turns"] = min(rules.max_turns, RING_CELLS)
    grid["border"], grid["moves_tiles"] = rules.border, rules.moves_tiles
    grid["sweeps"] = len(all_lanes)
    grid["line_width"] = next(width for width in (16, 32, 64) if max(shape) + 2 <= width)
    grid["fixed_effort"] = fixed_effort(rows * cols, rules)
    row, col = np.divmod(np.arange(rows * cols), cols)
    grid["row_line"][0, : rows * cols] = row + 1
    grid["col_line"][0, : rows * cols] = col + 1
    grid["rows_before"][0, : rows * cols] = (np.int64(2) << row) - 1
    grid["cols_before"][0, : rows * cols] = (np.int64(2) << col) - 1
    grid["hash_weights"] = np.frombuffer(hashlib.shake_128().digest(4 * MAX_CELLS), "<i4")
    for sweep, lanes in enumerate(all_lanes):
        grid["stride"][0, sweep] = lanes[0, 1] - lanes[0, 0]
        grid["lane_length"][0, sweep] = lanes.shape[1]
        grid["lane_start"][0, sweep, lanes] = lanes[:, :1]
        vector, lane = np.divmod(np.sort(lanes)[:, :-1], CELL_LANES)
        np.bitwise_or.at(grid["joined"][0, sweep], vector, np.int64(1) << lane)
    return grid


def make_storage(count: int, shape: tuple[int, ...], rules: Rules, max_pairs: int) -> Storage:
    """Allocates room for boards that have at most `max_pairs` pairs of tiles of one kind."""
    rows, cols = shape
    size, derived = rows * cols, 1 if rules.moves_tiles else count
    spare_rows = math.ceil((cols + CELL_LANES) / size)
    return Storage(
        grid=_make_grid(shape, rules),
        scratch=np.zeros(1, SCRATCH),
        counts=np.zeros(count, COUNTS),
        cells=np.zeros((count + spare_rows, size), np.int16),
        # Loops without a branch write one entry past the last.
        legal=np.zeros((count, max_pairs + 1), np.int32),
        row_bits=np.zeros((derived, rows + 2), np.int64),
        col_bits=np.zeros((derived, cols + 2), np.int64),
        row_reach=np.zeros((derived, size), np.int64),
        col_reach=np.zeros((derived, size), np.int64),
        pairs=np.zeros((derived, max_pairs + 1), np.int32),
    )


def for_another_thread(storage: Storage) -> Storage:
    """Gives the same boards, with a copy of their shared memory for another thread."""
    shared = ("scratch", *(_DERIVED if storage.grid["moves_tiles"][0] else ()))
    return storage._replace(**{name: np.zeros_like(getattr(storage, name)) for name in shared})


def workspace(shape: tuple[int, ...], rules: Rules) -> Storage:
    """Gives room for any one board, which the calling thread may overwrite."""
    return _workspace(shape, rules, threading.get_ident())


@functools.lru_cache(maxsize=32)
def _workspace(shape: tuple[int, ...], rules: Rules, _thread: int) -> Storage:
    return make_storage(1, shape, rules, count_actions(shape))


def renumbered(board: Array) -> Array:
    """Renames a board's kinds 1, 2, 3, ... in order of first appearance."""
    tiles = board > EMPTY
    _, first, kind = np.unique(board[tiles], return_index=True, return_inverse=True)
    result = board.astype(np.int16)
    result[tiles] = np.argsort(np.argsort(first))[kind] + 1
    return result


def moves_of(pairs: Array, cols: int) -> list[Move]:
    """Turns packed pairs into pairs of cells."""
    return [(divmod(pair >> 16, cols), divmod(pair & 0xFFFF, cols)) for pair in pairs.tolist()]
