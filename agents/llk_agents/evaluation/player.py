"""The one loop in which a policy plays, for evaluations, datasets and watching alike."""

import secrets
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, cast

import numpy as np

from llk_agents.evaluation.labels import Labelled
from llk_agents.evaluation.lines import Line, Outcome
from llk_agents.evaluation.schedule import BLOCK, Schedule, scrambled, seeded
from llk_agents.evaluation.stand_in import StandIn
from llk_agents.evaluation.turns import ManyGames, OneGame
from llk_agents.evaluation.wrapping import wrapper_layers
from llk_agents.policies.loading import build_policy, warn_of_misfit
from llk_agents.policies.sources import Source
from llk_agents.tracks import SEARCH, TRACKS
from llk_env import Setup
from llk_env.core.types import Array
from llk_env.wrappers.base import Wrapper, is_ours, wrapped

_MOST_BLOCKS_AT_ONCE, _MOST_MASK_BYTES = 20, 2**24


class _Log(NamedTuple):
    """The steps of some games. Each field has a row for each step, and a column for each game."""

    running: Array
    reward: Array
    illegal: Array
    pairs_left: Array
    won: Array


def introduced(run: Labelled, source: Source, setup: Setup, wrappers: list[str]) -> dict[str, Any]:
    """Describes a policy whose `source` has been loaded, and warns if it learned another game."""
    warn_of_misfit(source, setup.env_id, setup.task)
    return run._replace(source=source).identity(setup, wrappers)


