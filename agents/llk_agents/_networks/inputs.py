"""Boards and masks as the ragged tensors that the networks sum over."""

import functools
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from llk_agents._kernels import analysis, features
from llk_env import Rules
from llk_env.toolkit import Array, Board, checks, count_actions
from llk_env.toolkit.kernels import workspace


def checked_positions(observations: ArrayLike) -> Board:
    """One board or a stack, as the stack that kernels may safely read."""
    return checks.byte_stack("observation", checks.grids("observation", observations, (2, 3)))


class Bags(NamedTuple):
    """Lists of row numbers: list `i` is `items[offsets[i]:offsets[i + 1]]`."""

    items: Tensor
    offsets: Tensor

    @classmethod
    def of(cls, items: Array, offsets: Array, device: torch.device) -> "Bags":
        return cls(*(torch.from_numpy(part).to(device) for part in (items[: offsets[-1]], offsets)))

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
        self._workspace = np.zeros(1, analysis.WORKSPACE)

    def __reduce__(self) -> tuple[Any, ...]:
        return Describer, (self.rules,)

    def __call__(self, observations: Array, legal: Array | None, device: torch.device) -> Inputs:
        positions = checked_positions(observations)
        count, rows, cols = positions.shape
        actions = np.empty((count, 0)) if legal is None else legal
        if len(actions) != count or actions.max(initial=0) >= count_actions(positions.shape):
            raise ValueError("the action mask does not fit the observation's size")
        tiles_by_board = (positions > 0).sum(axis=(1, 2))
        most_tiles, most_moves = int(tiles_by_board.sum()), int((actions >= 0).sum())
        per_tile = features.OWN_ITEMS + 2 * analysis.PARTNERS * features.RELATION_ITEMS
        per_move = 12 + analysis.PARTNERS + 2 * (rows + cols)
        tiles = features.TileBags(*room_for(most_tiles * per_tile, most_tiles, most_tiles, count))
        pairs = features.PairBags(
            *room_for(
                most_moves * per_move,
                most_moves * features.CONTEXT_BAGS,
                most_moves * features.RELATION_ITEMS,
                most_moves,
            )
        )
        tile_count, kind_count, pair_count = features.describe_boards(
            workspace((rows, cols), self.rules),
            self._workspace,
            positions.reshape(count, -1),
            actions.astype(np.int64, order="C"),
            tiles,
            pairs,
        )
        if pair_count < 0:
            raise ValueError("the action mask allows a pair that is not two equal tiles")

        bags = functools.partial(Bags.of, device=device)

        return Inputs(
            bags(tiles.items, tiles.offsets),
            bags(np.arange(tile_count, dtype=np.int32), tiles.group_offsets[: kind_count + 1]),
            bags(np.arange(kind_count, dtype=np.int32), tiles.board_offsets),
            torch.from_numpy(tiles_by_board // 2).to(device),
            bags(pairs.context_items, pairs.context_offsets),
            bags(pairs.rest_items, pairs.rest_offsets),
        )


def room_for(*lengths: int) -> list[Array]:
    return [np.empty(length + 1, np.int32) for length in lengths]
