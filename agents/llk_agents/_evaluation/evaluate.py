"""Compares policies on the same boards."""

import contextlib
import functools
import math
import os
import pickle
import uuid
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import cloudpickle

from llk_agents._evaluation import folder as files
from llk_agents._evaluation.blocks import BLOCK, MOST_GAMES_AT_ONCE, Contestant, Job
from llk_agents._evaluation.entrants import (
    Entrant,
    Policies,
    entrants_of,
    identity_of,
    label_policies,
)
from llk_agents._evaluation.episodes import Schedule, Wrapper
from llk_agents._evaluation.results import Evaluation, Games, evaluation_of, without_moves
from llk_agents._evaluation.scoring import Line
from llk_agents._policies.loading import is_users
from llk_agents._pool import answers
from llk_agents._progress import progress_bar
from llk_env import DEFAULT_ID, Setup
from llk_env.toolkit import check_fits, checks

_DEFAULT_EPISODES = 1000
_BYTES_PER_ROW = 1200
_Share = tuple[int, list[int]]  # an entrant's number, and some of its blocks


def evaluate(
    policies: Policies,
    env_id: str = DEFAULT_ID,
    *,
    episodes: int | None = None,
    seed: int = 0,
    wrappers: Sequence[Wrapper] = (),
    blunders: bool = False,
    progress: bool = False,
    out: str | os.PathLike[str] | None = None,
    workers: int | None = None,
    shard: tuple[int, int] | None = None,
    ray_address: str | None = None,
    device: str = "cpu",
    **arguments: Any,
) -> Evaluation:
    """Plays every policy on the same boards.

    With `out`, `workers`, `shard` or `ray_address`, games go in blocks of 50, each with a seed of
    its own for the policy. After Ctrl-C, the exception's `finished` has the policies that ended.

    Args:
        policies: Names for `make_policy`, callables, or objects with `act_batch`; in a dict,
            under labels of your own. There a list, or a dict by seed, is one method's runs.
        env_id: One of `llk_env.ENV_IDS` or `llk_env.HIDDEN_IDS`.
        episodes: By default each of `boards` once, or 1,000 deals. At most ten million.
        seed: Episode `i` is reset with `seed + i`. The policies are seeded from `seed`.
        wrappers: Those that your policies were trained with, the innermost first. If they
            change the observations or actions, built-in policies play without them.
        blunders: Also find the move at which each lost game became unwinnable.
        progress: Show a bar, if standard error is a terminal.
        out: A results folder, which gets each block as it ends. Its games are not played again.
        workers: How many processes play.
        shard: `(i, n)` plays only every n-th block, from block i.
        ray_address: Play the blocks as tasks of this Ray cluster.
        device: Where the networks of the built-in policies and of runs are placed.
        **arguments: For the environment, such as `boards="test"`.
    """
    methods = [entrants_of(*each) for each in label_policies(policies)]
    setup = Setup(env_id, **arguments)
    schedule = Schedule.of(setup, episodes, seed, _DEFAULT_EPISODES)
    rows = schedule.episodes * sum(map(len, methods))
    check_fits(_BYTES_PER_ROW * rows, "the result", "play fewer episodes")
    if blunders and (setup.task.rules.moves_tiles or setup.task.shuffles):
        raise ValueError("blunders can be found only in games without gravity or shuffles")
    count = 1 if workers is None else checks.integer("workers", workers, 1, 1024)
    in_blocks = any(each is not None for each in (out, workers, shard, ray_address))
    job = Job(setup, schedule, wrappers, blunders, device, in_blocks, records=out is not None)
    contest = _Contest(job, methods, _blocks_of(job, shard), None if out is None else Path(out))
    try:
        contest.play(workers if ray_address else count, ray_address, progress)
    except KeyboardInterrupt as stop:
        vars(stop)["finished"] = contest.evaluation(env_id)
        raise
    return contest.evaluation(env_id)


def _blocks_of(job: Job, shard: Any) -> range:
    if shard is not None and not (isinstance(shard, tuple | list) and len(shard) == 2):
        raise TypeError(f"shard must be (index, count), got {checks.shown(shard)}")
    count = checks.integer("the number of shards", shard[1], 1) if shard else 1
    first = checks.integer("the shard", shard[0], 0, count - 1) if shard else 0
    return range(first, math.ceil(job.schedule.episodes / BLOCK) if job.in_blocks else 1, count)


