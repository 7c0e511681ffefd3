"""Compares policies on the same boards."""

import contextlib
import dataclasses
import functools
import math
import os
import pickle
import uuid
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import cloudpickle

from llk_agents.evaluation.folders.description import describe, with_stored_deals
from llk_agents.evaluation.folders.writing import ResultsFolder
from llk_agents.evaluation.games import PolicyGames, with_blunders
from llk_agents.evaluation.labels import Labelled, Policies, runs_in
from llk_agents.evaluation.lines import Line
from llk_agents.evaluation.player import Player, introduced
from llk_agents.evaluation.results import Evaluation
from llk_agents.evaluation.schedule import Schedule
from llk_agents.evaluation.scored_game import setup_for
from llk_agents.evaluation.wrapping import wrapper_names
from llk_agents.pool import map_unordered, worker_count
from llk_env.core import checks
from llk_env.core.progress import progress_bar
from llk_env.wrappers.base import Wrapper

_DEFAULT_EPISODES = 1000
_Task = tuple[int, list[int]]  # a policy's place in the list, and some of its blocks


def evaluate(
    policies: Policies,
    env_id: str | None = None,
    *,
    episodes: int | None = None,
    seed: int = 0,
    wrappers: Sequence[Wrapper] = (),
    blunders: bool = False,
    progress: bool = False,
    out: str | os.PathLike[str] | None = None,
    resume: bool = False,
    overwrite: bool = False,
    workers: int | None = None,
    shard: tuple[int, int] | None = None,
    ray_address: str | None = None,
    device: str = "cpu",
    **arguments: Any,
) -> Evaluation:
    """Plays every policy on the same boards.

    Games are played in blocks of 50. Before each block, the global random generators are seeded,
    and the policy's `reseed(seed)` is called if it has one. So a game depends only on the policy,
    the board and `seed`, provided that a policy with a generator of its own has `reseed`.

    After Ctrl-C, the exception's attribute `finished` has the results of the policies that ended.

    Args:
        policies: One policy, a list of them, or a dict by label. A policy is a name for
            `make_policy`, a callable, an object with `act_batch`, or an SB3 model. Under one label,
            a list or a dict by seed holds several runs of one method.
        env_id: One of ours, or a variant that you have registered. By default it is the game of
            the runs among the policies, or else `LianLianKan-v0`.
        episodes: By default each of `boards` once, or 1,000 deals. At most ten million.
        seed: Chooses the deals and the policies' seeds. The deals are not those of `reset(seed=i)`,
            of any dataset that we write, or of another `seed`.
        wrappers: The wrappers that your policies were trained with, the innermost first.
            Built-in policies and the runs of `llk train` always play without them.
        blunders: Also find the move that lost each lost game.
        progress: Show a bar, if standard error is a terminal.
        out: A results folder, in which each block of games is stored as it ends.
        resume: Play only the games that `out` lacks. Use it if your policy has not changed.
        overwrite: Play every game again, and then replace all the runs of the label in `out`. A
            dict with a single seed replaces only that run.
        workers: How many processes play.
        shard: `(i, n)` plays only every n-th block, from block i.
        ray_address: Play the blocks as tasks of this Ray cluster.
        device: Where the networks of built-in policies, runs and zips are placed.
        **arguments: For the environment, such as `boards="test"`.
    """
    runs = runs_in(policies, numbered=out is None)
    setup = setup_for(runs, env_id, arguments)
    schedule = Schedule.of(setup, episodes, seed, _DEFAULT_EPISODES).for_scoring()
    _check_storing(out, resume, overwrite, shard)
    if blunders and setup.task.shuffles:
        raise ValueError("blunders needs shuffles=0: with a shuffle left, no move is sure to lose")
    if ray_address and device.startswith("cuda:"):
        raise ValueError(f"Ray chooses each task's GPU, so give the device as cuda, not {device}")
    if out is not None:
        schedule = with_stored_deals(schedule, Path(out))
    blocks = _blocks_of(schedule, shard)
    job = _Job(schedule, runs, wrappers, device, blunders)
    is_here = worker_count(workers) == 1 and ray_address is None
    names = wrapper_names(schedule.played, wrappers)
    played: list[PolicyGames] = []
    count = sum(len(schedule.games_of(block)) for block in blocks)

    def finished() -> Evaluation:
        unfinished = {games.label for games in played if len(games) < count}
        return Evaluation.of(schedule, [each for each in played if each.label not in unfinished])

    with contextlib.ExitStack() as stack:
        # Policies are loaded here first, so that a bad one is refused before any game is played.
        here = job if is_here else dataclasses.replace(job, device="cpu" if ray_address else device)
        stack.callback(here.close)
        for index, run in enumerate(runs):
            if is_here or not run.source.code:
                source = here.player(index).source
            else:  # the user's code may need what only the nodes of a cluster have
                source = run.source if ray_address else run.source.loaded()
            about = introduced(run, source, setup, names)
            played.append(PolicyGames(about, schedule.first_seed, blunders))
        play = job.play if is_here else _in_a_worker(job)
        folder = None if out is None else ResultsFolder(Path(out))
        if folder:
            stack.callback(folder.close)
            folder.enter(describe(schedule), played, runs, resume, overwrite)
            for games in played:
                stored = folder.lines_of(games.about, blocks)
                games.add(with_blunders(stored, schedule) if blunders else stored)
        tasks = _tasks(here, played, blocks, worker_count(workers))
        total = count * len(runs)
        done = sum(map(len, played))
        bar = stack.enter_context(progress_bar(total, "", progress, unit="game", initial=done))
        results = map_unordered(play, tasks, workers, ray_address, needs_gpu=device == "cuda")
        try:
            for (index, _), lines in stack.enter_context(contextlib.closing(results)):
                games = played[index]
                lines = [line for line in lines if not games.has(line)]
                if folder:
                    folder.add(games.about, lines)
                games.add(lines)
                if folder and len(games) == count:
                    folder.finish(games.about)
                bar.set_description(checks.printable(games.label), refresh=False)
                bar.update(len(lines))
        except KeyboardInterrupt as stop:
            vars(stop)["finished"] = finished()
            raise
    return finished()


