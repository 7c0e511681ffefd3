"""The networks `pairs` and `tiles`. They sum learned vectors over tiles, kinds and the board.

Neither sees a kind's number, only which tiles share one, and neither depends on the board's size.
"""

from typing import NoReturn, cast

import numpy as np
import torch
from torch import Tensor, nn

from llk_agents.networks.bags import Tiles, describe_tiles
from llk_agents.networks.base import IMPOSSIBLE, PolicyNetwork, ValueNetwork, scalar_head
from llk_agents.networks.features.tiles import CONTEXT_BAGS, OPEN_ROWS, TABLE
from llk_env import HIDDEN, Rules
from llk_env.core.types import Array

_BURIED_SIZES = 3
_STAGES = 73  # larger numbers of pairs left count as the largest of these


class _Trunk(nn.Module):
    def __init__(self, width: int, hidden: bool) -> None:
        super().__init__()
        self.features = nn.Parameter(torch.randn(OPEN_ROWS, width) * 0.03)
        self.kind = nn.Linear(width, 2 * width)
        self.stage = nn.Embedding(_STAGES, 2 * width)
        self.board = nn.Linear(2 * width, 2 * width)
        nn.init.zeros_(self.stage.weight)
        # These start at zero, so that training can begin from a network for boards in full view.
        if hidden:
            self.unseen = nn.Parameter(torch.zeros(TABLE.size - OPEN_ROWS, width))
            self.face_down = nn.Parameter(torch.zeros(_STAGES, 2 * width))

    def forward(self, inputs: Tiles, more_kinds: Tensor | float = 0.0) -> tuple[Tensor, Tensor]:
        """A vector for each context of a legal pair, and one for each board."""
        features: Tensor = self.features
        stage = self.stage(inputs.pairs_left.clamp(max=_STAGES - 1))
        if inputs.face_down is not None:
            features = torch.cat([features, self.unseen])
            pairs_down = (inputs.face_down // 2).clamp(max=_STAGES - 1)
            stage = stage + self.face_down.index_select(0, pairs_down)
        kinds, contexts = inputs.pooled(features)
        kinds = self.kind(kinds).relu_()
        return contexts, (self.board(inputs.boards.sum(kinds) / 8 + more_kinds) + stage).relu_()


class PairsNetwork(PolicyNetwork):
    """Scores the legal pairs of a board from the board alone, and estimates its return."""

    def __init__(self, rules: Rules, width: int = 32, hidden: bool = False) -> None:
        super().__init__(rules, hidden)
        self.trunk = _Trunk(width, hidden)
        self.rest = nn.Parameter(torch.zeros(OPEN_ROWS, width))
        self.score = scalar_head((CONTEXT_BAGS + 3) * width, 2 * width)
        self.value = scalar_head(2 * width, 2 * width)

    def forward(self, *_: Tensor) -> NoReturn:
        raise RuntimeError(
            'the network "pairs" cannot be called on tensors, or exported, since compiled code '
            'outside torch works out its features. Train the network "raw", or an extractor'
        )

    def logits_and_values(self, observations: Array, legal: Array | None) -> tuple[Tensor, Tensor]:
        inputs = describe_tiles(observations, legal, self.rules, self.device, self.hidden)
        contexts, boards = self.trunk(inputs)
        present = np.zeros((0, 0), bool) if legal is None else legal >= 0
        logits = boards.new_full(present.shape, IMPOSSIBLE)
        if present.any():
            owners, places = (torch.from_numpy(at).to(self.device) for at in present.nonzero())
            contexts = contexts.view(len(owners), -1)
            scores = self._scores(contexts, inputs.rests.sum(self.rest), boards, owners)
            logits.index_put_((owners, places), scores)
        return logits, self.value(boards)

    def _scores(self, contexts: Tensor, rests: Tensor, boards: Tensor, owners: Tensor) -> Tensor:
        """Applies `score` to the three inputs joined.

        The board's part of the first layer is computed once for all its pairs.
        """
        first = cast(nn.Linear, self.score[0])
        last = self.score[2]
        weights = first.weight.split([contexts.shape[1], rests.shape[1], boards.shape[1]], dim=1)
        units = nn.functional.linear(boards, weights[2], first.bias).index_select(0, owners)
        units = units.addmm_(contexts, weights[0].T).addmm_(rests, weights[1].T).relu_()
        scores: Tensor = last(units)
        return scores[:, 0]


class TilesNetwork(ValueNetwork):
    """Estimates the chance of clearing a board from the same features."""

    def __init__(self, rules: Rules, width: int = 32, hidden: bool = False) -> None:
        super().__init__(rules, hidden)
        self.trunk = _Trunk(width, hidden)
        self.value = scalar_head(2 * width, 2 * width)
        if hidden:
            self.buried = nn.Parameter(torch.zeros(_BURIED_SIZES, 2 * width))

    def forward(self, observations: Array) -> Tensor:
        inputs = describe_tiles(observations, None, self.rules, self.device, self.hidden)
        # A kind with no tile face up has no features, but may be what loses the game.
        buried = self.buried.new_tensor(_buried(observations)) @ self.buried if self.hidden else 0.0
        return self.value(self.trunk(inputs, buried)[1])


def _buried(boards: Array) -> Array:
    """For each board, how many kinds lie wholly face down with two tiles, with four, and more."""
    cells = boards.reshape(len(boards), -1).astype(np.int64)
    kinds = np.where(cells < HIDDEN, HIDDEN - cells, np.maximum(cells, 0))
    weights = np.where(cells < HIDDEN, 1, -cells.size)  # one tile face up outweighs the rest
    places = kinds + 128 * np.arange(len(boards))[:, None]
    pairs = np.bincount(places.ravel(), weights.ravel(), 128 * len(boards)).reshape(-1, 128) // 2
    return np.stack([(pairs == 1).sum(1), (pairs == 2).sum(1), (pairs > 2).sum(1)], axis=1)
