"""Which boards an evaluation plays, and with which seeds."""

import contextlib
import dataclasses
import functools
import hashlib
import math
import random
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from llk_env import LianLianKanEnv, Setup
from llk_env.core import checks, seeds
from llk_env.core.types import Board
from llk_env.core.wording import counted

BLOCK = 50  # games that share a seed for the policy, and are stored together
MAX_EPISODES = 10**7
_FAR_BEYOND_OTHER_SEEDS = 2**128


def scrambled(*parts: object, size: int = 6) -> int:
    """A number of `size` bytes that depends on the parts, but is unrelated to any of them."""
    return int.from_bytes(hashlib.blake2b(repr(parts).encode(), digest_size=size).digest())


def policy_seed(seed: int, block: int) -> int:
    """The policy's seed for a block.

    It is scrambled, because with hidden tiles the evaluation's own seed would let a policy work out
    the deals.
    """
    return scrambled("policy", seed, block, size=4) >> 1


@contextlib.contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seeds the global generators, and afterwards puts them back as they were."""
    with contextlib.ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())  # noqa: NPY002
        random.seed(seed)
        np.random.seed(seed)  # noqa: NPY002
        if torch := sys.modules.get("torch"):
            gpus = torch.cuda.default_generators  # none until CUDA is in use
            for generator in (torch.default_generator, *gpus):
                stack.callback(generator.set_state, generator.get_state())
                generator.manual_seed(seed)
            if torch.backends.mps.is_available():
                stack.callback(torch.mps.set_rng_state, torch.mps.get_rng_state())
                torch.mps.manual_seed(seed)
        yield


class Start(NamedTuple):
    """What to pass to `reset`. The seed also decides any shuffles."""

    seed: int
    board_index: int | None
    rng: str | None = None  # a stored state of the generator, which then decides the shuffles

    @property
    def options(self) -> dict[str, int] | None:
        return None if self.board_index is None else {"board_index": self.board_index}

    def begin(self, env: Any) -> Any:
        """Resets a single environment to this start, and returns what its `reset` does."""
        seen = env.reset(seed=self.seed, options=self.options)
        if self.rng:
            env.unwrapped.set_state(env.unwrapped.get_state() | {"rng": self.rng})
        return seen

    def __str__(self) -> str:
        if self.board_index is None:
            return f"the board of seed {self.seed}"
        return f"board {self.board_index}"


def states_of_set(setup: Setup, count: int | None) -> list[dict[str, Any]]:
    """The first boards of the set that a setup names, as a schedule keeps them."""
    boards = setup.sets.boards(str(setup.set_name), count).tolist()
    if setup.set_name != "unfiltered":
        return [{"board": board} for board in boards]
    verdicts = setup.sets.verdicts(count)
    return [{"board": board, "verdict": each} for board, each in zip(boards, verdicts, strict=True)]


@dataclass(frozen=True)
class Schedule:
    """The games of an evaluation.

    Game `i` is reset with `first_seed + i`, on board `i` if the setup has boards.

    Where the solver chose the boards, a later release may choose others. Then `states` holds each
    game's "board". A board that was dealt has the state of the generator after that as "rng", and
    one of `unfiltered` has the solver's "verdict".
    """

    setup: Setup
    episodes: int
    seed: int
    first_seed: int
    states: list[dict[str, Any]] | None = None

    @classmethod
    def of(cls, setup: Setup, episodes: int | None, seed: int, default: int) -> "Schedule":
        """A schedule for writing data. With `seed=0`, game `i` is that of `reset(seed=i)`."""
        count = None if episodes is None else checks.integer("episodes", episodes, 1, MAX_EPISODES)
        states = states_of_set(setup, count) if setup.plays_built_set else None
        available = len(states) if states else setup.board_count
        count = count or checks.integer("episodes", available or default, 1, MAX_EPISODES)
        if available is not None and count > available:
            are = f"{'is' if available == 1 else 'are'} only {counted(available, 'board')}"
            raise ValueError(f"episodes is {count}, but there {are}")
        seed = checks.integer("seed", seed, 0)
        first = seed * MAX_EPISODES  # so that no two seeds share a game
        if first + MAX_EPISODES > seeds.RESERVED.start:
            first += seeds.RESERVED.stop
        return cls(setup, count, seed, first, states)

    def for_scoring(self) -> "Schedule":
        """This schedule, with any new deals taken from seeds that no training data comes from."""
        if self.played.board_count:
            return self
        first = seeds.EVALUATION.start + self.seed * MAX_EPISODES
        if first + MAX_EPISODES > seeds.EVALUATION.stop:
            first += _FAR_BEYOND_OTHER_SEEDS
        return dataclasses.replace(self, first_seed=first)

    def with_solvable_deals(self) -> "Schedule":
        """This schedule, with the boards of `deal="solvable"` dealt into `states` for a folder to
        keep.
        """
        if self.states or self.setup.arguments.get("deal") != "solvable":
            return self
        game, states = self.bare_game(), []
        for number in range(self.episodes):
            self.begin(game, number)
            state = game.get_state()
            states.append({"board": state["board"], "rng": state["rng"]})
        return dataclasses.replace(self, states=states)

    @functools.cached_property
    def played(self) -> Setup:
        """The setup that the games are played in. It has the boards of the `states`, if any."""
        if not self.states:
            return self.setup
        boards = np.array([state["board"] for state in self.states], np.int8)
        return self.setup.with_boards(boards)

    def first_boards(self, count: int) -> Board:
        """The boards that its first games start from."""
        count = min(count, self.episodes)
        if self.played.board_count:
            return self.played.source[0][:count]
        return self.played.deal(range(self.first_seed, self.first_seed + count))

    def start(self, number: int) -> Start:
        index = number if self.played.board_count else None
        generator = self.states[number].get("rng") if self.states else None
        return Start(self.first_seed + number, index, generator)

    def board_index(self, number: int) -> int | None:
        """Which of the user's `boards` or `levels` a game is played on."""
        return number if self.setup.arguments.keys() & {"boards", "levels"} else None

    @property
    def blocks(self) -> range:
        return range(math.ceil(self.episodes / BLOCK))

    def games_of(self, block: int) -> range:
        return range(block * BLOCK, min((block + 1) * BLOCK, self.episodes))

    def policy_seed(self, block: int) -> int:
        return policy_seed(self.seed, block)

    def bare_game(self) -> LianLianKanEnv:
        """An environment in which to play stored moves again. It shows whole boards."""
        changes: dict[str, Any] = dict.fromkeys(["max_episode_steps", "render_mode", "masks"])
        changes["hidden"] = False
        game = LianLianKanEnv(preset=self.setup.preset, **self.played.arguments | changes)
        game.warns_of_masks = False
        return game

    def begin(self, game: LianLianKanEnv, number: int) -> None:
        """Puts a `bare_game` at the start of a game."""
        self.start(number).begin(game)
