"""Which boards a policy is given, and the one loop in which it plays them."""

import functools
import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from llk_env import Setup
from llk_env.toolkit import Array, Info, checks

MAX_EPISODES = 10**7
Wrapper = Callable[[Any], Any]


def scrambled(*parts: object, size: int = 6) -> int:
    """A number of `size` bytes that depends on the parts, but is unrelated to any of them."""
    return int.from_bytes(hashlib.blake2b(repr(parts).encode(), digest_size=size).digest())


class Start(NamedTuple):
    """What to pass to `reset`. The seed also decides any shuffles."""

    seed: int
    board_index: int | None

    @property
    def options(self) -> dict[str, int] | None:
        return None if self.board_index is None else {"board_index": self.board_index}

    @property
    def game(self) -> int:
        """A number for the policy, which does not show the seed."""
        return scrambled("game", self.seed)

    def __str__(self) -> str:
        if self.board_index is None:
            return f"the board of seed {self.seed}"
        return f"board {self.board_index}"


@dataclass(frozen=True)
class Schedule:
    """Each of an environment's boards at most once, in order; or deals from seed, seed + 1..."""

    episodes: int
    seed: int
    indexed: bool

    @classmethod
    def of(cls, setup: Setup, episodes: int | None, seed: int, default: int) -> "Schedule":
        available = setup.board_count
        count = (available or default) if episodes is None else episodes
        count = checks.integer("episodes", count, 1, MAX_EPISODES)
        if available is not None and count > available:
            raise ValueError(
                f"episodes is {count}, but there are {available} boards, each played once"
            )
        return cls(count, checks.integer("seed", seed, 0), available is not None)

    def start(self, number: int) -> Start:
        return Start(self.seed + number, number if self.indexed else None)

    def groups(self, size: int) -> Iterator[list[Start]]:
        for first in range(0, self.episodes, size):
            numbers = range(first, min(first + size, self.episodes))
            yield list(map(self.start, numbers))


class Turn(NamedTuple):
    """One step of a player's games: values for one game, or arrays for a batch."""

    running: Array  # which games took part
    seen: tuple[Any, Info]  # the observation and info before it
    action: Any
    seconds: float  # spent choosing
    nodes: Any  # made while choosing, by each game; None if the policy counts none
    observation: Any
    reward: Any
    terminated: Any
    truncated: Any
    info: Info


class Player(Protocol):
    """A policy at an environment, which holds `size` games."""

    size: int
    env: Any
    policy: Any
    is_new: bool  # whether its policy has yet to be called

    def reset(self, starts: list[Start]) -> tuple[Any, Info]: ...

    def choose(self, seen: tuple[Any, Info], running: Array, step: int) -> tuple[Any, float]:
        """The checked action or actions, and the seconds that the policy took."""

    def step(self, action: Any, running: Array) -> tuple[Any, Any, Any, Any, Info]: ...


def play_games(player: Player, seen: tuple[Any, Info], games: int = 1) -> Iterator[Turn]:
    """Plays the first `games` that a reset began, side by side, until all have ended."""
    running, step = np.arange(player.size) < games, 0
    while running.any():
        step += 1
        before = nodes_of(player.policy)
        action, seconds = player.choose(seen, running, step)
        nodes = _shares(player, running, before)
        turn = Turn(running, seen, action, seconds, nodes, *player.step(action, running))
        seen = turn.observation, turn.info
        running = running & ~np.logical_or(turn.terminated, turn.truncated)
        yield turn


def nodes_of(policy: Any) -> int | None:
    nodes = getattr(policy, "nodes", None)
    return int(nodes) if isinstance(nodes, int | np.integer) else None


def _shares(player: Player, running: Array, before: int | None) -> Array | None:
    if (now := nodes_of(player.policy)) is None:
        return None
    made, shares = now - (before or 0), np.zeros(player.size)
    own = np.asarray(getattr(player.policy, "last_nodes", ()))
    is_own = own.shape == (running.sum(),) and own.sum() == made
    shares[running] = own if is_own else made / running.sum()
    return shares


def wrapped(env: Any, wrappers: Sequence[Wrapper]) -> Any:
    """The first wrapper is the innermost."""
    if not isinstance(wrappers, Sequence) or not all(map(callable, wrappers)):
        raise TypeError(f"wrappers must be a list of wrappers, got {checks.shown(wrappers)}")
    return functools.reduce(lambda inner, wrapper: wrapper(inner), wrappers, env)
