"""A network on the bare board, made of tensor operations alone.

It is told which cells are filled or walled, and which share a kind. Nothing in it knows the link
rule or gravity, and it plays no move.
"""

from typing import cast

import numpy as np
import torch
from torch import Tensor, nn

from llk_agents._networks.base import IMPOSSIBLE, PolicyNetwork, scalar_head
from llk_env import Rules
from llk_env.toolkit import Array

_REACH = 7  # rows and columns between two cells, as far as they are told apart
_SPAN = 2 * _REACH + 1
_BLOCKS = 2


def _at(values: Tensor, cells: Tensor) -> Tensor:
    """For each board, the rows of `values` that belong to some of its cells."""
    return values.gather(1, cells[..., None].expand(-1, -1, values.shape[2]))


class _Block(nn.Module):
    """Lets each tile hear from its neighbours, its kind and the tiles above it."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.near = nn.Conv2d(width, width, 3, padding=1)
        self.kin = nn.Linear(width, width, bias=False)
        self.column = nn.Linear(width, width, bias=False)

    def forward(self, cells: Tensor, alike: Tensor, filled: Tensor, rows: int, cols: int) -> Tensor:
        planes = cells.reshape(-1, rows, cols, cells.shape[2]).permute(0, 3, 1, 2)
        near = self.near(planes).permute(0, 2, 3, 1).reshape(cells.shape)
        rows_above = torch.ones(rows, rows, device=cells.device).tril(-1) / 4
        above = (rows_above @ cells.reshape(-1, rows, cols * cells.shape[2])).reshape(cells.shape)
        heard = near + self.kin(alike @ cells) + self.column(above)
        return torch.addcmul(cells, heard.relu_(), filled)


class RawNetwork(PolicyNetwork):
    def __init__(self, rules: Rules | None = None, width: int = 32) -> None:
        super().__init__()
        self.cell = nn.Linear(4, width)
        self.offset = nn.Parameter(torch.randn(2, _SPAN * _SPAN, width) * 0.1)
        self.blocks = nn.ModuleList(_Block(width) for _ in range(_BLOCKS))
        self.board = nn.Linear(width, width)
        self.score = scalar_head(5 * width, 2 * width)
        self.value = scalar_head(width, 2 * width)

    def forward(self, boards: Tensor, legal: Tensor) -> tuple[Tensor, Tensor]:
        """Logits for the actions of `legal`, padded with -1, and a value for each board."""
        _, rows, cols = boards.shape
        kinds, numbers = boards.flatten(1), torch.arange(rows * cols, device=boards.device)
        tiles = kinds > 0
        alike = (
            (kinds[:, :, None] == kinds[:, None]) & tiles[:, None] & (numbers[:, None] != numbers)
        ).float()
        partners = alike.sum(2, keepdim=True)
        alike = alike / partners.clamp(min=1)
        last = (partners == 1).float()
        down, right = (
            (line - line[:, None]).clamp(-_REACH, _REACH) + _REACH
            for line in (numbers // cols, numbers % cols)
        )
        offsets = self.offset[:, down * _SPAN + right]
        of_many, of_two = (torch.einsum("bij,ijc->bic", alike, each) for each in offsets)
        where = torch.lerp(of_many, of_two, last)
        filled = (kinds != 0)[..., None].float()
        marks = torch.cat(
            [tiles[..., None].float(), filled, last, partners.clamp(max=8) / 4], dim=2
        )
        cells = (self.cell(marks) + where).relu_() * filled
        for block in self.blocks:
            cells = block(cells, alike, filled, rows, cols)
        whole = self.board(cells.sum(1) / 16).relu_()

        ends = torch.triu_indices(rows * cols, rows * cols, 1, device=boards.device)
        first, second = ends[:, legal.clamp(min=0)]
        a, b = _at(cells, first), _at(cells, second)
        rest = _at(alike, first) * (numbers != second[..., None]) @ cells
        pairs = torch.cat([a, b, a * b, rest, whole[:, None].expand_as(a)], dim=2)
        logits = self.score(pairs).reshape(legal.shape).masked_fill(legal < 0, IMPOSSIBLE)
        return logits, self.value(whole)

    def logits_and_values(self, observations: Array, legal: Array | None) -> tuple[Tensor, Tensor]:
        actions = np.zeros((len(observations), 1)) if legal is None else legal
        device = self.offset.device
        return cast(
            tuple[Tensor, Tensor],
            self(
                torch.tensor(observations, device=device),
                torch.tensor(actions, dtype=torch.long, device=device),
            ),
        )
