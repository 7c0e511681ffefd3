"""Boards and masks as the ragged tensors that the networks sum over."""

import functools
import math
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor
from torch.nn.functional import embedding_bag

from llk_agents.networks.features import analysis, pairings, sums, tiles
from llk_agents.networks.features.floats import lanes_for
from llk_env import WALL, Rules
from llk_env.core import checks
from llk_env.core.types import Array, Board
from llk_env.kernels.storage import workspace


def is_compiled(weights: Tensor) -> bool:
    """Whether our compiled sums can be used for these weights.

    They give the same results as torch's.
    """
    return weights.is_cpu and weights.dtype == torch.float32


def check_is_first_derivative() -> None:
    """Raises if a second derivative is wanted.

    Our compiled backward passes record no graph, so it would be wrong.
    """
    if torch.is_grad_enabled():
        raise RuntimeError(
            "our own networks have no second derivatives on a CPU, which TRPO needs. Use PPO, or "
            "give PairPolicy a features_extractor_class, with which it is plain torch"
        )


class Bags(NamedTuple):
    """Lists of row numbers: list `i` is `items[offsets[i]:offsets[i + 1]]`."""

    items: Tensor
    offsets: Tensor

    @classmethod
    def of(cls, items: Array, offsets: Array, device: torch.device) -> "Bags":
        return cls(*(torch.from_numpy(part).to(device) for part in (items[: offsets[-1]], offsets)))

    def sum(self, rows: Tensor, mean: bool = False) -> Tensor:
        if is_compiled(rows):
            return _BagSum.apply(rows, self, mean)  # type: ignore[no-any-return]
        mode = "mean" if mean else "sum"
        items, offsets = self
        return embedding_bag(items.int(), rows, offsets, mode=mode, include_last_offset=True)


class _BagSum(torch.autograd.Function):
    """Sums of bags, with a backward pass of our own.

    On a CPU, torch's own backward pass sorts all the items, which costs more than everything else.
    """

    @staticmethod
    def forward(context: Any, rows: Tensor, bags: Bags, mean: bool) -> Tensor:
        context.bags = own = lanes_for(rows.shape[1]), bags.items.numpy(), bags.offsets.numpy()
        context.shape, context.mean = rows.shape, mean
        totals = rows.new_empty(len(bags.offsets) - 1, rows.shape[1])
        sums.sum_bags(*own, rows.detach().numpy(), totals.numpy(), sums.Mode(mean, False))
        return totals

    @staticmethod
    def backward(context: Any, gradients: Tensor) -> tuple[Tensor, None, None]:  # type: ignore[override]
        check_is_first_derivative()
        rows = gradients.new_zeros(context.shape)
        lanes, items, offsets = context.bags
        mode = sums.Mode(context.mean, back=True)
        sums.sum_bags(lanes, items, offsets, rows.numpy(), gradients.numpy(), mode)
        return rows, None, None


