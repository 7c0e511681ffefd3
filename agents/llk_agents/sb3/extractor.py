"""The network that `PairPolicy` builds around the user's own extractor."""

import contextlib
import functools
from collections.abc import Sequence

import torch
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor, create_mlp
from torch import Tensor, nn

from llk_agents.networks.base import LegalPairs, PolicyNetwork, sums_by
from llk_env import EMPTY, WALL, Rules
from llk_env.core.types import MAX_KINDS

_KINDS = MAX_KINDS + 1
_TILES_IN_A_UNIT = 16  # the sum over a board is divided by this, to keep it near the size of one


class ExtractorNetwork(PolicyNetwork):
    """Scores each legal pair from the vectors that an extractor gives the cells. It is plain torch.

    The head for a pair reads the sum and the product of its two vectors, the sum over the other
    tiles of its kind, and the sum over all tiles. The head for the value reads only the last.
    """

    def __init__(
        self,
        rules: Rules,
        hidden: bool,
        extractors: Sequence[BaseFeaturesExtractor],
        layers: dict[str, list[int]],
        activation: type[nn.Module],
    ) -> None:
        """Builds the two heads. A second extractor, if there is one, serves the value alone."""
        super().__init__(rules, hidden)
        self.extractor = extractors[0]
        self.value_extractor = extractors[1] if len(extractors) > 1 else None
        width = self.extractor.features_dim
        self.score = nn.Sequential(*create_mlp(4 * width, 1, layers["pi"], activation))
        self.value = nn.Sequential(*create_mlp(width, 1, layers["vf"], activation))

    def start_orthogonal(self) -> None:
        """Draws the first weights as SB3's own policies do, with their gains."""
        for part, gain in ((self, 2**0.5), (self.score[-1], 0.01), (self.value[-1], 1.0)):
            part.apply(functools.partial(BasePolicy.init_weights, gain=gain))

    def precision(self) -> contextlib.AbstractContextManager[object]:
        return contextlib.nullcontext()  # it has no kernel, so `torch.autocast` may take effect

    def forward(self, boards: Tensor, legal: Tensor) -> tuple[Tensor, Tensor]:
        """Logits for the actions of `legal`, padded with -1, and a value for each board."""
        boards = boards.long()
        cells = self.extractor(boards)
        whole = _sum_of_tiles(cells, boards)
        logits = self._logits(cells.flatten(0, 2), whole, boards, legal)
        if self.value_extractor is not None:
            whole = _sum_of_tiles(self.value_extractor(boards), boards)
        return logits, self.value(whole)[:, 0].to(logits)

    def _logits(self, cells: Tensor, whole: Tensor, boards: Tensor, legal: Tensor) -> Tensor:
        count, rows, cols = boards.shape
        pairs = LegalPairs(legal, rows * cols)
        a, b = cells.index_select(0, pairs.first), cells.index_select(0, pairs.second)
        starts = torch.arange(count, device=boards.device)[:, None, None] * _KINDS
        kinds = (starts + boards.clamp(min=EMPTY)).flatten()
        by_kind = sums_by(kinds, cells, count * _KINDS)
        rest = by_kind.index_select(0, kinds[pairs.first]) - a - b
        inputs = torch.cat([a + b, a * b, rest, whole.index_select(0, pairs.board)], dim=1)
        scores = self.score(inputs)[:, 0]
        return pairs.logits(scores.to(self.score[-1].weight.dtype))  # as it was before any autocast


def _sum_of_tiles(cells: Tensor, boards: Tensor) -> Tensor:
    is_tile = (boards != EMPTY) & (boards != WALL)
    return (cells * is_tile[..., None]).sum((1, 2)) / _TILES_IN_A_UNIT
