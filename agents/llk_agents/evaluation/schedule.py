"""Which boards an evaluation plays, and with which seeds."""

import hashlib
import math
from dataclasses import dataclass
from typing import Any, NamedTuple

from llk_env import LianLianKanEnv, Setup
from llk_env.core import checks

BLOCK = 50  # games that share a seed for the policy, and are stored together
MAX_EPISODES = 10**7
_RESERVED = range(2**50, 2**53)  # the seeds of levels, of validation deals and of the frozen sets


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

    def __str__(self) -> str:
        if self.board_index is None:
            return f"the board of seed {self.seed}"
        return f"board {self.board_index}"


@dataclass(frozen=True)
class Schedule:
    """Game `i` is reset with `first_seed + i`, on board `i` if the setup has boards."""

    setup: Setup
    episodes: int
    seed: int
    first_seed: int
    states: list[dict[str, Any]] | None = None  # where no seed is sure to deal the boards again

    @classmethod
    def of(cls, setup: Setup, episodes: int | None, seed: int, default: int) -> "Schedule":
        available = setup.board_count
        count = (available or default) if episodes is None else episodes
        count = checks.integer("episodes", count, 1, MAX_EPISODES)
        if available is not None and count > available:
            raise ValueError(
                f"episodes is {count}, but there are {available} boards, each played once"
            )
        seed = checks.integer("seed", seed, 0)
        first = seed * MAX_EPISODES  # so that no two seeds share a game
        if first + MAX_EPISODES > _RESERVED.start:
            first += _RESERVED.stop
        return cls(setup, count, seed, first)

    def start(self, number: int) -> Start:
        return Start(self.first_seed + number, number if self.setup.board_count else None)

    @property
    def blocks(self) -> range:
        return range(math.ceil(self.episodes / BLOCK))

    def games_of(self, block: int) -> range:
        return range(block * BLOCK, min((block + 1) * BLOCK, self.episodes))

    def policy_seed(self, block: int) -> int:
        """Scrambled, since with hidden tiles the evaluation's seed would give the deals away."""
        return scrambled("policy", self.seed, block, size=4) >> 1

    def bare_game(self) -> LianLianKanEnv:
        """An environment in which to play stored moves again. It shows whole boards."""
        changes: dict[str, Any] = {
            "hidden": False,
            "max_episode_steps": None,
            "render_mode": None,
            "masks": None,
        }
        if self.states:
            changes |= {"deal": None, "levels": None}
        game = LianLianKanEnv(preset=self.setup.preset, **self.setup.arguments | changes)
        game.warns_of_masks = False
        return game

    def begin(self, game: LianLianKanEnv, number: int) -> None:
        """Puts a `bare_game` at the start of a game."""
        start = self.start(number)
        game.reset(seed=start.seed, options=None if self.states else start.options)
        if self.states:
            game.set_state(game.get_state() | self.states[number])  # type: ignore[arg-type]
