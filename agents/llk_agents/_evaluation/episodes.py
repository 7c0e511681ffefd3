"""Which boards a policy is given, and the one loop in which it plays them."""

import functools
import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from llk_env.toolkit import Array, Info, checks

MAX_EPISODES = 10**7
Wrapper = Callable[[Any], Any]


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
        return int.from_bytes(hashlib.blake2b(b"%d" % self.seed, digest_size=6).digest())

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
    def of(cls, env: Any, episodes: int | None, seed: int, default: int) -> "Schedule":
        available = env.unwrapped.board_count
        count = (available or default) if episodes is None else episodes
        count = checks.integer("episodes", count, 1, MAX_EPISODES)
        if available is not None and count > available:
            raise ValueError(
                f"episodes is {count}, but there are {available} boards, each played once"
            )
        return cls(count, checks.integer("seed", seed, 0), available is not None)

    def groups(self, size: int) -> Iterator[list[Start]]:
        for first in range(0, self.episodes, size):
            numbers = range(first, min(first + size, self.episodes))
            yield [Start(self.seed + each, each if self.indexed else None) for each in numbers]


class Turn(NamedTuple):
    """One step of a table's games: values for one game, or arrays for a batch."""

    running: Array  # which games took part
    seen: tuple[Any, Info]  # the observation and info before it
    action: Any
    seconds: float  # spent choosing
    observation: Any
    reward: Any
    terminated: Any
    truncated: Any
    info: Info


class Table(Protocol):
    """A policy at an environment, which holds `size` games."""

    size: int
    env: Any

    def reset(self, starts: list[Start]) -> tuple[Any, Info]: ...

    def choose(self, seen: tuple[Any, Info], running: Array, step: int) -> tuple[Any, float]:
        """The checked action or actions, and the seconds that the policy took."""

    def step(self, action: Any, running: Array) -> tuple[Any, Any, Any, Any, Info]: ...


def play_games(table: Table, seen: tuple[Any, Info], games: int = 1) -> Iterator[Turn]:
    """Plays the first `games` that a reset began, side by side, until all have ended."""
    running, step = np.arange(table.size) < games, 0
    while running.any():
        step += 1
        action, seconds = table.choose(seen, running, step)
        turn = Turn(running, seen, action, seconds, *table.step(action, running))
        seen = turn.observation, turn.info
        running = running & ~np.logical_or(turn.terminated, turn.truncated)
        yield turn


def wrapped(env: Any, wrappers: Sequence[Wrapper]) -> Any:
    """The first wrapper is the innermost."""
    if not isinstance(wrappers, Sequence) or not all(map(callable, wrappers)):
        raise TypeError(f"wrappers must be a list of wrappers, got {checks.shown(wrappers)}")
    return functools.reduce(lambda inner, wrapper: wrapper(inner), wrappers, env)
