"""The table of positions that a search has proved lost, and their keys.

A key has 128 bits. It is the XOR of a random word for each cell's content (Zobrist hashing), so
two positions share one with a chance of 2**-128. The table may forget a position, which only
costs time. It starts small for each board and doubles as it fills, so a small search stays in
the processor's cache, and no search depends on an earlier one.
"""

from llk_env.core.types import MAX_CELLS, Array
from llk_env.kernels.board import fill
from llk_env.kernels.generator import word_at
from llk_env.kernels.jit import Pointer, Record, helper, inlined
from llk_env.kernels.primitives import row_at, rows_from, start_of, trailing_zeros, widened
from llk_env.kernels.vectors import CELL_LANES, equal, load_cells

BUCKET_WORDS = 8  # four keys, the newest first, which fill one line of the cache
_FIRST_BUCKETS = 16
TABLE = [("buckets", "i8"), ("most_buckets", "i8"), ("stored", "i8")]


@inlined
def start_key(key: Pointer) -> None:
    """Sets the key of a search's first position. It is not zero, which marks a free place."""
    key[0], key[1] = word_at(widened(-3 * MAX_CELLS)), word_at(widened(-4 * MAX_CELLS))


@inlined
def derive_key(
    parent_key: Pointer, before: Pointer, after: Pointer, size: int, key: Pointer
) -> None:
    """Derives the key of the cells `after` a move, from the few that it has changed."""
    low, high = parent_key[0], parent_key[1]
    for first in range(0, size, CELL_LANES):
        changed = ~equal(load_cells(before, first), load_cells(after, first))
        changed &= (1 << min(size - first, CELL_LANES)) - 1
        while changed:
            cell = first + trailing_zeros(changed)
            old, new = 2 * (before[cell] * MAX_CELLS + cell), 2 * (after[cell] * MAX_CELLS + cell)
            low ^= word_at(old) ^ word_at(new)
            high ^= word_at(old + 1) ^ word_at(new + 1)
            changed &= changed - 1
    key[0], key[1] = low, high


@inlined
def clear(search: Record, table: Array) -> None:
    search.buckets, search.stored = min(_FIRST_BUCKETS, search.most_buckets), 0
    fill(start_of(table), 0, search.buckets * BUCKET_WORDS)


@inlined
def holds(search: Record, table: Array, key: Pointer) -> bool:
    bucket, found = row_at(table, key[0] & (search.buckets - 1)), False
    for at in range(0, BUCKET_WORDS, 2):
        found |= (bucket[at] == key[0]) & (bucket[at + 1] == key[1])
    return found


@inlined
def store(search: Record, table: Array, key: Pointer) -> None:
    bucket = row_at(table, key[0] & (search.buckets - 1))
    for at in range(BUCKET_WORDS - 1, 1, -1):
        bucket[at] = bucket[at - 2]
    bucket[0], bucket[1] = key[0], key[1]
    search.stored += 1


@inlined
def is_crowded(search: Record) -> bool:
    return bool(search.stored > search.buckets and search.buckets < search.most_buckets)


@helper
def double(search: Record, table: Array) -> None:
    """Doubles the table. Each key stays in its bucket, or moves to its twin in the new half."""
    count = search.buckets
    fill(rows_from(table, count), 0, count * BUCKET_WORDS)
    search.buckets, search.stored = 2 * count, 0
    for number in range(count):
        bucket, kept = row_at(table, number), 0
        twin, moved = row_at(table, number + count), 0
        for at in range(0, BUCKET_WORDS, 2):
            low, high = bucket[at], bucket[at + 1]
            bucket[at] = bucket[at + 1] = 0
            if low & count:
                twin[moved], twin[moved + 1] = low, high
                moved += 2
            else:
                bucket[kept], bucket[kept + 1] = low, high
                kept += 2
            search.stored += low != 0