def _check_storing(out: Any, resume: bool, overwrite: bool, shard: Any) -> None:
    if resume and overwrite:
        raise ValueError("choose either resume or overwrite")
    if out is None and (resume or overwrite):
        raise ValueError("resume and overwrite are about a results folder; name one with out")
    if overwrite and shard is not None:
        raise ValueError(
            "overwrite cannot go with shard, as one shard cannot replace all the old games; "
            "play the shards into a new folder"
        )


def _blocks_of(schedule: Schedule, shard: Any) -> range:
    if shard is None:
        return schedule.blocks
    if not (isinstance(shard, tuple | list) and len(shard) == 2):
        raise TypeError(f"shard must be (index, count), got {checks.shown(shard)}")
    count = checks.integer("the number of shards", shard[1], 1)
    return schedule.blocks[checks.integer("the shard", shard[0], 0, count - 1) :: count]


@dataclasses.dataclass
class _Job:
    """All that a process needs to play any block of any of the policies."""

    schedule: Schedule
    runs: list[Labelled]
    wrappers: Sequence[Wrapper]
    device: str
    blunders: bool
    players: dict[int, Player] = dataclasses.field(default_factory=dict, init=False)

    def player(self, index: int) -> Player:
        if index not in self.players:
            run = self.runs[index]
            self.players[index] = Player(self.schedule, run, self.wrappers, self.device)
        return self.players[index]

    def play(self, task: _Task) -> list[Line]:
        lines = self.player(task[0]).play(task[1])
        return list(with_blunders(lines, self.schedule)) if self.blunders else lines

    def close(self) -> None:
        for player in self.players.values():
            player.close()


def _tasks(job: _Job, played: list[PolicyGames], blocks: range, workers: int) -> Iterator[_Task]:
    for index, games in enumerate(played):
        left = [block for block in blocks if not games.has_all(job.schedule.games_of(block))]
        most = job.players[index].blocks_at_once if index in job.players else 1
        size = max(1, min(most, math.ceil(len(left) / workers)))
        yield from ((index, left[at : at + size]) for at in range(0, len(left), size))


def _in_a_worker(job: _Job) -> Callable[[_Task], list[Line]]:
    try:
        # The random id keeps a worker from taking this job for an earlier one that it has cached.
        packed = cloudpickle.dumps((uuid.uuid4(), job))
    except Exception as error:
        raise ValueError(
            f"a policy or a wrapper cannot be sent to a worker ({error}); "
            "name it as file.py:name, or a model as its zip"
        ) from error
    return lambda task: _unpacked(packed).play(task)


@functools.lru_cache(maxsize=1)
def _unpacked(packed: bytes) -> _Job:
    """Unpickles a worker's job, and keeps it, so that each policy is built once."""
    return pickle.loads(packed)[1]
