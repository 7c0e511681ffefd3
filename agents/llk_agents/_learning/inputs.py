"""Boards and masks as the ragged tensors that the networks sum over."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from llk_agents._kernels import features, study
from llk_agents._lookahead import Lookahead, checked_positions
from llk_env import Rules
from llk_env._checks import Array


class Bags(NamedTuple):
    """Lists of row numbers: list `i` is `items[offsets[i]:offsets[i + 1]]`."""

    items: Tensor
    offsets: Tensor

    def sum(self, rows: Tensor) -> Tensor:
        total: Tensor = (_BagSum.apply if rows.is_cpu else _sum_bags)(rows, *self)
        return total


def _sum_bags(rows: Tensor, items: Tensor, offsets: Tensor) -> Tensor:
    return torch.nn.functional.embedding_bag(
        items, rows, offsets, mode="sum", include_last_offset=True
    )


class _BagSum(torch.autograd.Function):
    """On a CPU, torch sorts all items for the backward pass, which costs more than the rest."""

    @staticmethod
    def forward(context: Any, rows: Tensor, items: Tensor, offsets: Tensor) -> Tensor:
        context.bags, context.shape = (items.numpy(), offsets.numpy()), rows.shape
        return _sum_bags(rows.detach(), items, offsets)

    @staticmethod
    def backward(context: Any, gradients: Tensor) -> tuple[Tensor, None, None]:  # type: ignore[override]
        rows = gradients.new_zeros(context.shape)
        items, offsets = context.bags
        features.spread_gradients(gradients.contiguous().numpy(), items, offsets, rows.numpy())
        return rows, None, None


class Inputs(NamedTuple):
    tiles: Bags  # of features
    kinds: Bags  # of tiles
    boards: Bags  # of kinds
    pairs_left: Tensor
    contexts: Bags  # of tiles, CONTEXT_BAGS for each legal pair
    rests: Bags  # of features, one for each legal pair


class Describer:
    """Describes boards of any size under one set of rules."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self._lookaheads: dict[tuple[int, ...], Lookahead] = {}
        self._workspace = np.zeros(1, study.WORKSPACE)

    def __reduce__(self) -> tuple[Any, ...]:
        return Describer, (self.rules,)

    def lookahead(self, shape: tuple[int, ...]) -> Lookahead:
        if shape not in self._lookaheads:
            self._lookaheads[shape] = Lookahead(shape, self.rules)
        return self._lookaheads[shape]

    def __call__(self, observations: Array, legal: Array | None, device: torch.device) -> Inputs:
        positions = checked_positions(observations)
        count, rows, cols = positions.shape
        actions = np.empty((count, 0)) if legal is None else legal
        if len(actions) != count or actions.max(initial=0) >= rows * cols * (rows * cols - 1) // 2:
            raise ValueError("the action mask does not fit the observation's size")
        tiles_by_board = (positions > 0).sum(axis=(1, 2))
        most_tiles, most_moves = int(tiles_by_board.sum()), int((actions >= 0).sum())
        per_tile = features.OWN_ITEMS + 2 * study.PARTNERS * features.RELATION_ITEMS
        per_move = 12 + study.PARTNERS + 2 * (rows + cols)
        tiles = features.TileBags(*_room(most_tiles * per_tile, most_tiles, most_tiles, count))
        pairs = features.PairBags(
            *_room(
                most_moves * per_move,
                most_moves * features.CONTEXT_BAGS,
                most_moves * features.RELATION_ITEMS,
                most_moves,
            )
        )
        tile_count, kind_count, pair_count = features.describe_boards(
            self.lookahead((rows, cols)).boards,
            self._workspace,
            positions.reshape(count, -1),
            actions.astype(np.int64, order="C"),
            tiles,
            pairs,
        )
        if pair_count < 0:
            raise ValueError("the action mask allows a pair that is not two equal tiles")

        def bags(items: Array, offsets: Array) -> Bags:
            parts = items[: offsets[-1]], offsets
            return Bags(*(torch.from_numpy(part).to(device) for part in parts))

        return Inputs(
            bags(tiles.items, tiles.offsets),
            bags(np.arange(tile_count, dtype=np.int32), tiles.group_offsets[: kind_count + 1]),
            bags(np.arange(kind_count, dtype=np.int32), tiles.board_offsets),
            torch.from_numpy(tiles_by_board // 2).to(device),
            bags(pairs.context_items, pairs.context_offsets),
            bags(pairs.rest_items, pairs.rest_offsets),
        )


def _room(*lengths: int) -> list[Array]:
    return [np.empty(length + 1, np.int32) for length in lengths]


def padded(owners: Array, values: Array, count: int) -> Array:
    """Values, listed owner by owner, as a row for each of `count` owners, padded with -1."""
    lengths = np.bincount(owners, minlength=count)
    table = np.full((count, max(lengths.max(), 1)), -1, np.int32)
    table[np.arange(table.shape[1]) < lengths[:, None]] = values
    return table


def compact(masks: Array) -> Array:
    """Dense masks, shape (boards, actions), as legal actions padded with -1."""
    owners, actions = np.divmod(np.flatnonzero(masks.astype(bool, copy=False)), masks.shape[1])
    return padded(owners, actions, len(masks))
