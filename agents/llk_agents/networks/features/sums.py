"""Sums of bags of rows, and their backward passes, for a CPU. `bags.py` has the plain forms."""

from typing import NamedTuple

import numpy as np

from llk_agents.networks.features.floats import (
    Lanes,
    plus,
    plus_scaled,
    store,
    where_positive,
    zeros,
)
from llk_agents.networks.features.tiles import CONTEXT_BAGS, PairBags, TileBags
from llk_env.core.types import Array
from llk_env.kernels.jit import inlined, kernel
from llk_env.kernels.primitives import start_of
from llk_env.kernels.vectors import Vector


class Mode(NamedTuple):
    mean: bool
    back: bool  # then the gradients of the sums are added to those of their bags' rows


class Vectors(NamedTuple):
    """The vectors at each stage of pooling, or their gradients.

    Each array has a row for each thing.
    """

    features: Array
    tiles: Array
    kinds: Array
    contexts: Array


@inlined
def _sum(total: Vector, rows: Array, column: int, items: Array, offsets: Array, bag: int) -> Vector:
    source, item, offset = start_of(rows), start_of(items), start_of(offsets)
    for at in range(offset[bag], offset[bag + 1]):
        total = plus(total, source, item[at] * rows.shape[1] + column)
    return total


@inlined
def _spread(
    vector: Vector, rows: Array, column: int, items: Array, offsets: Array, bag: int
) -> None:
    target, item, offset = start_of(rows), start_of(items), start_of(offsets)
    for at in range(offset[bag], offset[bag + 1]):
        place = item[at] * rows.shape[1] + column
        store(plus(vector, target, place), target, place)


@kernel
def sum_bags(
    lanes: Lanes, items: Array, offsets: Array, rows: Array, sums: Array, mode: Mode
) -> None:
    zero, width, totals = zeros(lanes), rows.shape[1], start_of(sums)
    for column in range(0, width, len(lanes)):
        for bag in range(len(sums)):
            at, count = bag * width + column, max(offsets[bag + 1] - offsets[bag], 1)
            factor = np.float32(1) / np.float32(count if mode.mean else 1)
            if mode.back:
                _spread(plus_scaled(zero, totals, at, factor), rows, column, items, offsets, bag)
            else:
                store(_sum(zero, rows, column, items, offsets, bag), totals, at)
                store(plus_scaled(zero, totals, at, factor), totals, at)


@kernel
def pool_tiles(lanes: Lanes, tiles: TileBags, pairs: PairBags, into: Vectors) -> None:
    """Fills the vectors of tiles, kinds and contexts from those of the features.

    It goes board by board, so that a tile's vector is still in the cache when it is read again.
    """
    zero, width, vectors = zeros(lanes), into.features.shape[1], start_of(into.tiles)
    for board in range(len(tiles.board_offsets) - 1):
        first, end = pairs.board_offsets[board], pairs.board_offsets[board + 1]
        for column in range(0, width, len(lanes)):
            for kind in range(tiles.board_offsets[board], tiles.board_offsets[board + 1]):
                total = zero
                for tile in range(tiles.group_offsets[kind], tiles.group_offsets[kind + 1]):
                    own = _sum(zero, into.features, column, tiles.items, tiles.offsets, tile)
                    store(where_positive(own, own), vectors, tile * width + column)
                    total = plus(total, vectors, tile * width + column)
                store(total, start_of(into.kinds), kind * width + column)
            for bag in range(first * CONTEXT_BAGS, end * CONTEXT_BAGS):
                total = _sum(
                    zero, into.tiles, column, pairs.context_items, pairs.context_offsets, bag
                )
                store(total, start_of(into.contexts), bag * width + column)


@kernel
def unpool_tiles(
    lanes: Lanes, tiles: TileBags, pairs: PairBags, values: Array, of: Vectors
) -> None:
    """The backward pass of `pool_tiles`.

    It adds to the features' gradients in `of`, given those of kinds and contexts. `values` are the
    tiles' vectors.
    """
    zero, width, gradients = zeros(lanes), of.features.shape[1], start_of(of.tiles)
    for board in range(len(tiles.board_offsets) - 1):
        kinds = tiles.board_offsets[board], tiles.board_offsets[board + 1]
        first, end = pairs.board_offsets[board], pairs.board_offsets[board + 1]
        for column in range(0, width, len(lanes)):
            for kind in range(kinds[0], kinds[1]):
                shared = plus(zero, start_of(of.kinds), kind * width + column)
                for tile in range(tiles.group_offsets[kind], tiles.group_offsets[kind + 1]):
                    store(shared, gradients, tile * width + column)
            for bag in range(first * CONTEXT_BAGS, end * CONTEXT_BAGS):
                shared = plus(zero, start_of(of.contexts), bag * width + column)
                _spread(shared, of.tiles, column, pairs.context_items, pairs.context_offsets, bag)
            for tile in range(tiles.group_offsets[kinds[0]], tiles.group_offsets[kinds[1]]):
                at = tile * width + column
                own = where_positive(plus(zero, gradients, at), plus(zero, start_of(values), at))
                _spread(own, of.features, column, tiles.items, tiles.offsets, tile)
