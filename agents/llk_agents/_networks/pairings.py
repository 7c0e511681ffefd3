"""The value network that guides `search` on the hard ids."""

import functools
import threading
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from llk_agents._kernels.analysis import WORKSPACE
from llk_agents._kernels.pairings import (
    BOARD_ITEMS,
    PAIRING_FEATURES,
    PAIRING_ITEMS,
    PAIRINGS_PER_TILE,
    describe_pairings,
)
from llk_agents._kernels.places import PLACES
from llk_agents._networks.base import ValueNetwork, scalar_head
from llk_agents._networks.inputs import Bags, checked_positions, room_for
from llk_env import Rules
from llk_env.toolkit import Array
from llk_env.toolkit.kernels import workspace


class _Description(NamedTuple):
    pairings: Bags  # of features
    matchings: Bags  # of two pairings
    kinds: Bags  # of matchings
    boards: Bags  # of kinds
    counts: Bags  # of features, one for each board


class PairingNetwork(ValueNetwork):
    """Sums learned vectors: over two tiles of a kind, the ways to clear a kind, and the board."""

    def __init__(self, rules: Rules, width: int = 32) -> None:
        super().__init__()
        self.rules = rules
        self.features = nn.Parameter(torch.randn(PAIRING_FEATURES, width) * 0.05)
        self.matching = nn.Linear(width, width)
        self.kind = nn.Linear(width, width)
        self.board = nn.Linear(2 * width, 2 * width)
        self.value = scalar_head(2 * width, 2 * width)

    def _describe(self, observations: Array) -> _Description:
        positions = checked_positions(observations)
        count, tiles = len(positions), int(np.count_nonzero(positions))
        pairing_items = np.empty((tiles * PAIRINGS_PER_TILE, PAIRING_ITEMS), np.int32)
        matchings = np.empty((len(pairing_items), 2), np.int32)
        board_items = np.empty((count, BOARD_ITEMS), np.int32)
        kind_offsets, board_offsets = room_for(tiles, count)
        pairings, kinds = describe_pairings(
            workspace(positions.shape[1:], self.rules),
            *_workspaces(threading.get_ident()),
            positions,
            pairing_items,
            matchings,
            kind_offsets,
            board_offsets,
            board_items,
        )
        bags = functools.partial(Bags.of, device=self.features.device)
        numbers = np.arange(max(pairings, kinds, count) + 1, dtype=np.int32)

        def bag_for_each_row(items: Array) -> Bags:
            return bags(items.ravel(), numbers[: len(items) + 1] * items.shape[1])

        return _Description(
            bag_for_each_row(pairing_items[:pairings]),
            bag_for_each_row(matchings[: kind_offsets[kinds]]),
            bags(numbers, kind_offsets[: kinds + 1]),
            bags(numbers, board_offsets),
            bag_for_each_row(board_items),
        )

    def forward(self, observations: Array) -> Tensor:
        pairings, matchings, kinds, boards, counts = self._describe(observations)
        by_matching = self.matching(matchings.sum(pairings.sum(self.features).relu_())).relu_()
        by_kind = self.kind(kinds.sum(by_matching)).relu_()
        whole = torch.cat([boards.sum(by_kind) / 4, counts.sum(self.features)], dim=1)
        odds: Tensor = self.value(self.board(whole).relu_())
        return odds


@functools.lru_cache(maxsize=8)
def _workspaces(_thread: int) -> tuple[Array, Array]:
    return np.zeros(1, WORKSPACE), np.zeros(1, PLACES)
