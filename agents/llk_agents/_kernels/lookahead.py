"""Looking ahead: the boards that legal pairs leave, the greedy choice, and random playouts."""

import numpy as np

from llk_env._checks import Array
from llk_env._kernels.board import Board, Boards, action_of, board_at, copy, unpack
from llk_env._kernels.chance import below
from llk_env._kernels.jit import Pointer, Record, helper, kernel
from llk_env._kernels.moves import load, play, survey, take_pair
from llk_env._kernels.primitives import row_at, start_of

GENERATOR = np.dtype([("rng", "u8")])
GOES_ON, CLEARED, DEAD_END = range(3)


@helper
def _make_child(parent: Board, child: Board, pair: int) -> None:
    copy(parent.cells, child.cells, parent.grid.size)
    take_pair(child.grid, child.cells, pair)
    survey(child)


@kernel
def list_children(
    boards: Boards, positions: Array, parents: Array, actions: Array, cells: Array, fates: Array
) -> int:
    """Writes a row for each legal pair of each position, while there is room; counts them all."""
    parent, child = board_at(boards, 0), board_at(boards, 1)
    count = 0
    for index in range(len(positions)):
        load(parent, row_at(positions, index))
        for move in range(parent.counts.legal):
            if count < len(parents):
                _make_child(parent, child, parent.legal[move])
                parents[count] = index
                actions[count] = action_of(parent.legal[move], parent.grid.size)
                copy(child.cells, row_at(cells, count), parent.grid.size)
                over = DEAD_END if child.counts.tiles else CLEARED
                fates[count] = GOES_ON if child.counts.legal else over
            count += 1
    return count


@helper
def _is_settled(board: Board, kind: int) -> bool:
    """Whether a kind has no tile left, or two that link."""
    tiles, linked = 0, False
    for cell in range(board.grid.size):
        tiles += board.cells[cell] == kind
    for move in range(board.counts.legal):
        linked |= board.cells[unpack(board.legal[move])[0]] == kind
    return tiles == 0 or (tiles == 2 and linked)


@kernel
def choose_greedily(boards: Boards, positions: Array, actions: Array) -> None:
    parent, child = board_at(boards, 0), board_at(boards, 1)
    for index in range(len(positions)):
        load(parent, row_at(positions, index))
        actions[index], most_legal = 0, -1
        for move in range(parent.counts.legal):
            pair = parent.legal[move]
            _make_child(parent, child, pair)
            settled = _is_settled(child, parent.cells[unpack(pair)[0]])
            if settled or child.counts.legal > most_legal:
                actions[index], most_legal = action_of(pair, parent.grid.size), child.counts.legal
            if settled:
                break


@helper
def _play_out(board: Board, generator: Record, actions: Pointer) -> int:
    """Plays random legal pairs until none is left. Records the actions, and counts them."""
    count = 0
    while board.counts.legal:
        pair = board.legal[below(generator, board.counts.legal)]
        actions[count] = action_of(pair, board.grid.size)
        count += 1
        play(board, pair)
    return count


@kernel
def run_playouts(
    boards: Boards,
    generators: Array,
    positions: Array,
    playouts: int,
    wins: Array,
    moves: Array,
    line: Array,
    stop_at_win: bool,
) -> int:
    """Adds up the wins and the moves of random games from each position.

    With `stop_at_win`, returns the position of the first win, whose actions are left in `line`.
    Otherwise -1.
    """
    board = board_at(boards, 0)
    for _ in range(playouts):
        for index in range(len(positions)):
            load(board, row_at(positions, index))
            moves[index] += _play_out(board, generators[0], start_of(line))
            wins[index] += board.counts.tiles == 0
            if stop_at_win and board.counts.tiles == 0:
                return index
    return -1