class _Contest:
    def __init__(self, job: Job, methods: list[list[Entrant]], blocks: range, out: Path | None):
        self._job, self._methods, self._blocks, self._out = job, methods, blocks, out
        self._entrants = [entrant for runs in methods for entrant in runs]
        self._about = [identity_of(entrant, job.setup) for entrant in self._entrants]
        self._rows: list[dict[int, Line]] = [{} for _ in self._entrants]  # by the game's number
        self._games = sum(len(job.games_of(block)) for block in blocks)
        if out and len({runs[0].label for runs in methods}) < len(methods):
            raise ValueError("two policies have one name; give each its own, in a dict")

    def _read_folder(self, out: Path) -> None:
        description = files.describe(self._job)
        files.prepare(out, description, self._about)
        rows = dict(zip(map(files.key_of, self._about), self._rows, strict=True))
        for _, line in files.read_games(out, files.read_description(out)):
            number, own = (
                line["seed"] - description["seed"],
                rows.get((line["policy"], line.get("run"))),
            )
            if own is not None and number // BLOCK in self._blocks:
                own[number] = without_moves(line)

    def _shares(self, workers: int) -> Iterator[_Share]:
        job = self._job
        for index, (entrant, rows) in enumerate(zip(self._entrants, self._rows, strict=True)):
            left = [each for each in self._blocks if not rows.keys() >= set(job.games_of(each))]
            # A network's sums may round differently in another batch. `greedy` counts exactly.
            is_exact = isinstance(entrant.source, str) and entrant.source == "greedy"
            most = MOST_GAMES_AT_ONCE // BLOCK if is_exact and not job.setup.task.hidden else 1
            size = max(1, min(most, math.ceil(len(left) / workers)))
            yield from ((index, left[at : at + size]) for at in range(0, len(left), size))

    def play(self, workers: int | None, ray_address: str | None, progress: bool) -> None:
        job, is_here = self._job, workers == 1 and ray_address is None
        with contextlib.ExitStack() as stack:
            # Built first, so that a bad name is heard of before any game. Workers build the user's.
            contestants = {
                index: stack.enter_context(Contestant(job, entrant, (*self._blocks[:1], 0)[0]))
                for index, entrant in enumerate(self._entrants)
                if is_here or (entrant.is_named and not is_users(entrant.source))
            }
            if self._out:
                self._read_folder(self._out)
            total, done = self._games * len(self._rows), sum(map(len, self._rows))
            bar = stack.enter_context(progress_bar(total, "", progress, unit="game", initial=done))

            def play_here(share: _Share) -> list[Line]:
                bar.set_description(checks.printable(self._entrants[share[0]].label))
                return contestants[share[0]].play(share[1], bar.update)

            play = play_here if is_here else _in_a_worker(job, self._entrants)
            played = answers(play, self._shares(workers or 1), workers, ray_address)
            for (index, _), lines in stack.enter_context(contextlib.closing(played)):
                self._keep(self._rows[index], lines)
                bar.update(0 if is_here else len(lines))

    def _keep(self, rows: dict[int, Line], lines: list[Line]) -> None:
        blocks: dict[int, dict[int, Line]] = {}
        for line in lines:
            if (number := line["seed"] - self._job.schedule.seed) not in rows:
                blocks.setdefault(number // BLOCK, {})[number] = line
        for block in blocks.values():
            if self._out:
                files.write_games(self._out, list(block.values()))
            rows.update((number, without_moves(line)) for number, line in block.items())

    def evaluation(self, env_id: str) -> Evaluation:
        """Of the policies that have finished."""
        games = (
            Games(about, [*rows.values()])
            for about, rows in zip(self._about, self._rows, strict=True)
        )
        methods = [[next(games) for _ in runs] for runs in self._methods]
        finished = [runs for runs in methods if all(len(run.rows) == self._games for run in runs)]
        return evaluation_of(env_id, files.plain(self._job.setup.changes), finished)


def _in_a_worker(job: Job, entrants: list[Entrant]) -> Any:
    try:
        packed = cloudpickle.dumps((job, entrants))
    except Exception as error:
        raise ValueError(
            f"a policy or a wrapper cannot be sent to a worker ({error}); name it as file.py:name"
        ) from error
    return functools.partial(_play_share, uuid.uuid4().hex, packed)


_KEPT: dict[str, Any] = {}  # in a worker: the evaluation that it serves, with its contestants


def _play_share(token: str, packed: bytes, share: _Share) -> list[Line]:
    if token not in _KEPT:
        _KEPT.clear()
        _KEPT[token] = *pickle.loads(packed), {}
    (job, entrants, contestants), (index, blocks) = _KEPT[token], share
    if index not in contestants:
        contestants[index] = Contestant(job, entrants[index], blocks[0])
    return contestants[index].play(blocks)