class Tiles(NamedTuple):
    tiles: Bags  # a bag of features for each tile
    kinds: Bags  # a bag of tiles for each kind
    boards: Bags  # a bag of kinds for each board
    pairs_left: Tensor  # (boards,)
    contexts: Bags  # CONTEXT_BAGS bags of tiles for each legal pair
    rests: Bags  # a bag of features for each legal pair
    face_down: Tensor | None  # (boards,), for a network for hidden tiles
    written: tuple[tiles.TileBags, tiles.PairBags]  # the same bags, as the kernels take them

    def pooled(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """The sums of the tiles' vectors, for each kind and for each context of a pair."""
        if is_compiled(features):
            return _Pooled.apply(features, self)  # type: ignore[no-any-return]
        vectors = self.tiles.sum(features).relu_()
        return self.kinds.sum(vectors), self.contexts.sum(vectors)


class _Pooled(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, features: Tensor, inputs: Tiles) -> tuple[Tensor, Tensor]:
        made = [
            features.new_empty(len(bags.offsets) - 1, features.shape[1])
            for bags in (inputs.tiles, inputs.kinds, inputs.contexts)
        ]
        sums.pool_tiles(lanes_for(features.shape[1]), *inputs.written, _as_vectors(features, *made))
        context.written, context.tiles, context.shape = inputs.written, made[0], features.shape
        return made[1], made[2]

    @staticmethod
    def backward(context: Any, kinds: Tensor, contexts: Tensor) -> tuple[Tensor, None]:  # type: ignore[override]
        check_is_first_derivative()
        features = kinds.new_zeros(context.shape)
        gradients = _as_vectors(features, torch.empty_like(context.tiles), kinds, contexts)
        lanes = lanes_for(kinds.shape[1])
        of_tiles, of_pairs = context.written
        sums.unpool_tiles(lanes, of_tiles, of_pairs, context.tiles.numpy(), gradients)
        return features, None


def _as_vectors(*tensors: Tensor) -> sums.Vectors:
    return sums.Vectors(*(each.detach().contiguous().numpy() for each in tensors))


class Pairings(NamedTuple):
    pairings: Bags  # a bag of features for each two tiles of a kind
    matchings: Bags  # a bag of two pairings for each way to clear a kind
    kinds: Bags  # a bag of matchings for each kind
    boards: Bags  # a bag of kinds for each board
    counts: Bags  # a bag of features for each board


def _prepared(
    observations: ArrayLike, rules: Rules, hidden: bool = False
) -> tuple[Any, Array, Board]:
    """Returns what each kernel takes first: this thread's workspaces, and a checked stack."""
    grids = checks.grids("observation", observations, (2, 3), lowest=-128 if hidden else WALL)
    boards = checks.byte_stack("observation", grids)
    return workspace(boards.shape[1:], rules), analysis.own_workspace(), boards


def _room_for(*lengths: int) -> list[Array]:
    return [np.empty(length + 1, np.int32) for length in lengths]


def describe_tiles(
    observations: ArrayLike,
    legal: Array | None,
    rules: Rules,
    device: torch.device,
    hidden: bool = False,
) -> Tiles:
    """The inputs of the networks `pairs` and `tiles`.

    `legal` has a row of actions for each board, padded with -1.
    """
    storage, work, boards = _prepared(observations, rules, hidden)
    count, rows, cols = boards.shape
    actions = checks.integers("the legal actions", np.empty((count, 0)) if legal is None else legal)
    if len(actions) != count or actions.max(initial=0) >= math.comb(rows * cols, 2):
        raise ValueError("the action mask does not fit the observation's size")
    face_up = (boards > 0).sum(axis=(1, 2))
    face_down = (boards < WALL).sum(axis=(1, 2))
    total = int(face_up.sum())
    moves = int((actions >= 0).sum())
    per_tile = tiles.OWN_ITEMS + tiles.HIDDEN_OWN_ITEMS
    per_tile += 2 * analysis.PARTNERS * (tiles.RELATION_ITEMS + 1)
    per_move = 12 + analysis.PARTNERS + 2 * (rows + cols), tiles.CONTEXT_BAGS, tiles.RELATION_ITEMS
    items = np.empty(total * per_tile + 1, np.int16)
    of_tiles = tiles.TileBags(items, *_room_for(total, total, count))
    of_pairs = tiles.PairBags(*_room_for(*(moves * each for each in per_move), moves, count))
    if not tiles.write_tiles(storage, work, boards, actions, hidden, of_tiles, of_pairs):
        raise ValueError("the action mask allows a pair that is not two equal tiles")
    kinds = of_tiles.board_offsets[-1]
    bags = functools.partial(Bags.of, device=device)
    numbers = np.arange(total, dtype=np.int32)
    return Tiles(
        bags(of_tiles.items, of_tiles.offsets),
        bags(numbers, of_tiles.group_offsets[: kinds + 1]),
        bags(numbers, of_tiles.board_offsets),
        torch.from_numpy((face_up + face_down) // 2).to(device),
        bags(of_pairs.context_items, of_pairs.context_offsets),
        bags(of_pairs.rest_items, of_pairs.rest_offsets),
        torch.from_numpy(face_down).to(device) if hidden else None,
        (of_tiles, of_pairs),
    )


def describe_pairings(observations: ArrayLike, rules: Rules, device: torch.device) -> Pairings:
    storage, work, boards = _prepared(observations, rules)
    count = len(boards)
    total = int(np.count_nonzero(boards))
    items = np.empty((total * pairings.PAIRINGS_PER_TILE, pairings.PAIRING_ITEMS), np.int32)
    matchings = np.empty((len(items), 2), np.int32)
    board_items = np.empty((count, pairings.BOARD_ITEMS), np.int32)
    kind_offsets, board_offsets = _room_for(total, count)
    written, kinds = pairings.write_pairings(
        storage, work, boards, items, matchings, kind_offsets, board_offsets, board_items
    )
    bags = functools.partial(Bags.of, device=device)
    numbers = np.arange(max(written, kinds, count) + 1, dtype=np.int32)

    def bag_for_each_row(table: Array) -> Bags:
        return bags(table.ravel(), numbers[: len(table) + 1] * table.shape[1])

    return Pairings(
        bag_for_each_row(items[:written]),
        bag_for_each_row(matchings[: kind_offsets[kinds]]),
        bags(numbers, kind_offsets[: kinds + 1]),
        bags(numbers, board_offsets),
        bag_for_each_row(board_items),
    )
