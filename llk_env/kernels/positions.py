"""Inspecting positions that come from outside, before a game goes on from them."""

from llk_env.core.types import MAX_KINDS, WALL, Array
from llk_env.kernels.board import Storage, board_at, fill
from llk_env.kernels.dealing import shuffle_can_help
from llk_env.kernels.jit import kernel
from llk_env.kernels.moves import load
from llk_env.kernels.primitives import row_at, start_of

OPEN, NEEDS_SHUFFLE, HOPELESS, CLEARED = range(4)
UNPAIRED = -1


@kernel
def count_most_pairs(storage: Storage, positions: Array) -> int:
    """Counts the most pairs of one kind on any position, or gives UNPAIRED. No move adds any."""
    tally, size, most = start_of(storage.scratch[0].by_kind), storage.grid[0].size, 0
    for index in range(len(positions)):
        cells, pairs, odd = row_at(positions, index), 0, 0
        fill(tally, 0, MAX_KINDS + 2)
        for cell in range(size):
            tally[cells[cell] - WALL] += 1
        for kind in range(1 - WALL, MAX_KINDS + 2):
            pairs += tally[kind] * (tally[kind] - 1) >> 1
            odd |= tally[kind] & 1
        if odd:
            return UNPAIRED
        most = max(most, pairs)
    return most


@kernel
def judge_openings(storage: Storage, positions: Array, verdicts: Array) -> None:
    board = board_at(storage, 0)
    for index in range(len(positions)):
        load(board, row_at(positions, index))
        if board.counts.legal:
            verdicts[index] = OPEN
        elif not board.counts.tiles:
            verdicts[index] = CLEARED
        else:
            verdicts[index] = NEEDS_SHUFFLE if shuffle_can_help(board) else HOPELESS
