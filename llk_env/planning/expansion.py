"""The one way to make children. `Model` puts checks before it."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from llk_env.core import checks
from llk_env.core.actions import padded
from llk_env.core.rules import Rules
from llk_env.core.types import WALL, Array, Board, Integers
from llk_env.kernels.board import Storage
from llk_env.kernels.children import FREE_SLOT, ChildBuffer, list_legal, make_children
from llk_env.kernels.storage import workspace

_ACTIONS_PER_BOARD = 24  # room for a start; a slice that finds more is followed by another
_MOST_LISTED_AT_ONCE = 2**20
_BOARDS_FOR_AN_ESTIMATE = 1000
_NO_SLOTS = np.empty(0, np.int32)


class Children(NamedTuple):
    """A row for each legal pair of each board, by parent and then by action."""

    parent: Integers
    """The row of the board that the move was made on."""
    action: Integers
    board: Board
    """The position after the move, once the tiles have fallen."""
    legal_count: Integers
    """The number of the child's legal pairs.

    If it is 0 and pairs are left, the child is a dead end.
    """
    pairs_left: Integers

    def rows(self, which: ArrayLike) -> "Children":
        """Selects some of the children, by indices or by a mask."""
        columns: Any = self
        return Children(*(column[which] for column in columns))


def legal_of(storage: Storage, boards: Array, bytes_per_action: int = 0) -> tuple[Array, Array]:
    """Lists the legal actions of a stack, beside the row of the board that each belongs to."""
    room = storage.legal.shape[1] + min(_ACTIONS_PER_BOARD * len(boards), _MOST_LISTED_AT_ONCE)
    pieces, done, total = [], 0, 0
    while True:
        parents, actions = np.empty(room, np.int64), np.empty(room, np.int64)
        done, count = list_legal(storage, boards, done, parents, actions)
        total += count
        expected = total * len(boards) // done if done >= _BOARDS_FOR_AN_ESTIMATE else total
        checks.array_bytes("the result", expected * (bytes_per_action + 32), "pass fewer boards")
        pieces.append((parents[:count].copy(), actions[:count].copy()))
        if done == len(boards):
            break
    if len(pieces) > 1:
        parents, actions = (np.concatenate(each) for each in zip(*pieces, strict=True))
        return parents, actions
    return pieces[0]


def legal_of_seen(seen: Board, rules: Rules) -> Array:
    """Lists the legal actions of observations, padded with -1. None takes a face-down tile."""
    walled = checks.grids("observation", np.maximum(seen, WALL), (3,))
    boards = checks.byte_stack("observation", walled)
    return padded(*legal_of(workspace(boards.shape[1:], rules), boards), len(boards))


def empty_buffer(rows: int, like: Array, distinct: bool) -> ChildBuffer:
    """Allocates room for children of the boards `like`."""
    return ChildBuffer(
        np.empty(rows, np.int64),
        np.empty((rows, *like.shape[1:]), like.dtype),
        np.empty(rows, np.int64),
        np.empty(rows, np.int64),
        np.full(2 << rows.bit_length(), FREE_SLOT, np.int32) if distinct else _NO_SLOTS,
    )


def children_of(
    storage: Storage, boards: Array, parents: Array, actions: Array, distinct: bool = False
) -> ChildBuffer:
    """Makes the boards that legal actions leave."""
    buffer = empty_buffer(len(actions), boards, distinct)
    done, count = 0, 0
    while done < len(actions):
        done, count = make_children(storage, boards, parents, actions, done, buffer, count)
    if count < len(actions):
        return ChildBuffer(*(column[:count] for column in buffer))
    return buffer
