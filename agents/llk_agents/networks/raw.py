"""A network on the bare board, with no designed features.

It is told which cells are filled or walled, and which share a kind. Nothing in it knows the link
rule or gravity, and it plays no move. For speed it keeps vectors only for the filled cells.
"""

import numpy as np
import torch
from torch import Tensor, nn

from llk_agents.networks.bags import is_compiled
from llk_agents.networks.base import LegalPairs, PolicyNetwork, scalar_head
from llk_agents.networks.features.cells import SPAN
from llk_agents.networks.filled import CompiledFilled, Filled
from llk_env import WALL, Rules
from llk_env.core.types import Array

_BLOCKS = 2


class _Block(nn.Module):
    """Lets each tile hear from its neighbours, its kind and the tiles above it."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.near = nn.Conv2d(width, width, 3, padding=1)
        self.kin = nn.Linear(width, width, bias=False)
        self.column = nn.Linear(width, width, bias=False)

    def forward(self, vectors: Tensor, filled: Filled) -> Tensor:
        heard = filled.near_and_above(vectors, self.near, self.column)
        return vectors + heard.addmm_(filled.mean_of_partners(vectors), self.kin.weight.T).relu_()


class RawNetwork(PolicyNetwork):
    def __init__(self, rules: Rules, width: int = 32, hidden: bool = False) -> None:
        super().__init__(rules, hidden)
        self.cell = nn.Linear(4, width)
        self.offset = nn.Parameter(torch.randn(2, SPAN * SPAN, width) * 0.1)
        self.blocks = nn.ModuleList(_Block(width) for _ in range(_BLOCKS))
        self.board = nn.Linear(width, width)
        self.score = scalar_head(5 * width, 2 * width)
        self.value = scalar_head(width, 2 * width)
        if hidden:
            self.unseen = nn.Linear(4, width, bias=False)
            # With hidden tiles the rewards are so noisy that the blocks are slow to learn a tile's
            # depth.
            self.depth = nn.Parameter(torch.zeros(1))

    def forward(self, boards: Tensor, legal: Tensor) -> tuple[Tensor, Tensor]:
        """Logits for the actions of `legal`, padded with -1, and a value for each board."""
        return self._of_cells(Filled(boards), legal)

    def _of_cells(self, filled: Filled, legal: Tensor) -> tuple[Tensor, Tensor]:
        kind, partners = filled.kind, filled.partners
        marks = self._columns(kind > 0, kind != 0, partners == 1, partners.clamp(max=8) / 4)
        vectors = self.cell(marks) + filled.mean_of_ways(self.offset.flatten(0, 1))
        if self.hidden:
            unseen = filled.face_down_partners()
            is_last = (partners == 1) & (unseen == 0)
            vectors += self.unseen(self._columns(kind < WALL, is_last, unseen == 1, unseen / 2))
        vectors = vectors.relu_()
        for block in self.blocks:
            vectors = block(vectors, filled)
        whole = self.board(filled.sum_by_board(vectors) / 16).relu_()
        return self._logits(vectors, filled, whole, legal), self.value(whole)

    def _columns(self, *marks: Tensor) -> Tensor:
        """Stacks marks in the weights' type. ONNX cannot stack tensors of several types."""
        return torch.stack([each.to(self.offset.dtype) for each in marks], dim=1)

    def _logits(self, vectors: Tensor, filled: Filled, whole: Tensor, legal: Tensor) -> Tensor:
        pairs = LegalPairs(legal, filled.size)
        first, second = filled.row_of[pairs.first], filled.row_of[pairs.second]
        a, b = vectors.index_select(0, first), vectors.index_select(0, second)
        rest = filled.mean_of_partners(vectors).index_select(0, first) - b * filled.share[first]
        board = whole.index_select(0, pairs.board)
        scores = self.score(torch.cat([a, b, a * b, rest, board], dim=1))
        if self.hidden:
            depths = filled.depths()
            scores = scores + self.depth * (depths[first] + depths[second])
        return pairs.logits(scores)

    def logits_and_values(self, observations: Array, legal: Array | None) -> tuple[Tensor, Tensor]:
        if not is_compiled(self.offset):
            return super().logits_and_values(observations, legal)
        filled = CompiledFilled(np.asarray(observations, np.int8))
        return self._of_cells(filled, self._offered(observations, legal))
