"""The two sorts of network: one scores pairs, and the other scores the boards that they leave."""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from llk_agents.tracks import NO_LOOKAHEAD, ONE_MOVE, legal_children
from llk_env import HIDDEN, WALL, Rules
from llk_env.core.actions import action_cells
from llk_env.core.types import Array
from llk_env.planning import Children, Model

IMPOSSIBLE = -1e9  # the score of a padding slot; finite, so that entropies stay finite
_CHUNK = 384  # boards evaluated at once; more would fall out of the processor's cache


@contextlib.contextmanager
def torch_threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def device_named(name: str) -> torch.device:
    """The torch device of a name, checked to work here. "auto" is a CUDA GPU if there is one."""
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return torch.zeros(1, device=name).device
    except Exception as error:  # each backend raises an error of its own type
        cause = str(error).partition("\n")[0][:200]
        raise ValueError(f"device is {name!r}, which torch cannot use here: {cause}") from None


def adam(parameters: Iterable[Tensor], **options: Any) -> torch.optim.Adam:
    """Makes Adam, in its faster, fused form wherever torch has one for these weights."""
    weights = list(parameters)
    if options.keys() & {"fused", "foreach", "differentiable"}:
        return torch.optim.Adam(weights, **options)
    optimizer = torch.optim.Adam(weights, fused=_can_fuse(weights), **options)
    # The weights may yet move to another device, and a loaded state brings its own setting.
    optimizer.register_step_pre_hook(_unfuse_if_needed)
    return optimizer


def _can_fuse(weights: list[Tensor]) -> bool:
    return all(each.is_floating_point() and (each.is_cpu or each.is_cuda) for each in weights)


def _unfuse_if_needed(optimizer: torch.optim.Optimizer, *_: Any) -> None:
    for group in optimizer.param_groups:
        group["fused"] = group["fused"] and _can_fuse(group["params"])


def with_counts(seen: Array, hidden_counts: Array) -> Array:
    """Observations that carry their counts, so that a network's input stays one array.

    The face-down cells take the values `HIDDEN - kind`, in rising order of kind. So they say how
    many tiles of each kind are hidden, and nothing of where.
    """
    boards = np.array(seen, np.int8)
    counts = np.asarray(hidden_counts)
    # Kind 127 does not fit in a byte this way, so it is coded as plain HIDDEN.
    kinds = np.repeat(np.indices(counts.shape)[-1].ravel() % 127, counts.ravel())
    if not np.array_equal(counts.sum(axis=-1), (boards < WALL).sum(axis=(-2, -1))):
        raise ValueError("hidden_counts does not count the observation's face-down tiles")
    boards[boards < WALL] = HIDDEN - kinds
    return boards


def dense_logits(legal: Tensor, logits: Tensor, action_count: int) -> Tensor:
    """Logits of padded legal actions, spread over all actions."""
    dense = logits.new_full((len(legal), action_count + 1), IMPOSSIBLE)
    return dense.scatter(1, legal.long() + 1, logits)[:, 1:]


class LegalPairs:
    """The actions of `legal`, which is padded with -1, in one list with the cells of each."""

    def __init__(self, legal: Tensor, cells: int) -> None:
        self._shape = legal.shape
        self.board, self._slot = (legal >= 0).nonzero().T
        actions = legal[self.board, self._slot].long()
        # Both cells are numbered among those of all the boards.
        self.first, self.second = (
            self.board * cells + torch.from_numpy(table).to(legal.device)[actions]
            for table in action_cells(int(cells))
        )

    def logits(self, scores: Tensor) -> Tensor:
        """A score for each pair, put back in the shape of `legal`."""
        return scores.new_full(self._shape, IMPOSSIBLE).index_put((self.board, self._slot), scores)


def sums_by(owners: Tensor, vectors: Tensor, count: int) -> Tensor:
    """Adds up the vectors of each of `count` owners.

    `index_add` would do, but onnxruntime runs that in threads that add to one sum at once.
    """
    places = owners[:, None].expand(-1, vectors.shape[1])
    return vectors.new_zeros(count, vectors.shape[1]).scatter_add_(0, places, vectors)


