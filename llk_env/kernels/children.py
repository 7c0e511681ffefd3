"""Planning on bare boards: their legal actions, children, random games and keys.

The long kernels stop after a slice of work and say where to go on, so that Ctrl-C is heard.
"""

from typing import NamedTuple

import numpy as np

from llk_env.core.types import EMPTY, WALL, Array
from llk_env.kernels.board import BoardView, Storage, action_of, board_at, copy, effort, pair_of
from llk_env.kernels.generator import below, lot_of, mix
from llk_env.kernels.jit import Pointer, Record, inlined, kernel
from llk_env.kernels.moves import find_legal, load, play, refresh, take_pair
from llk_env.kernels.primitives import row_at, start_of

# Without a field of its own, numba takes an episode for a subtype of this, and warns.
GENERATOR = np.dtype([("rng", "u8"), ("unused", "u8")])
FREE_SLOT = -1
SLICE_EFFORT = 2_000_000


class ChildBuffer(NamedTuple):
    """Children, with a row for each."""

    source: Array  # which of the requested moves made it
    board: Array
    legal_count: Array
    pairs_left: Array
    slots: Array  # a hash table of rows, whose length is a power of two; empty to keep duplicates


@kernel
def list_legal(
    storage: Storage, boards: Array, first: int, parents: Array, actions: Array
) -> tuple[int, int]:
    """Lists the legal actions of boards from `first`, while there is room.

    Returns the next board, and the number of actions.
    """
    board, count, spent = board_at(storage, 0), 0, 0
    for index in range(first, len(boards)):
        load(board, row_at(boards, index))
        if count + board.counts.legal > len(actions) or spent > SLICE_EFFORT:
            return index, count
        spent += effort(board)
        for move in range(board.counts.legal):
            parents[count] = index
            actions[count] = action_of(board.legal[move], board.grid.size)
            count += 1
    return len(boards), count


@inlined
def fingerprint_of(grid: Record, cells: Pointer) -> int:
    total = 0
    for cell in range(grid.size):
        total += cells[cell] * grid.hash_weights[cell]
    return int(np.int64(mix(np.uint64(total)) >> np.uint64(1)))


@inlined
def _is_same(first: Pointer, second: Pointer, size: int) -> bool:
    differences = np.int16(0)
    for cell in range(size):
        differences = np.int16(differences | first[cell] ^ second[cell])
    return bool(differences == 0)


@inlined
def _is_new(board: BoardView, buffer: ChildBuffer, row: int) -> bool:
    """Whether the table lacks this position. If so, it is entered as `row`."""
    last_slot = len(buffer.slots) - 1
    slot = fingerprint_of(board.grid, board.cells) & last_slot
    while buffer.slots[slot] != FREE_SLOT:
        if _is_same(board.cells, row_at(buffer.board, buffer.slots[slot]), board.grid.size):
            return False
        slot = (slot + 1) & last_slot
    buffer.slots[slot] = row
    return True


@kernel
def make_children(
    storage: Storage,
    boards: Array,
    parents: Array,
    actions: Array,
    first: int,
    buffer: ChildBuffer,
    count: int,
) -> tuple[int, int]:
    """Makes legal moves from `first`, adding to a buffer that has `count` rows and room for all.

    Returns the next move, and the new count.
    """
    board, size, spent = board_at(storage, 0), storage.grid[0].size, 0
    for move in range(first, len(actions)):
        if spent > SLICE_EFFORT:
            return move, count
        copy(row_at(boards, parents[move]), board.cells, size)
        take_pair(board, pair_of(actions[move], size))
        if not len(buffer.slots) or _is_new(board, buffer, count):
            copy(board.cells, row_at(buffer.board, count), size)
            find_legal(board)
            buffer.source[count] = move
            buffer.legal_count[count] = board.counts.legal
            buffer.pairs_left[count] = board.counts.tiles >> 1
            count += 1
        spent += effort(board)
    return len(actions), count


@kernel
def run_playouts(
    storage: Storage,
    generators: Array,
    boards: Array,
    first: int,
    pairs_left: Array,
    actions: Array,
    stop_at_win: bool,
) -> tuple[int, int, bool]:
    """Plays random games from number `first`: one from each board in turn, round after round.

    Returns the next game, the moves made, and whether it stopped at a win. The last game's
    moves are left in `actions`.
    """
    board, moves, spent = board_at(storage, 0), 0, 0
    for game in range(first, pairs_left.size):
        if spent > SLICE_EFFORT:
            return game, moves, False
        round_, index = divmod(game, len(boards))
        copy(row_at(boards, index), board.cells, board.grid.size)
        refresh(board)
        spent += effort(board)
        length = 0
        while board.counts.legal:
            pair = board.legal[below(generators[0], board.counts.legal)]
            actions[length] = action_of(pair, board.grid.size)
            length += 1
            play(board, pair)
            spent += effort(board)
        moves += length
        pairs_left[index, round_] = board.counts.tiles >> 1
        if stop_at_win and not board.counts.tiles:
            return game + 1, moves, True
    return pairs_left.size, moves, False


@inlined
def key_of(grid: Record, scratch: Record, cells: Pointer) -> np.uint64:
    """Hashes a board with its kinds named after the cell on which they first appear."""
    names, key = start_of(scratch.by_kind), np.uint64(grid.cols << 32)
    for cell in range(grid.size - 1, -1, -1):
        names[cells[cell] - WALL] = cell + 2
    names[0], names[EMPTY - WALL] = 0, 1
    for cell in range(grid.size):
        key += mix(np.uint64((cell + 1) << 16 | names[cells[cell] - WALL]))
    return key


@kernel
def write_keys(storage: Storage, boards: Array, keys: Array) -> None:
    for index in range(len(boards)):
        keys[index] = key_of(storage.grid[0], storage.scratch[0], row_at(boards, index))


@kernel
def write_lots(keys: Array, salts: Array, lots: Array) -> None:
    for index in range(len(keys)):
        lots[index] = lot_of(keys[index], salts[0])
