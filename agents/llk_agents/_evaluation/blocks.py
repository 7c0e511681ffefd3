"""Plays one policy's games, block by block, here or in a worker."""

import contextlib
import dataclasses
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from llk_agents._evaluation.entrants import Entrant
from llk_agents._evaluation.episodes import Schedule, Wrapper, scrambled, wrapped
from llk_agents._evaluation.players import BatchPlayer, SinglePlayer
from llk_agents._evaluation.recording import Recorder, tapped
from llk_agents._evaluation.scoring import Line, score_games
from llk_agents._policies.loading import is_users, make_policy, names_a_class
from llk_agents._tracks import TRACKS
from llk_env import Setup

BLOCK = 50  # games
MOST_GAMES_AT_ONCE, _MOST_MASK_BYTES = 1024, 2**24


@dataclass(frozen=True)
class Job:
    """What every policy of an evaluation is to play."""

    setup: Setup
    schedule: Schedule
    wrappers: Sequence[Wrapper] = ()
    blunders: bool = False
    device: str = "cpu"
    in_blocks: bool = False
    records: bool = False

    def games_of(self, block: int) -> range:
        if not self.in_blocks:
            return range(self.schedule.episodes)
        return range(block * BLOCK, min((block + 1) * BLOCK, self.schedule.episodes))

    def seed_of(self, block: int) -> int:
        """For the policy. With hidden tiles, the evaluation's seed would give the deals away."""
        if not (self.in_blocks or self.setup.task.hidden):
            return self.schedule.seed
        return scrambled("policy", self.schedule.seed, block, size=4) >> 1


def layers_over(inner: Any, env: Any) -> list[Any]:
    """The wrappers between two layers, the innermost first."""
    return [] if env is inner or not hasattr(env, "env") else [*layers_over(inner, env.env), env]


def is_our_wrapper(layer: Any) -> bool:
    return type(layer).__module__ == "llk_env.wrappers"


def policy_for(entrant: Entrant, job: Job, env: Any, block: int = 0) -> Any:
    """With hidden tiles it is built on an environment of its own, so that it cannot look."""
    if not entrant.is_named:
        return entrant.source
    if job.setup.task.hidden and is_users(entrant.source):
        is_set = isinstance(job.setup.arguments.get("boards", ""), str)
        setup = job.setup.replace(boards=None, levels=None) if is_set else job.setup
        env = wrapped(setup.make(), job.wrappers)
        env.reset(seed=scrambled("another deal", job.seed_of(block)))
    return make_policy(entrant.source, env, job.seed_of(block), device=job.device)


class Contestant(contextlib.ExitStack):
    """An entrant with its policy and environments, which it keeps from block to block."""

    def __init__(self, job: Job, entrant: Entrant, first_block: int) -> None:
        super().__init__()
        bare = job.setup.make()
        self._tap = tapped(bare) if job.records else bare
        self._env = self.enter_context(wrapped(self._tap, job.wrappers))
        spaces = [(each.observation_space, each.action_space) for each in (self._env, bare)]
        if entrant.is_named and not is_users(entrant.source) and spaces[0] != spaces[1]:
            job, self._env = dataclasses.replace(job, wrappers=()), self._tap
        self._job, self._entrant = job, entrant
        self._policy, self._built_for = (
            policy_for(entrant, job, self._env, first_block),
            first_block,
        )
        self._is_class = entrant.is_named and names_a_class(entrant.source, self._policy)
        self._player: Any = None

    def _seated(self, games: int) -> Any:
        """Only our own wrappers are known to take a batch. Under others, games go one by one."""
        job, label, tap = self._job, self._entrant.label, self._tap
        player: Any = SinglePlayer(self._env, self._policy, label)
        layers = layers_over(tap, self._env)
        if hasattr(self._policy, "act_batch") and all(map(is_our_wrapper, layers)):
            size = min(games, MOST_GAMES_AT_ONCE, _MOST_MASK_BYTES // job.setup.task.action_count)
            tap = job.setup.make_vec(size, autoreset_mode="disabled")
            self.callback(tap.close)
            tap = tapped(tap) if job.records else tap
            player = BatchPlayer(wrapped(tap, job.wrappers), self._policy, label)
        return Recorder(player, tap) if job.records else player

    def play(self, blocks: list[int], advance: Callable[[int], object] = int) -> list[Line]:
        """Several blocks go together only for a policy whose games that cannot change."""
        job, entrant = self._job, self._entrant
        if job.in_blocks and hasattr(self._policy, "reseed"):
            self._policy.reseed(job.seed_of(blocks[0]))
        elif self._is_class and self._built_for != blocks[0]:
            self._policy, self._player = policy_for(entrant, job, self._env, blocks[0]), None
        self._built_for = -1
        numbers = [number for block in blocks for number in job.games_of(block)]
        full = min(len(blocks) * BLOCK, job.schedule.episodes) if job.in_blocks else len(numbers)
        self._player = self._player or self._seated(full)
        return [line for lines in self._score(numbers, advance) for line in lines]

    def _score(self, numbers: list[int], advance: Callable[[int], object]) -> Iterator[list[Line]]:
        job, player, (label, run, _) = self._job, self._player, self._entrant
        about = {} if run is None else {"run": run}
        for first in range(0, len(numbers), player.size):
            starts = list(map(job.schedule.start, numbers[first : first + player.size]))
            lines = score_games(player, starts, label, job.blunders)
            track = getattr(self._policy, "track", None)
            for line in lines:
                line.update(about, track=track if track in TRACKS else None)
            if job.records:
                player.add_moves(lines)
            advance(len(lines))
            yield lines
