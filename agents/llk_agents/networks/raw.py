"""A network on the bare board, made of tensor operations alone.

It is told which cells are filled or walled, and which share a kind. Nothing in it knows the link
rule or gravity, and it plays no move. For speed it keeps vectors only for the filled cells.
"""

import numpy as np
import torch
from torch import Tensor, nn

from llk_agents.networks.base import IMPOSSIBLE, PolicyNetwork, scalar_head
from llk_env import HIDDEN, WALL, Rules
from llk_env.core.types import Array

_REACH = 7  # rows and columns between two cells, as far as they are told apart
_SPAN = 2 * _REACH + 1
_BLOCKS, _KINDS = 2, 128


def _sums(vectors: Tensor, owners: Tensor, count: int) -> Tensor:
    return vectors.new_zeros(count, vectors.shape[1]).index_add_(0, owners, vectors)


class _Filled:
    """The filled cells of a stack of boards, board by board and kind by kind."""

    def __init__(self, boards: Tensor) -> None:
        self.shape, self.size = boards.shape, boards.shape[1] * boards.shape[2]
        kinds, cells = boards.flatten(1).sort(stable=True)
        ranks = torch.arange(self.size, device=boards.device)
        begins = (kinds != kinds.roll(1, 1)) | (
            kinds < 0
        )  # each wall or face-down tile stands alone
        firsts = (ranks * begins).cummax(1).values
        sizes = torch.zeros_like(firsts).scatter_add_(1, firsts, torch.ones_like(firsts))
        kept = kinds.flatten().nonzero()[:, 0]
        self.board, self.kind, self.cell, earlier, self.partners = (
            kept // self.size,
            *(
                each.take(kept)
                for each in (kinds, cells, ranks - firsts, sizes.gather(1, firsts) - 1)
            ),
        )
        rows = torch.arange(kept.shape[0], device=boards.device)
        self.first = rows - earlier  # the first row of the same kind
        self.place = self.board * self.size + self.cell  # among the cells of all boards
        self.row_of = rows.new_zeros(boards.numel()).index_copy_(0, self.place, rows)  # by place
        self.share = ((self.partners > 0) / self.partners.clamp(min=1))[:, None]

    def mean_of_partners(self, vectors: Tensor) -> Tensor:
        totals = _sums(vectors, self.first, vectors.shape[0]).index_select(0, self.first)
        return (totals - vectors) * self.share

    def face_down_partners(self) -> Tensor:
        """Where no counts were given, the fewest that leave no tile alone."""
        coded = self.board * _KINDS + (HIDDEN - self.kind).clamp(min=0)
        counts = coded.new_zeros(self.shape[0] * _KINDS).index_add_(
            0, coded, torch.ones_like(coded)
        )
        unseen = counts[self.board * _KINDS + self.kind.clamp(min=0)]
        return (unseen + (unseen + self.partners + 1) % 2) * (self.kind > 0)

    def depths(self) -> Tensor:
        """For each row, the filled cells from the top of its column down to it."""
        grid = self.share.new_zeros(self.row_of.shape).index_fill_(0, self.place, 1)
        return grid.reshape(self.shape).cumsum(1).take(self.place)

    def each_with_its_partners(self) -> tuple[Tensor, Tensor]:
        """Two lists of rows."""
        one = torch.repeat_interleave(self.partners)
        earlier = self.partners.cumsum(0) - self.partners
        other = torch.arange(one.shape[0], device=one.device) + (self.first - earlier)[one]
        return one, other + (other >= one)