class Player:
    """A policy with its environments. A block's games do not depend on what it played before.

    With `one_move`, each game stops at the first pair that the policy names, legal or not.
    """

    def __init__(
        self,
        schedule: Schedule,
        labelled: Labelled,
        wrappers: Sequence[Wrapper] = (),
        device: str = "cpu",
        one_move: bool = False,
    ) -> None:
        self._one_move = one_move
        self._schedule, self._labelled, self._device = schedule, labelled, device
        self._setup, self._wrappers = schedule.played, wrappers
        if labelled.source.is_ours:
            self._wrappers = ()
            # A batch makes compact masks faster than dense ones.
            self._setup = self._setup.replace(masks="compact")
        self._single = OneGame(self._setup, self._wrappers, labelled)
        layers = wrapper_layers(self._single.env, self._single.recorder)
        # Only our own wrappers are known to take a batch, and to leave a reset alone.
        self._has_foreign_wrappers = not all(is_ours(type(layer)) for layer in layers)
        self._batches: dict[int, ManyGames] = {}
        self._is_new = True  # whether the policy has yet to be called
        # With hidden tiles, a game's number must not tell which board it is on.
        self._secret = [secrets.token_hex()] if self._setup.task.hidden else []
        with seeded(schedule.policy_seed(0)):
            self.source = labelled.source.loaded()
        self._is_class = isinstance(self.source.found, type)
        self._single.is_shared = self._is_class and not self._setup.task.hidden
        self._policys_env = self._single.env
        if self._is_class and self._setup.task.hidden:
            self._policys_env = wrapped(StandIn(self._single.env.unwrapped), wrappers)
        self._build(0)

    def _build(self, block: int) -> None:
        seed = self._schedule.policy_seed(block)
        with self.source.imports(), seeded(seed):
            self._policys_env.action_space.seed(seed)
            self.policy = build_policy(self.source, self._policys_env, seed, self._device)
        self._unplayed_block: int | None = block

    @property
    def blocks_at_once(self) -> int:
        """How many blocks it may play as one batch.

        That is more than one only for a built-in policy whose moves do not depend on the batch.
        """
        is_exact = self.source.is_ours and getattr(self.policy, "is_exact", False)
        return _MOST_BLOCKS_AT_ONCE if is_exact else 1

    def play(self, blocks: Sequence[int]) -> list[Line]:
        seed = self._schedule.policy_seed(blocks[0])
        is_used = self._unplayed_block != blocks[0]
        if self._is_class and is_used and not hasattr(self.policy, "reseed"):
            self._build(blocks[0])
        self._unplayed_block = None
        numbers = [number for block in blocks for number in self._schedule.games_of(block)]
        games = self._games_for(min(len(blocks) * BLOCK, self._schedule.episodes))
        with self.source.imports(), seeded(seed):
            self._policys_env.action_space.seed(seed)
            if hasattr(self.policy, "reseed"):
                self.policy.reseed(seed)
            groups = (numbers[at : at + games.size] for at in range(0, len(numbers), games.size))
            return [line for group in groups for line in self._play_together(games, group)]

    def lines(self) -> Iterator[Line]:
        """Plays the whole schedule, and yields its games in order."""
        blocks, at_once = self._schedule.blocks, self.blocks_at_once
        for first in range(0, len(blocks), at_once):
            yield from self.play(blocks[first : first + at_once])

    def _games_for(self, count: int) -> OneGame | ManyGames:
        is_alone = self._has_foreign_wrappers or getattr(self.policy, "plays_in_turn", False)
        if is_alone or not hasattr(self.policy, "act_batch"):
            return self._single
        size = min(count, _MOST_MASK_BYTES // self._setup.task.action_count)
        if size not in self._batches:
            self._batches[size] = ManyGames(self._setup, self._wrappers, self._labelled, size)
        return self._batches[size]

    def _play_together(self, games: OneGame | ManyGames, numbers: list[int]) -> Iterator[Line]:
        starts = [self._schedule.start(number) for number in numbers]
        names = [scrambled("game", start.seed, *self._secret) for start in starts]
        seen = games.reset(starts, names)
        if self._has_foreign_wrappers:
            self._single.recorder.check_has_begun(starts[0])
            if self._one_move and self._single.recorder.actions:
                raise ValueError(
                    "a wrapper plays as it resets, so no policy would see the position"
                )
        pairs = np.ravel(seen[1]["pairs_left"])
        running = np.arange(games.size) < len(starts)
        nodes = np.zeros(games.size)
        log: list[tuple[Any, ...]] = []
        chosen, calls = [], []
        while running.any():
            before = _nodes_of(self.policy)
            actions, seconds = games.choose(self.policy, seen, running, len(log))
            if _nodes_of(self.policy) not in (None, before):
                nodes[running] += self._new_nodes(before or 0, int(running.sum()))
            observation, reward, terminated, truncated, info = games.step(actions, running)
            log.append((running, reward, info["illegal"], info["pairs_left"], info["is_success"]))
            chosen.append(actions)
            calls.append(seconds)
            seen = observation, info
            running = running & ~np.logical_or(terminated, truncated)
            if self._one_move:
                running &= np.logical_not(info["illegal"]) & (info["pairs_left"] == pairs)

        steps = _Log(*(np.reshape(each, (len(log), -1)) for each in zip(*log, strict=True)))
        outcomes = _outcomes(steps, pairs, self._seconds(np.array(calls), steps.running))
        moves = games.actions([each["steps"] for each in outcomes])
        for row, number in enumerate(numbers):
            line = self._line(number, outcomes[row], float(nodes[row]), moves[row])
            if games.shuffles:
                line["shuffles"] = games.shuffles
            if isinstance(chosen[0][row], str):
                line["replies"] = [actions[row] for actions in chosen[: line["steps"]]]
            yield line

    def _line(self, number: int, outcome: Outcome, nodes: float, moves: list[int]) -> Line:
        label, run = self._labelled.label, self._labelled.run
        track = getattr(self.policy, "track", None)
        line: Line = {"policy": label, "seed": self._schedule.first_seed + number}
        line |= {"board_index": self._schedule.board_index(number), **outcome, "nodes": None}
        if _nodes_of(self.policy) is not None:
            line["nodes"] = int(nodes) if nodes.is_integer() else nodes
        line |= {"track": track if track in TRACKS else None, "actions": moves}
        return line if run is None else line | {"run": run}

    def _new_nodes(self, before: int, games: int) -> Any:
        """The nodes of the last call, for each running game.

        If the policy does not say how they divide, each game gets an equal share.
        """
        made = self.policy.nodes - before
        own = np.asarray(getattr(self.policy, "last_nodes", ()))
        return own if own.shape == (games,) and own.sum() == made else made / games

    def _seconds(self, calls: Array, played: Array) -> Array:
        """The seconds of each game. A call's time is shared equally among the games in it."""
        shares = calls / played.sum(axis=1)
        # A policy's first call often includes loading or compiling, so we count it as no longer
        # than its second. A search does its real work in the first call, so there it counts in
        # full.
        if self._is_new and len(shares) > 1 and getattr(self.policy, "track", None) != SEARCH:
            shares[0] = min(shares[:2])
        self._is_new = False
        return shares @ played

    def close(self) -> None:
        self._single.env.close()
        for games in self._batches.values():
            games.env.close()


def _outcomes(steps: _Log, pairs: Array, seconds: Array) -> list[Outcome]:
    """The outcome of each game. `pairs` has the number of pairs that each began with."""
    counts = steps.running.sum(axis=0)
    last = counts - 1, np.arange(len(counts))
    columns = {
        "cleared": steps.won[last].astype(bool),
        # Added in order, so that the sum rounds alike in any batch.
        "return": np.where(steps.running, steps.reward, 0).cumsum(axis=0)[-1].astype(float),
        "steps": counts,
        "illegal_moves": (steps.running & steps.illegal).sum(axis=0),
        "pairs_left": steps.pairs_left[last],
        "ms_per_move": (1000 * seconds / np.maximum(counts, 1)).round(6),
        "cleared_share": 1 - steps.pairs_left[last] / pairs,
        "seconds": seconds.round(9),
    }
    rows = zip(*(each.tolist() for each in columns.values()), strict=True)
    return [cast(Outcome, dict(zip(columns, row, strict=True))) for row in rows]


def _nodes_of(policy: Any) -> int | None:
    nodes = getattr(policy, "nodes", None)
    return int(nodes) if isinstance(nodes, int | np.integer) else None
