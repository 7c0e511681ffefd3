"""The two networks. Both sum learned vectors over tiles, then kinds, then the board.

Neither sees a kind's number, only which tiles share one, and neither depends on the board's size.
"""

import contextlib
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn

from llk_agents._kernels.features import CONTEXT_BAGS, FEATURES
from llk_agents._kernels.lookahead import CLEARED, GOES_ON
from llk_agents._learning.inputs import Describer, Inputs, padded
from llk_agents._lookahead import Children
from llk_env import Rules
from llk_env._checks import Array

IMPOSSIBLE = -1e9  # the score of a padding slot; finite, so that entropies stay finite
_STAGES = 73  # pairs left, as far as they are told apart
_CHUNK = 384  # boards evaluated at once; more would fall out of the processor's cache


@contextlib.contextmanager
def torch_threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def dense_logits(legal: Tensor, logits: Tensor, action_count: int) -> Tensor:
    """Logits of padded legal actions, spread over all actions."""
    dense = logits.new_full((len(legal), action_count + 1), IMPOSSIBLE)
    return dense.scatter(1, legal.long() + 1, logits)[:, 1:]


class _Trunk(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.features = nn.Parameter(torch.randn(FEATURES, width) * 0.03)
        self.kind = nn.Linear(width, 2 * width)
        self.stage = nn.Embedding(_STAGES, 2 * width)
        self.board = nn.Linear(2 * width, 2 * width)
        nn.init.zeros_(self.stage.weight)

    def forward(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        """A vector for each tile, and one for each board."""
        tiles = inputs.tiles.sum(self.features).relu_()
        kinds = self.kind(inputs.kinds.sum(tiles)).relu_()
        stage = self.stage(inputs.pairs_left.clamp(max=_STAGES - 1))
        return tiles, (self.board(inputs.boards.sum(kinds) / 8) + stage).relu_()


def _head(inputs: int, hidden: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, 1), nn.Flatten(0))


class Network(nn.Module):
    """Anything that rates legal pairs, and can be stored as weights."""

    def rate(self, observations: Array, legal: Array) -> Array:
        """A rating from 0 to 1 for each legal action; the padding gets less than any of them."""
        raise NotImplementedError

    def rate_alone(self, observation: Array, legal: Array) -> Array:
        """The ratings on one board, for which more threads would only wait on each other."""
        with torch_threads(1):
            ratings: Array = self.rate(np.asarray(observation)[None], legal[None])[0]
        return ratings

    def best_actions(self, observations: Array, legal: Array) -> Array:
        actions: Array = legal[np.arange(len(legal)), self.rate(observations, legal).argmax(axis=1)]
        return actions


class PairNetwork(Network):
    """Scores the legal pairs of a board from the board alone, and estimates its return."""

    def __init__(self, rules: Rules, width: int = 32) -> None:
        super().__init__()
        self.describe = Describer(rules)
        self.trunk = _Trunk(width)
        self.rest = nn.Parameter(torch.zeros(FEATURES, width))
        self.score = _head((CONTEXT_BAGS + 3) * width, 2 * width)
        self.value = _head(2 * width, 2 * width)

    def forward(self, observations: Array, legal: Array | None) -> tuple[Tensor, Tensor]:
        """Logits in the shape of `legal`, and a value for each board."""
        device = self.rest.device
        inputs = self.describe(observations, legal, device)
        tiles, boards = self.trunk(inputs)
        present = torch.from_numpy(np.zeros((0, 0), bool) if legal is None else legal >= 0)
        logits = torch.full(present.shape, IMPOSSIBLE, device=device)
        if present.any():
            present = present.to(device)
            contexts = inputs.contexts.sum(tiles).reshape(-1, CONTEXT_BAGS * tiles.shape[1])
            owners = boards.index_select(0, present.nonzero()[:, 0])
            pairs = torch.cat([contexts, inputs.rests.sum(self.rest), owners], dim=1)
            logits = logits.masked_scatter(present, self.score(pairs))
        return logits, self.value(boards)

    @torch.no_grad()
    def rate(self, observations: Array, legal: Array) -> Array:
        """The probability of choosing each pair."""
        return np.where(legal >= 0, self(observations, legal)[0].softmax(1).cpu().numpy(), -1)


class LookaheadNetwork(Network):
    """Estimates the chance of clearing a board, and rates a pair by the board that it leaves."""

    def __init__(self, rules: Rules, width: int = 32) -> None:
        super().__init__()
        self.describe = Describer(rules)
        self.trunk = _Trunk(width)
        self.value = _head(2 * width, 2 * width)

    def forward(self, observations: Array) -> Tensor:
        """The log-odds of clearing each board."""
        _, boards = self.trunk(self.describe(observations, None, self.trunk.features.device))
        odds: Tensor = self.value(boards)
        return odds

    @torch.no_grad()
    def look_ahead(self, observations: Array) -> tuple[Children, Array, Array]:
        """The children, their rows in a padded table by parent, and their chances in that table."""
        children = self.describe.lookahead(observations.shape[1:]).children(observations)
        chances = (children.fate == CLEARED).astype(np.float64)
        open_rows = np.flatnonzero(children.fate == GOES_ON)
        for first in range(0, len(open_rows), _CHUNK):
            rows = open_rows[first : first + _CHUNK]
            # In double precision, or near-certain wins would all round to 1 and tie.
            chances[rows] = self(children.board[rows]).cpu().double().sigmoid().numpy()
        table = padded(children.parent, np.arange(len(chances)), len(observations))
        return children, table, np.append(chances, -1)[table]

    def rate(self, observations: Array, legal: Array) -> Array:
        """The chance of clearing the board after each pair."""
        _, _, chances = self.look_ahead(observations)
        ratings = np.full(legal.shape, -1.0)
        ratings[legal >= 0] = chances[chances >= 0]
        return ratings
