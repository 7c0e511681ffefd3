"""What a policy is.

It is a callable, `policy(observation, info) -> action`, or has `act_batch`, or both. It may also
have `nodes`, the positions that it has made since it was built, and `track`, one of `TRACKS`.
An evaluation calls `reseed(seed)`, if there is one, before each block of games.
After `act_batch`, `last_nodes` may say how many positions each row took; otherwise the
rows share them evenly.

Wherever we run a policy, its info also has `game`, a number that differs between games, and
`move`, which is 0 at the first step of each.
"""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Protocol

import numpy as np

from llk_env import offered_actions
from llk_env.core import checks
from llk_env.core.types import Array, Info
from llk_env.planning import Model

Policy = Callable[[Any, Info], Any]


class BatchPolicy(Protocol):
    """A policy that chooses for many games at once. `evaluate` prefers this way."""

    def act_batch(self, observations: Any, infos: Info) -> Any:
        """An action for each game that is still running.

        The arguments are stacked as a vector environment stacks them.
        """


class PolicyError(ValueError):
    """A policy could not be built, raised, returned no action, or left the game changed."""


def is_policy(value: Any) -> bool:
    return callable(value) or hasattr(value, "act_batch")


@contextlib.contextmanager
def loading(name: str) -> Iterator[None]:
    """Turns any error of the user's code, while it makes a policy, into a `PolicyError`."""
    try:
        yield
    except (Exception, SystemExit) as error:
        raise PolicyError(f"policy {name!r} could not be loaded: {described(error)}") from error


def check_is_policy(name: str, value: Any) -> None:
    if not is_policy(value):
        raise PolicyError(f"policy {name!r} is {checks.shown(value)}, which cannot be called")


def described(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".splitlines()[0]


def legal_now(info: Mapping[str, Any]) -> Array:
    """The actions that one game's mask allows."""
    if not len(legal := offered_actions(info)):
        raise ValueError("there is no legal pair to choose: the episode is over")
    return legal


class Judge:
    """Rates the legal pairs of whole boards.

    With hidden tiles, `OnSamples` gives it sampled boards.
    """

    model: Model
    track: str
    samples_at_once = 2048
    """A judge that draws random numbers sets this to 1, and then gets each game's samples alone."""

    @property
    def nodes(self) -> int:
        """The positions made so far, in all games."""
        return self.model.nodes

    def reseed(self, seed: int) -> None:
        pass

    def sample_count(self, seen: Array, choices: int) -> int:
        """How many boards to sample for a move with this many legal pairs.

        With 0, the first pair is played.
        """
        return 8

    def judge(self, boards: Array, legal: Array) -> Array:
        """A rating for each action of `legal`, which is padded with -1. Padding gets the lowest."""
        raise NotImplementedError


class BoardPolicy(Judge):
    """Plays the pair that it rates best, in one game or many."""

    is_exact = False
    """Whether a board's choice is the same in any batch. A network's sums may round differently."""

    def _boards(self, observations: Array, infos: Info) -> Array:
        return observations

    def __call__(self, observation: Array, info: Info) -> int:
        boards = one_board(self._boards(observation, info))
        legal = legal_now(info)[None]
        return int(best_of(legal, self.judge(boards, legal))[0])

    def act_batch(self, observations: Array, infos: Info) -> Array:
        boards = np.asarray(self._boards(observations, infos))
        legal = offered_actions(infos)
        before = self.nodes
        offered = (legal >= 0).sum(axis=1)
        actions = best_of(legal, self.judge(boards, legal))
        self.last_nodes = offered * (self.nodes - before) // max(offered.sum(), 1)
        return actions


def one_board(observation: Any) -> Array:
    """An observation as a stack of one board."""
    if np.ndim(observation) != 2:
        raise ValueError("this policy needs the bare board as its observation, with no wrapper")
    return np.asarray(observation)[None]


def best_of(legal: Array, ratings: Array) -> Array:
    """The first of the best-rated actions in each row."""
    return legal[np.arange(len(legal)), ratings.argmax(axis=1)]
