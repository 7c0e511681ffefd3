"""The filled cells of boards, and the sums over them that the network `raw` is made of.

`Filled` is plain torch, which a GPU runs and `torch.export` can follow. `CompiledFilled` gives the
same sums faster on a CPU.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from llk_agents.networks.bags import Bags, check_is_first_derivative
from llk_agents.networks.base import sums_by
from llk_agents.networks.features import cells, edges
from llk_agents.networks.features.cells import ABOVE, NONE, REACH, SPAN
from llk_agents.networks.features.floats import lanes_for
from llk_env import EMPTY, HIDDEN
from llk_env.core.types import MAX_KINDS, Array

_KINDS = MAX_KINDS + 1
_ABOVE_SCALE = 1 / 4


def _share(partners: Tensor) -> Tensor:
    return ((partners > 0) / partners.clamp(min=1))[:, None]


class Filled:
    """The filled cells of a stack of boards, in reading order. ONNX has every operation here."""

    def __init__(self, boards: Tensor) -> None:
        self.shape, self.size = boards.shape, boards.shape[1] * boards.shape[2]
        self._kinds = boards.flatten(1).long()
        # Each cell's number among the cells of all the boards.
        self.place = self._kinds.flatten().nonzero()[:, 0]
        self.board, self.cell = self.place // self.size, self.place % self.size
        self.kind = self._kinds.flatten()[self.place]
        self.row_of = ((self._kinds != EMPTY).long().flatten().cumsum(0) - 1).clamp(
            min=0
        )  # by place
        self._group = self.board * _KINDS + self.kind.clamp(min=EMPTY)
        # A wall or a face-down tile has no partner.
        self.partners = (self._totals(torch.ones_like(self.kind)[:, None])[:, 0] - 1) * (
            self.kind > 0
        )
        self.share = _share(self.partners)

    def _totals(self, vectors: Tensor) -> Tensor:
        """For each tile, the sum over its kind on its board."""
        return sums_by(self._group, vectors, self.shape[0] * _KINDS).index_select(0, self._group)

    def mean_of_partners(self, vectors: Tensor) -> Tensor:
        return (self._totals(vectors) - vectors) * self.share

    def face_down_partners(self) -> Tensor:
        """For each tile, how many tiles of its kind lie face down.

        If no counts were given, it assumes the fewest that make the kind's total even.
        """
        coded = self.board * _KINDS + (HIDDEN - self.kind).clamp(min=0)
        counts = sums_by(coded, torch.ones_like(coded)[:, None], self.shape[0] * _KINDS)[:, 0]
        unseen = counts[self.board * _KINDS + self.kind.clamp(min=0)]
        return (unseen + (unseen + self.partners + 1) % 2) * (self.kind > 0)

    def depths(self) -> Tensor:
        """For each filled cell, how many filled cells its column has from the top down to it."""
        grid = self.share.new_zeros(self.row_of.shape).index_fill_(0, self.place, 1)
        return grid.reshape(self.shape).cumsum(1).flatten()[self.place]

    def sum_by_board(self, vectors: Tensor) -> Tensor:
        return sums_by(self.board, vectors, self.shape[0])

    def mean_of_ways(self, table: Tensor) -> Tensor:
        """For each tile, the mean of the table's rows for the offsets to its partners."""
        kinds = self._kinds[:, :, None]
        numbers = torch.arange(self.size, device=kinds.device)
        are_partners = (kinds == self._kinds[:, None]) & (kinds > 0) & (numbers[:, None] != numbers)
        board, own, other = are_partners.nonzero().T
        one, cols = self.row_of[board * self.size + own], self.shape[2]
        down = (other // cols - own // cols).clamp(-REACH, REACH) + REACH
        right = (other % cols - own % cols).clamp(-REACH, REACH) + REACH
        ways = ((self.partners == 1)[one] * SPAN + down) * SPAN + right
        return sums_by(one, table.index_select(0, ways), self.cell.shape[0]) * self.share

    def near_and_above(self, vectors: Tensor, near: nn.Conv2d, above: nn.Linear) -> Tensor:
        """A convolution over each cell's neighbours, plus a layer on the sum of those above it."""
        count, rows, cols = self.shape
        width = vectors.shape[1]
        grid = vectors.new_zeros(count * rows * cols, width).index_copy_(0, self.place, vectors)
        window = near(grid.reshape(count, rows, cols, width).permute(0, 3, 1, 2))
        higher = grid.new_ones(rows, rows).tril(-1) * _ABOVE_SCALE
        column = higher.expand(count, -1, -1) @ grid.reshape(count, rows, cols * width)
        window = window.permute(0, 2, 3, 1).reshape(-1, width).index_select(0, self.place)
        return window.addmm_(column.reshape(-1, width).index_select(0, self.place), above.weight.T)


class CompiledFilled(Filled):
    """The same sums as `Filled`, by compiled kernels."""

    def __init__(self, boards: Array) -> None:
        count, rows, cols = boards.shape
        total = int(np.count_nonzero(boards))
        self.shape = torch.Size(boards.shape)
        self.size = rows * cols
        listed = cells.Cells(*np.empty((5, total), np.int64))
        row_of = np.empty(boards.size, np.int64)
        cells.list_cells(boards, listed, row_of, np.empty((2, _KINDS), np.int64))
        self.board, self.kind, self.partners, self.place, _ = map(torch.from_numpy, listed)
        self.row_of = torch.from_numpy(row_of)
        self.share = _share(self.partners)

        ringed = np.full((count, rows + 2, cols + 2), NONE, np.int32)
        ringed[:, 1:-1, 1:-1] = row_of.reshape(boards.shape)
        numbers = listed.place - listed.board * self.size
        lines = np.indices((rows, cols)).reshape(2, -1).take(numbers, 1)
        related = int(listed.partners.sum())
        bags = cells.CellBags(*(np.empty(size, np.int32) for size in (related, related, total + 1)))
        cells.write_partners(listed, lines, bags)
        room = np.empty((total * (ABOVE + rows) + 1, 3), np.int32)
        self._edges = room[: cells.write_edges(listed, ringed, lines, room)]
        cpu = torch.device("cpu")
        starts = listed.board.searchsorted(np.arange(count + 1))
        self._partners = Bags.of(bags.partners, bags.partner_offsets, cpu)
        self._ways = Bags.of(bags.ways, bags.partner_offsets, cpu)
        self._boards = Bags.of(np.arange(total, dtype=np.int32), starts.astype(np.int32), cpu)

    def mean_of_partners(self, vectors: Tensor) -> Tensor:
        return self._partners.sum(vectors, mean=True)

    def sum_by_board(self, vectors: Tensor) -> Tensor:
        return self._boards.sum(vectors)

    def mean_of_ways(self, table: Tensor) -> Tensor:
        return self._ways.sum(table, mean=True)

    def near_and_above(self, vectors: Tensor, near: nn.Conv2d, above: nn.Linear) -> Tensor:
        window = near.weight.permute(2, 3, 1, 0).flatten(0, 1)
        matrices = torch.cat([window, above.weight.T[None] * _ABOVE_SCALE]).contiguous()
        heard: Tensor = _AlongEdges.apply(vectors, matrices, self._edges)
        return heard.add_(near.bias)  # type: ignore[arg-type]


class _AlongEdges(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, vectors: Tensor, matrices: Tensor, listed: Array) -> Tensor:
        context.inputs = inputs = listed, vectors.detach().numpy(), matrices.detach().numpy()
        sums = torch.zeros_like(vectors)
        edges.pass_along(lanes_for(vectors.shape[1]), *inputs, sums.numpy(), False)
        return sums

    @staticmethod
    def backward(context: Any, gradients: Tensor) -> tuple[Tensor, Tensor, None]:  # type: ignore[override]
        check_is_first_derivative()
        listed, vectors, matrices = context.inputs
        of_sums = gradients.numpy()
        of_vectors, of_matrices = np.zeros_like(vectors), np.zeros_like(matrices)
        lanes = lanes_for(vectors.shape[1])
        edges.pass_along(lanes, listed, of_sums, matrices.transpose(0, 2, 1), of_vectors, True)
        edges.matrix_gradients(lanes, listed, vectors, of_sums, of_matrices)
        return torch.from_numpy(of_vectors), torch.from_numpy(of_matrices), None
