"""The filled cells of boards, and the sums over them that the network `raw` is made of.

`Filled` is plain torch, which a GPU runs and `torch.export` can follow. `CompiledFilled` gives the
same sums faster on a CPU.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from llk_agents.networks.bags import Bags, check_is_first_derivative
from llk_agents.networks.features import cells, edges
from llk_agents.networks.features.cells import ABOVE, NONE, REACH, SPAN
from llk_agents.networks.features.floats import lanes_for
from llk_env import HIDDEN
from llk_env.core.types import MAX_KINDS, Array

_KINDS = MAX_KINDS + 1
_ABOVE_SCALE = 1 / 4


def _sums(vectors: Tensor, owners: Tensor, count: int) -> Tensor:
    return vectors.new_zeros(count, vectors.shape[1]).index_add_(0, owners, vectors)


def _share(partners: Tensor) -> Tensor:
    return ((partners > 0) / partners.clamp(min=1))[:, None]


class Filled:
    """The filled cells of a stack of boards, board by board and kind by kind."""

    def __init__(self, boards: Tensor) -> None:
        self.shape, self.size = boards.shape, boards.shape[1] * boards.shape[2]
        ranks = torch.arange(self.size, device=boards.device)
        # The cell's number breaks every tie, since ONNX has no stable sort.
        cells = (boards.flatten(1).long() * self.size + ranks).argsort()
        kinds = boards.flatten(1).long().gather(1, cells)
        # Each wall or face-down tile stands alone.
        begins = (kinds != kinds.roll(1, 1)) | (kinds < 0)
        firsts = (ranks * begins).cummax(1).values
        sizes = torch.zeros_like(firsts).scatter_add_(1, firsts, torch.ones_like(firsts))
        kept = kinds.flatten().nonzero()[:, 0]
        self.board = kept // self.size
        self.kind = kinds.flatten()[kept].long()
        self.cell = cells.flatten()[kept]
        self.partners = sizes.gather(1, firsts).flatten()[kept] - 1
        rows = torch.arange(kept.shape[0], device=boards.device)
        self.first = rows - (ranks - firsts).flatten()[kept]  # the first row of the same kind
        # Each cell's number among the cells of all the boards.
        self.place = self.board * self.size + self.cell
        # The row of each such number.
        self.row_of = rows.new_zeros(boards.numel()).index_copy_(0, self.place, rows)
        self.share = _share(self.partners)

    def mean_of_partners(self, vectors: Tensor) -> Tensor:
        totals = _sums(vectors, self.first, vectors.shape[0]).index_select(0, self.first)
        return (totals - vectors) * self.share

    def face_down_partners(self) -> Tensor:
        """For each tile, how many tiles of its kind lie face down.

        If no counts were given, it assumes the fewest that make the kind's total even.
        """
        coded = self.board * _KINDS + (HIDDEN - self.kind).clamp(min=0)
        counts = coded.new_zeros(self.shape[0] * _KINDS)
        counts.index_add_(0, coded, torch.ones_like(coded))
        unseen = counts[self.board * _KINDS + self.kind.clamp(min=0)]
        return (unseen + (unseen + self.partners + 1) % 2) * (self.kind > 0)

    def depths(self) -> Tensor:
        """For each filled cell, how many filled cells its column has from the top down to it."""
        grid = self.share.new_zeros(self.row_of.shape).index_fill_(0, self.place, 1)
        return grid.reshape(self.shape).cumsum(1).flatten()[self.place]

    def sum_by_board(self, vectors: Tensor) -> Tensor:
        return _sums(vectors, self.board, self.shape[0])

    def mean_of_ways(self, table: Tensor) -> Tensor:
        """For each tile, the mean of the table's rows for the offsets to its partners."""
        one = torch.repeat_interleave(self.partners)
        earlier = self.partners.cumsum(0) - self.partners
        other = torch.arange(one.shape[0], device=one.device) + (self.first - earlier)[one]
        other = other + (other >= one)
        down, right = (
            (line[other] - line[one]).clamp(-REACH, REACH) + REACH
            for line in (self.cell // self.shape[2], self.cell % self.shape[2])
        )
        ways = ((self.partners == 1)[one] * SPAN + down) * SPAN + right
        return _sums(table.index_select(0, ways), one, self.cell.shape[0]) * self.share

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
    """The same sums as `Filled`, by compiled kernels. Its cells are in reading order."""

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
