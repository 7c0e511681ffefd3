"""Runs the solver's kernels over a stack of boards, one short slice at a time."""

import contextlib
import math
from collections.abc import Callable, Iterator
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from llk_env.core.actions import count_actions
from llk_env.core.rules import Rules
from llk_env.core.types import Array
from llk_env.kernels.board import Storage
from llk_env.kernels.children import SLICE_EFFORT
from llk_env.kernels.depth_first import DEPTH_FIRST, MOVES_AT_ONCE, Line, search_moves
from llk_env.kernels.jit import Record
from llk_env.kernels.lost_positions import BUCKET_WORDS
from llk_env.kernels.move_order import order_for
from llk_env.kernels.pairing import PAIRING_SEARCH, search_pairings
from llk_env.kernels.storage import make_storage
from llk_env.kernels.vectors import CELL_LANES
from llk_env.kernels.verdicts import UNDECIDED
from llk_env.kernels.walk import Trail, walk_by_moves, walk_by_pairings

MOST_BUCKETS = 2**21  # 128 MiB, in the table of lost positions
_USUAL_BUCKETS = 2**13  # which are kept from call to call
_MOST_IDLE = 8

Memory = TypeVar("Memory")


class Decided(NamedTuple):
    verdicts: Array
    nodes: int
    moves: Array  # packed pairs, which win the last board if its verdict is WON


class _Search:
    """The memory of a search, for one shape and one set of rules."""

    records: Array

    def __init__(self, shape: tuple[int, ...], rules: Rules) -> None:
        self._storage = make_storage(1, shape, rules, count_actions(shape))

    def reset(self, node_limit: int) -> Record:
        """Makes ready for new work, and returns the record of its progress."""
        search = self.records[0]
        search["row"] = search["has_begun"] = search["nodes"] = search["earlier_nodes"] = 0
        search["node_limit"] = min(node_limit, 2**62)
        return search

    def advance(self, boards: Array, verdicts: Array) -> None:
        """Does one slice of the work on a stack of boards."""
        raise NotImplementedError

    def walk(self, walks: Array, trail: Trail, plans: Array) -> None:
        """Does one slice of a walk."""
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

    def walk(self, walks: Array, trail: Trail, plans: Array) -> None:
        walk_by_pairings(self._storage, self.records, self._all_pairs, walks, trail, plans)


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
        search_moves(*self._arrays(), boards, verdicts)

    def walk(self, walks: Array, trail: Trail, plans: Array) -> None:
        walk_by_moves(*self._arrays(), walks, trail, plans)

    def _arrays(self) -> tuple[Storage, Array, Array, Line, Array]:
        """Gives what the kernels work on, with a larger table if the search has filled this one."""
        search = self.records[0]
        search["most_buckets"] = MOST_BUCKETS
        if search["has_begun"] and search["buckets"] == len(self._table) < MOST_BUCKETS:
            self._table = _table_of(MOST_BUCKETS)  # its pages take memory only once they are used
            self._table[:_USUAL_BUCKETS] = self._usual_table
        return self._storage, self.records, self._order, self._line, self._table

    def shrink(self) -> None:
        self._table = self._usual_table


def _table_of(buckets: int) -> Array:
    """Allocates a table whose buckets each begin at a line of the cache."""
    words = np.empty((buckets + 1) * BUCKET_WORDS, np.int64)
    first = -words.ctypes.data // words.itemsize % BUCKET_WORDS
    return words[first : first + buckets * BUCKET_WORDS].reshape(buckets, BUCKET_WORDS)


class Shelf(Generic[Memory]):
    """Keeps memory from call to call, by shape and rules."""

    def __init__(self, make: Callable[[tuple[int, ...], Rules], Memory]) -> None:
        self._make = make
        self._idle: dict[tuple[tuple[int, ...], Rules], list[Memory]] = {}

    @contextlib.contextmanager
    def lend(self, shape: tuple[int, ...], rules: Rules) -> Iterator[Memory]:
        """Takes some out while it is in use, so that no other thread or nested call gets it."""
        try:
            memory = self._idle[shape, rules].pop()
        except LookupError:
            memory = self._make(shape, rules)
        yield memory
        if len(self._idle) >= _MOST_IDLE:
            self._idle.clear()
        self._idle.setdefault((shape, rules), []).append(memory)


def _new_search(shape: tuple[int, ...], rules: Rules) -> _Search:
    return (_OverMoves if rules.moves_tiles else _OverPartners)(shape, rules)


searches = Shelf(_new_search)


def decide(
    boards: Array, rules: Rules, node_limit: int, should_stop: Callable[[], bool] = bool
) -> Decided:
    """Decides boards that have been checked. `should_stop` is asked every few milliseconds."""
    with searches.lend(boards.shape[1:], rules) as search:
        progress = search.reset(node_limit)
        verdicts = np.full(len(boards), UNDECIDED, np.int8)
        while True:
            progress["effort_left"] = SLICE_EFFORT
            search.advance(boards, verdicts)
            if progress["row"] == len(boards) or should_stop():
                break
        search.shrink()
        nodes = int(progress["earlier_nodes"] + progress["nodes"])
        return Decided(verdicts, nodes, progress["moves"][: progress["move_count"]].copy())
