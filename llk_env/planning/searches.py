"""Runs the solver's kernels over a stack of boards, one short slice at a time."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from llk_env.core.actions import count_actions
from llk_env.core.rules import Rules
from llk_env.core.types import Array
from llk_env.kernels.children import SLICE_EFFORT
from llk_env.kernels.depth_first import DEPTH_FIRST, MOVES_AT_ONCE, Line, search_moves
from llk_env.kernels.lost_positions import BUCKET_WORDS
from llk_env.kernels.move_order import order_for
from llk_env.kernels.pairing import PAIRING_SEARCH, search_pairings
from llk_env.kernels.storage import make_storage
from llk_env.kernels.vectors import CELL_LANES
from llk_env.kernels.verdicts import UNDECIDED

MOST_BUCKETS = 2**21  # 128 MiB, in the table of lost positions
_USUAL_BUCKETS = 2**13  # which are kept from call to call
_MOST_IDLE = 8


class Decided(NamedTuple):
    verdicts: Array
    nodes: int
    moves: Array  # packed pairs, which win the last board if its verdict is WON


class _Search:
    """The memory of a search, for one shape and one set of rules."""

    records: Array

    def __init__(self, shape: tuple[int, ...], rules: Rules) -> None:
        self._storage = make_storage(1, shape, rules, count_actions(shape))

    def advance(self, boards: Array, verdicts: Array) -> None:
        raise NotImplementedError

    def shrink(self) -> None:
        """Lets go of what only a long search needs."""


class _OverPartners(_Search):
    def __init__(self, shape: tuple[int, ...], rules: Rules) -> None:
        super().__init__(shape, rules)
        self.records = np.zeros(1, PAIRING_SEARCH)
        self._all_pairs = np.empty_like(self._storage.pairs[0])

    def advance(self, boards: Array, verdicts: Array) -> None:
        search_pairings(self._storage, self.records, self._all_pairs, boards, verdicts)


class _OverMoves(_Search):
    def __init__(self, shape: tuple[int, ...], rules: Rules) -> None:
        super().__init__(shape, rules)
        self.records = np.zeros(1, DEPTH_FIRST)
        self._order = order_for(shape, rules.gravity)
        size = math.prod(shape)
        depths = size // 2 + 1
        cells = np.zeros((depths + math.ceil(CELL_LANES / size), size), np.int16)  # vectors read on
        keys, choices = (np.zeros((depths, width), np.int64) for width in (2, MOVES_AT_ONCE))
        self._line = Line(cells, keys, choices)
        self._table = self._usual_table = _table_of(_USUAL_BUCKETS)

    def advance(self, boards: Array, verdicts: Array) -> None:
        search = self.records[0]
        search["most_buckets"] = MOST_BUCKETS
        if search["has_begun"] and search["buckets"] == len(self._table) < MOST_BUCKETS:
            self._table = _table_of(MOST_BUCKETS)  # its pages take memory only once they are used
            self._table[:_USUAL_BUCKETS] = self._usual_table
        search_moves(
            self._storage, self.records, self._order, self._line, self._table, boards, verdicts
        )

    def shrink(self) -> None:
        self._table = self._usual_table


def _table_of(buckets: int) -> Array:
    """Each bucket begins at a line of the cache."""
    words = np.empty((buckets + 1) * BUCKET_WORDS, np.int64)
    first = -words.ctypes.data // words.itemsize % BUCKET_WORDS
    return words[first : first + buckets * BUCKET_WORDS].reshape(buckets, BUCKET_WORDS)


_idle: dict[tuple[tuple[int, ...], Rules], _Search] = {}


def decide(
    boards: Array, rules: Rules, node_limit: int, should_stop: Callable[[], bool] = bool
) -> Decided:
    """`boards` have been checked. `should_stop` is asked every few milliseconds."""
    key = boards.shape[1:], rules
    # It is taken out while in use, so that no other thread or nested call gets the same one.
    memory = _idle.pop(key, None) or (_OverMoves if rules.moves_tiles else _OverPartners)(*key)
    search = memory.records[0]
    search["row"] = search["has_begun"] = search["nodes"] = search["earlier_nodes"] = 0
    search["node_limit"] = min(node_limit, 2**62)
    verdicts = np.full(len(boards), UNDECIDED, np.int8)
    while True:
        search["effort_left"] = SLICE_EFFORT
        memory.advance(boards, verdicts)
        if search["row"] == len(boards) or should_stop():
            break
    nodes = int(search["earlier_nodes"] + search["nodes"])
    decided = Decided(verdicts, nodes, search["moves"][: search["move_count"]].copy())
    memory.shrink()
    if len(_idle) >= _MOST_IDLE:
        _idle.clear()
    _idle[key] = memory
    return decided
