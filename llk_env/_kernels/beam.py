"""One level of a beam search, the solver for games with gravity."""

from typing import NamedTuple

import numpy as np

from llk_env._checks import EMPTY, Array
from llk_env._kernels.board import Board, Boards, board_at, copy
from llk_env._kernels.chance import mix
from llk_env._kernels.jit import Pointer, inlined, kernel
from llk_env._kernels.moves import load, survey, take_pair
from llk_env._kernels.primitives import row_at

FREE_SLOT = -1
_NOISE = 16  # a score's lowest values, which only break ties


class Level(NamedTuple):
    """The distinct positions one move on from a beam, with a row for each."""

    cells: Array
    parent: Array
    move: Array
    score: Array
    slots: Array  # a hash table of rows; its length is a power of two


@inlined
def _fingerprint(cells: Pointer, size: int, salt: int) -> int:
    bits = np.uint64(salt)
    for cell in range(size):
        bits = bits * np.uint64(1_000_003) + np.uint64(cells[cell] + 1)
    return int(np.int64(mix(bits) >> np.uint64(1)))


@inlined
def _same(first: Pointer, second: Pointer, size: int) -> bool:
    differences = 0
    for cell in range(size):
        differences |= first[cell] ^ second[cell]
    return differences == EMPTY


@inlined
def _promise(board: Board) -> int:
    """How good a position looks: many legal pairs, and many tiles that still have a choice."""
    return board.counts.legal + board.counts.pairs


@kernel
def expand(
    boards: Boards, beam: Array, first: int, last: int, level: Level, count: int, salt: int
) -> tuple[int, int, bool]:
    """Adds the children of some of the beam to a level that has `count` rows.

    Dead ends are left out. Returns the new count, the nodes made, and whether all had room.
    """
    parent, child = board_at(boards, 0), board_at(boards, 1)
    size, nodes, slot_mask = parent.grid.size, 0, len(level.slots) - 1
    for index in range(first, last):
        load(parent, row_at(beam, index))
        for move in range(parent.counts.legal):
            if count == len(level.score):
                return count, nodes, False
            nodes += 1
            copy(parent.cells, child.cells, size)
            take_pair(child.grid, child.cells, parent.legal[move])
            fingerprint = _fingerprint(child.cells, size, salt)
            slot = fingerprint & slot_mask
            while level.slots[slot] != FREE_SLOT and not (
                _same(child.cells, row_at(level.cells, level.slots[slot]), size)
            ):
                slot = (slot + 1) & slot_mask
            if level.slots[slot] != FREE_SLOT:
                continue
            survey(child)
            if child.counts.legal or not child.counts.tiles:
                level.slots[slot] = count
                copy(child.cells, row_at(level.cells, count), size)
                level.parent[count] = index
                level.move[count] = parent.legal[move]
                level.score[count] = _promise(child) * _NOISE + (fingerprint >> 40) % _NOISE
                count += 1
    return count, nodes, True
