"""The value network that guides `search` on the hard ids."""

import functools
import threading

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


class PairingNetwork(ValueNetwork):
    """Sums learned vectors over each two tiles of a kind, then over kinds, then over the board."""

    def __init__(self, rules: Rules, width: int = 32) -> None:
        super().__init__()
        self.rules = rules
        self.features = nn.Parameter(torch.randn(PAIRING_FEATURES, width) * 0.05)
        self.kind = nn.Linear(width, width)
        self.board = nn.Linear(2 * width, 2 * width)
        self.value = scalar_head(2 * width, 2 * width)

    def _describe(self, observations: Array) -> tuple[Bags, Bags, Bags, Bags]:
        """The features of each pairing, each kind's pairings, each board's kinds and features."""
        positions = checked_positions(observations)
        count, tiles = len(positions), int(np.count_nonzero(positions))
        pairing_items = np.empty((tiles * PAIRINGS_PER_TILE, PAIRING_ITEMS), np.int32)
        board_items = np.empty((count, BOARD_ITEMS), np.int32)
        kind_offsets, board_offsets = room_for(tiles, count)
        kinds = describe_pairings(
            workspace(positions.shape[1:], self.rules),
            *_workspaces(threading.get_ident()),
            positions,
            pairing_items,
            kind_offsets,
            board_offsets,
            board_items,
        )
        pairings, bags = (
            kind_offsets[kinds],
            functools.partial(Bags.of, device=self.features.device),
        )
        numbers = np.arange(max(pairings, kinds, count) + 1, dtype=np.int32)
        return (
            bags(pairing_items.ravel(), numbers[: pairings + 1] * PAIRING_ITEMS),
            bags(numbers, kind_offsets[: kinds + 1]),
            bags(numbers, board_offsets),
            bags(board_items.ravel(), numbers[: count + 1] * BOARD_ITEMS),
        )

    def forward(self, observations: Array) -> Tensor:
        pairings, kinds, boards, counts = self._describe(observations)
        by_kind = self.kind(kinds.sum(pairings.sum(self.features).relu_())).relu_()
        whole = torch.cat([boards.sum(by_kind) / 4, counts.sum(self.features)], dim=1)
        odds: Tensor = self.value(self.board(whole).relu_())
        return odds


@functools.lru_cache(maxsize=8)
def _workspaces(_thread: int) -> tuple[Array, Array]:
    return np.zeros(1, WORKSPACE), np.zeros(1, PLACES)
