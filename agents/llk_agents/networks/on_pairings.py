"""The value network that guides `search` on the hard ids."""

import torch
from torch import Tensor, nn

from llk_agents.networks.bags import describe_pairings
from llk_agents.networks.base import ValueNetwork, scalar_head
from llk_agents.networks.features.pairings import TABLE
from llk_env import Rules
from llk_env.core.types import Array


class PairingsNetwork(ValueNetwork):
    """Sums learned vectors: over two tiles of a kind, the ways to clear a kind, and the board."""

    def __init__(self, rules: Rules, width: int = 32) -> None:
        super().__init__(rules)
        self.features = nn.Parameter(torch.randn(TABLE.size, width) * 0.05)
        self.matching = nn.Linear(width, width)
        self.kind = nn.Linear(width, width)
        self.board = nn.Linear(2 * width, 2 * width)
        self.value = scalar_head(2 * width, 2 * width)

    def forward(self, observations: Array) -> Tensor:
        inputs = describe_pairings(observations, self.rules, self.device)
        pairings, matchings, kinds, boards, counts = inputs
        by_matching = self.matching(matchings.sum(pairings.sum(self.features).relu_())).relu_()
        by_kind = self.kind(kinds.sum(by_matching)).relu_()
        whole = torch.cat([boards.sum(by_kind) / 4, counts.sum(self.features)], dim=1)
        return self.value(self.board(whole).relu_())