class _Block(nn.Module):
    """Lets each tile hear from its neighbours, its kind and the tiles above it."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.near = nn.Conv2d(width, width, 3, padding=1)
        self.kin = nn.Linear(width, width, bias=False)
        self.column = nn.Linear(width, width, bias=False)

    def forward(self, vectors: Tensor, filled: _Filled) -> Tensor:
        (count, rows, cols), width = filled.shape, vectors.shape[1]
        grid = vectors.new_zeros(count * rows * cols, width).index_copy_(0, filled.place, vectors)
        near = self.near(grid.reshape(count, rows, cols, width).permute(0, 3, 1, 2))
        rows_above = torch.ones(rows, rows, device=grid.device).tril(-1) / 4
        above = rows_above.expand(count, -1, -1) @ grid.reshape(count, rows, cols * width)
        near, above = (
            each.reshape(-1, width).index_select(0, filled.place)
            for each in (near.permute(0, 2, 3, 1), above)
        )
        heard = near.addmm_(filled.mean_of_partners(vectors), self.kin.weight.T)
        return vectors + heard.addmm_(above, self.column.weight.T).relu_()


class RawNetwork(PolicyNetwork):
    def __init__(self, rules: Rules, width: int = 32, hidden: bool = False) -> None:
        super().__init__(rules, hidden)
        self.cell = nn.Linear(4, width)
        self.offset = nn.Parameter(torch.randn(2, _SPAN * _SPAN, width) * 0.1)
        self.blocks = nn.ModuleList(_Block(width) for _ in range(_BLOCKS))
        self.board = nn.Linear(width, width)
        self.score = scalar_head(5 * width, 2 * width)
        self.value = scalar_head(width, 2 * width)
        if hidden:
            self.unseen = nn.Linear(4, width, bias=False)
            # With this much luck in the rewards, the blocks alone are too slow to learn depth.
            self.depth = nn.Parameter(torch.zeros(1))

    def _where_partners_lie(self, filled: _Filled) -> Tensor:
        """For each tile, the mean of a learned vector for the way to each of its partners."""
        one, other = filled.each_with_its_partners()
        down, right = (
            (line[other] - line[one]).clamp(-_REACH, _REACH) + _REACH
            for line in (filled.cell // filled.shape[2], filled.cell % filled.shape[2])
        )
        ways = ((filled.partners == 1)[one] * _SPAN + down) * _SPAN + right
        vectors = self.offset.flatten(0, 1).index_select(0, ways)
        return _sums(vectors, one, filled.cell.shape[0]) * filled.share

    def forward(self, boards: Tensor, legal: Tensor) -> tuple[Tensor, Tensor]:
        """Logits for the actions of `legal`, padded with -1, and a value for each board."""
        filled = _Filled(boards)
        kind, partners = filled.kind, filled.partners
        marks = torch.stack([kind > 0, kind != 0, partners == 1, partners.clamp(max=8) / 4], dim=1)
        vectors = self.cell(marks) + self._where_partners_lie(filled)
        if self.hidden:
            unseen = filled.face_down_partners()
            is_last = (partners == 1) & (unseen == 0)
            vectors += self.unseen(torch.stack([kind < WALL, is_last, unseen == 1, unseen / 2], 1))
        vectors = vectors.relu_()
        for block in self.blocks:
            vectors = block(vectors, filled)
        whole = self.board(_sums(vectors, filled.board, len(boards)) / 16).relu_()
        return self._logits(vectors, filled, whole, legal), self.value(whole)

    def _logits(self, vectors: Tensor, filled: _Filled, whole: Tensor, legal: Tensor) -> Tensor:
        board, slot = (legal >= 0).nonzero().T
        ends = torch.triu_indices(filled.size, filled.size, 1, device=legal.device)
        first, second = filled.row_of[ends[:, legal[board, slot]] + board * filled.size]
        a, b = vectors.index_select(0, first), vectors.index_select(0, second)
        rest = filled.mean_of_partners(vectors).index_select(0, first) - b * filled.share[first]
        scores = self.score(torch.cat([a, b, a * b, rest, whole.index_select(0, board)], dim=1))
        if self.hidden:
            depths = filled.depths()
            scores = scores + self.depth * (depths[first] + depths[second])
        return scores.new_full(legal.shape, IMPOSSIBLE).index_put((board, slot), scores)

    def logits_and_values(self, observations: Array, legal: Array | None) -> tuple[Tensor, Tensor]:
        actions = np.full((len(observations), 1), -1) if legal is None else legal
        boards, offered = (torch.from_numpy(np.array(each)) for each in (observations, actions))
        return self.forward(boards.to(self.device), offered.to(self.device).long())
