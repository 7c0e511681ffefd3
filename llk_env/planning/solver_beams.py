"""The solver for games whose tiles move: ever wider beam searches."""

from collections.abc import Generator

import numpy as np

from llk_env.core.actions import decode
from llk_env.core.types import EMPTY, MAX_KINDS, Array, Move
from llk_env.kernels.board import Storage
from llk_env.kernels.children import FREE_SLOT, make_children
from llk_env.kernels.ranking import rank_positions
from llk_env.planning.expansion import empty_buffer, legal_of

# A search yields the nodes of each short slice of work, so that its caller can stop it and
# Ctrl-C is heard. It returns the moves of a win, or None when it has proved a loss, with
# the nodes of its last slice.
Search = Generator[int, None, tuple[list[Move] | None, int]]


_BEAM_BYTES = 192 * 2**20
_CHILDREN_PER_POSITION = 8
_FIRST_WIDTH, _GROWTH = 4, 2


def widening_beams(storage: Storage, board: Array, slice_nodes: int) -> Search:
    """A beam that never had to drop a position has tried everything, which proves a loss."""
    start = board[None].astype(np.int8 if board.max() <= MAX_KINDS else np.int16)
    depth = int((board > EMPTY).sum()) // 2
    kinds = int(board.max())
    bytes_per_position = (_CHILDREN_PER_POSITION + 2) * (start.nbytes + 80) + 8 * depth
    parents_per_slice = max(1, slice_nodes // _CHILDREN_PER_POSITION)
    width, salt = _FIRST_WIDTH, 0
    while True:
        room = width * _CHILDREN_PER_POSITION + 64
        buffer = empty_buffer(room, start, distinct=True)
        scores = np.empty(room, np.int64)
        links = np.empty((room, 2), np.int32)
        positions, complete = start, True
        trail: list[Array] = []  # for each level, its positions' parents and actions
        while len(positions) and len(trail) < depth:
            buffer.slots.fill(FREE_SLOT)
            count = 0
            for first in range(0, len(positions), parents_per_slice):
                some = positions[first : first + parents_per_slice]
                parents, actions = legal_of(storage, some)
                complete &= count + len(actions) <= room
                actions, done = actions[: room - count], 0
                while done < len(actions):
                    before, known = done, count
                    done, count = make_children(
                        storage, some, parents, actions, done, buffer, count
                    )
                    made = buffer.source[known:count]
                    links[known:count, 0] = parents[made] + first
                    links[known:count, 1] = actions[made]
                    yield done - before
            alive = np.flatnonzero((buffer.legal_count[:count] > 0) | (len(trail) + 1 == depth))
            if len(alive) > width:
                complete = False
                rank_positions(
                    storage, buffer.board, buffer.legal_count, kinds, salt, scores[:count]
                )
                # Made unique, so that every sorting method agrees.
                alive = alive[np.argsort(alive - scores[alive] * room)[:width]]
            positions = buffer.board[alive]
            trail.append(links[alive])
        if len(positions):
            return _moves_along(trail, board.shape), 0
        if complete:
            return None, 0
        width = min(width * _GROWTH, _BEAM_BYTES // bytes_per_position)
        salt += 1


def _moves_along(trail: list[Array], shape: tuple[int, int]) -> list[Move]:
    moves, row = [], 0
    for links in reversed(trail):
        row, action = links[row]
        moves.append(decode(action, shape))
    return moves[::-1]