def scalar_head(inputs: int, hidden: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, 1), nn.Flatten(0))


class Network(nn.Module):
    """Anything that rates legal pairs, and can be stored as weights."""

    track: ClassVar[str]
    hidden = False  # whether it takes boards with face-down tiles, as `with_counts` makes them

    def __init__(self, rules: Rules, hidden: bool = False) -> None:
        super().__init__()
        self.rules, self.hidden = rules, hidden

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def precision(self) -> contextlib.AbstractContextManager[object]:
        """Turns `torch.autocast` off, since our kernels take only float32."""
        return torch.autocast(self.device.type, enabled=False)

    def _in_chunks(self, function: Callable[..., Tensor], *arrays: Array) -> Array:
        starts = range(0, len(arrays[0]), _CHUNK)
        # More threads would only wait for each other.
        with torch.inference_mode(), torch_threads(1), self.precision():
            results = [function(*(each[at : at + _CHUNK] for each in arrays)) for at in starts]
        return torch.cat(results).cpu().numpy() if results else np.empty(0, np.float32)

    def rate(self, observations: Array, legal: Array, model: Model) -> Array:
        """A rating from 0 to 1 for each of the actions; less than 0 for padding.

        If it looks ahead, it does so through `model`.
        """
        raise NotImplementedError


class PolicyNetwork(Network):
    """Scores the legal pairs of a board without playing any, and estimates its return."""

    track = NO_LOOKAHEAD

    def logits_and_values(self, observations: Array, legal: Array | None) -> tuple[Tensor, Tensor]:
        """Logits in the shape of `legal`, and a value for each board.

        By default they come from `forward`, which takes the same two arguments as tensors.
        """
        return self(
            torch.tensor(observations, device=self.device), self._offered(observations, legal)
        )

    def _offered(self, observations: Array, legal: Array | None) -> Tensor:
        actions = np.full((len(observations), 1), -1) if legal is None else legal
        return torch.tensor(actions, device=self.device).long()

    def values(self, observations: Array) -> Array:
        """The return that it expects from each board."""
        return self._in_chunks(lambda some: self.logits_and_values(some, None)[1], observations)

    def rate(self, observations: Array, legal: Array, model: Model | None = None) -> Array:
        """The probability of choosing each pair."""
        chances = self._in_chunks(
            lambda *some: self.logits_and_values(*some)[0].softmax(1), observations, legal
        )
        return np.where(legal >= 0, chances, -1)


class ValueNetwork(Network):
    """Rates a pair by the board that it leaves. `forward` gives a board's log-odds of a win."""

    track = ONE_MOVE

    def log_odds(self, children: Children) -> Array:
        """The log-odds of clearing each child.

        They are infinite for a cleared board, and minus infinite for a dead end.
        """
        odds = np.where(children.pairs_left == 0, np.inf, -np.inf)
        going_on = (children.legal_count > 0) | (children.board < WALL).any(axis=(1, 2))
        odds[going_on] = self._in_chunks(self, children.board[going_on])
        return odds

    def look_ahead(self, observations: Array, legal: Array, model: Model) -> tuple[Children, Array]:
        """The children of the legal actions, as from `legal_children`.

        With hidden tiles, each child carries the same hidden counts as its parent.
        """
        if not self.hidden:
            return legal_children(model, observations, legal)
        children, places = legal_children(model, np.maximum(observations, HIDDEN), legal, True)
        parents = observations[children.parent]
        children.board[children.board == HIDDEN] = parents[parents < WALL]
        return children, places

    def chances(self, children: Children) -> Array:
        return chance_of(self.log_odds(children))

    def rate(self, observations: Array, legal: Array, model: Model) -> Array:
        """The chance of clearing the board after each pair."""
        children, places = self.look_ahead(observations, legal, model)
        ratings = np.where(legal >= 0, -0.5, -1.0)
        ratings[children.parent, places] = self.chances(children)
        return ratings


def chance_of(log_odds: Array) -> Array:
    """Log-odds as chances.

    They have double precision, or near-certain wins would round to 1 and tie.
    """
    return torch.from_numpy(log_odds).double().sigmoid().numpy()
