"""Allocates the engine's state, and turns users' boards into its terms."""

import functools
from collections.abc import Iterator

import numpy as np

from llk_env._checks import EMPTY, Array, Move
from llk_env._kernels.board import COUNTS, GRID, MARKS, RING_CELLS, SCRATCH, Boards
from llk_env._kernels.moves import survey_first
from llk_env._rules import SWEEPS, Rules


def _lanes(rows: int, cols: int, gravity: str) -> Iterator[tuple[int, int, int]]:
    """Each run of cells that packs on its own, as (start, stride, length)."""
    cells = np.arange(rows * cols).reshape(rows, cols)
    parts = {
        "all": cells,
        "top": cells[: rows // 2],
        "bottom": cells[rows // 2 :],
        "left": cells[:, : cols // 2],
        "right": cells[:, cols // 2 :],
    }
    for name, direction in SWEEPS[gravity]:
        part = parts[name]
        lanes = {"left": part, "right": part[:, ::-1], "up": part.T, "down": part.T[:, ::-1]}
        for lane in lanes[direction]:
            if len(lane) > 1:
                yield lane[0], lane[1] - lane[0], len(lane)


@functools.lru_cache(maxsize=64)
def make_grid(rows: int, cols: int, rules: Rules) -> Array:
    grid = np.zeros(1, GRID)
    lanes = np.reshape(list(_lanes(rows, cols, rules.gravity)), (-1, 3))
    grid["rows"], grid["cols"], grid["size"] = rows, cols, rows * cols
    grid["max_turns"] = min(rules.max_turns, RING_CELLS)
    grid["border"] = rules.border
    grid["lane_count"] = len(lanes)
    grid["lanes"][0, : len(lanes)] = lanes
    row, col = np.divmod(np.arange(rows * cols), cols)
    grid["row_line"][0, : rows * cols] = row + 1
    grid["col_line"][0, : rows * cols] = col + 1
    grid["marks"] = marks = np.array(MARKS)
    grid["cell_marks"][0, : rows * cols] = marks[row + 1] << 16 | marks[col + 1]
    return grid


def make_boards(count: int, shape: tuple[int, ...], rules: Rules, max_pairs: int) -> Boards:
    """Storage for boards that have at most `max_pairs` pairs of tiles of one kind."""
    rows, cols = shape
    return Boards(
        grid=make_grid(rows, cols, rules),
        scratch=np.empty(1, SCRATCH),
        counts=np.zeros(count, COUNTS),
        cells=np.zeros((count, rows * cols), np.int16),
        row_bits=np.zeros((count, rows + 2), np.int64),
        col_bits=np.zeros((count, cols + 2), np.int64),
        row_reach=np.zeros((count, rows * cols), np.int64),
        col_reach=np.zeros((count, rows * cols), np.int64),
        # Branch-free loops write one entry past the last.
        pairs=np.zeros((count, max_pairs + 1), np.int32),
        legal=np.zeros((count, max_pairs + 1), np.int32),
    )


def most_pairs(positions: Array) -> int:
    """The most pairs of tiles of one kind on any board of a stack. No move adds to them."""
    kinds = np.maximum(positions.reshape(len(positions), -1), EMPTY).astype(np.int64)
    span = int(kinds.max()) + 1
    kinds += np.arange(len(kinds))[:, None] * span
    tiles = np.bincount(kinds.ravel(), minlength=len(kinds) * span).reshape(-1, span)[:, 1:]
    return int((tiles * (tiles - 1) // 2).sum(axis=1).max())


def renumbered(board: Array) -> Array:
    """The board with kinds 1, 2, 3, ... in order of first appearance."""
    tiles = board > EMPTY
    _, first, kind = np.unique(board[tiles], return_index=True, return_inverse=True)
    result = board.astype(np.int16)
    result[tiles] = np.argsort(np.argsort(first))[kind] + 1
    return result


def surveyed(board: Array, rules: Rules, count: int = 1) -> Boards:
    """Storage for `count` boards, the first of which holds a checked board, ready for use."""
    cells = renumbered(board)
    boards = make_boards(count, board.shape, rules, most_pairs(cells[None]))
    boards.cells[0] = cells.ravel()
    survey_first(boards)
    return boards


def moves_of(pairs: Array, cols: int) -> list[Move]:
    """Packed pairs as pairs of cells."""
    return [(divmod(pair >> 16, cols), divmod(pair & 0xFFFF, cols)) for pair in pairs.tolist()]
