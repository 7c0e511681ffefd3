"""Steps, memory and the time to start."""

import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Iterator
from typing import Any

import numpy as np

from llk_cli.benchmarks.timing import Bench, Row, Timing, rate_of, replay_timing
from llk_env import Setup
from llk_env.core.types import Array

_COMPACT = ("Gravity-8x8", "Hidden-8x8", "Gravity-8x18", "Hidden-8x18", "Inward-8x12")
_FIRST_STEP = """
import time; began = time.perf_counter()
import gymnasium, llk_env
from numba.core import event
with event.install_recorder("numba:compile") as compiled:
    env = gymnasium.make("LianLianKan-v0"); env.reset(); env.step(0)
print(time.perf_counter() - began, len(compiled.buffer))
"""


def recorded_actions(bench: Bench, env: Any, steps: int) -> list[int]:
    generator = np.random.default_rng(bench.seed)
    actions = []
    env.reset(seed=bench.seed)
    for _ in range(steps):
        actions.append(int(generator.choice(env.unwrapped.legal_actions())))
        if env.step(actions[-1])[2]:
            env.reset()
    return actions


def single(bench: Bench) -> Iterator[Row]:
    for setup in bench.games("8x18", "Gravity-8x18"):
        env = setup.make()
        timing = replay_timing(env, recorded_actions(bench, env, bench.size(40_000)), bench.seed)
        yield {"env": setup.env_id, **bench.beside_cartpole(timing)}


def batch(bench: Bench) -> Iterator[Row]:
    for boards in (16, 1024) if bench.quick else (16, 256, 1024, 4096, 10_240):
        yield batch_row(bench, bench.setup, boards, "dense", 1)
    for boards in (1024,) if bench.quick else (1024, 4096, 10_240):
        for threads in (1, 2):
            yield batch_row(bench, bench.setup, boards, "compact", threads)
    for setup in bench.games("Gravity-6x6", "8x18", "Gravity-8x18")[1:]:
        yield batch_row(bench, setup, 1024, "dense", 1)
    for setup in bench.games(*_COMPACT)[1:]:
        yield batch_row(bench, setup, 1024, "compact", 1)


def batch_row(bench: Bench, setup: Setup, boards: int, masks: str, threads: int) -> Row:
    steps = min(max(bench.size(400_000) // boards, bench.size(150)), 5000)
    recorded = list(random_steps(bench, setup, boards, steps))
    row = {"env": setup.env_id, "boards": boards, "masks": masks, "threads": threads}
    with contextlib.closing(setup.make_vec(boards, masks=masks, threads=threads)) as envs:
        row |= bench.beside_cartpole(batch_timing(envs, recorded, bench.seed))
    tracemalloc.start()
    with contextlib.closing(setup.make_vec(boards, masks=masks, threads=threads)) as envs:
        batch_timing(envs, recorded[:3], bench.seed)()
    row["bytes_per_board"] = tracemalloc.get_traced_memory()[1] // boards
    tracemalloc.stop()
    return row


def weighted(bench: Bench) -> Iterator[Row]:
    """Compares a batch that draws its levels by weight with one that draws them uniformly."""
    boards, levels = 1024, bench.size(100_000)
    setup = bench.setup.replace(boards=None, levels=levels)
    weights = np.random.default_rng(bench.seed).random(levels)
    timings = []
    for each in (None, weights):
        envs = setup.make_vec(boards, masks="compact")
        envs.set_board_weights(each)
        recorded = list(_random_steps_of(envs, bench.seed, bench.size(400)))
        timings.append(batch_timing(envs, recorded, bench.seed))
    rounds = [timings[0]() / timings[1]() for _ in range(1 if bench.quick else 15)]
    setting = bench.in_cartpole_steps(rate_of(lambda: envs.set_board_weights(weights), 20))
    yield {
        "env": setup.env_id,
        "boards": boards,
        "levels": levels,
        "times_as_long_as_uniform": round(statistics.median(rounds), 2),
        "setting_in_cartpole_steps": setting["cartpole_steps"],
    }


def batch_timing(envs: Any, recorded: list[Array], seed: int) -> Timing:
    def timing() -> float:
        envs.reset(seed=seed)
        began = time.perf_counter()
        for actions in recorded:
            _held_as_a_learner_would = envs.step(actions)
        return envs.num_envs * len(recorded) / (time.perf_counter() - began)

    return timing


def random_steps(
    bench: Bench, setup: Setup, boards: int, steps: int, masks: str = "compact"
) -> Iterator[Array]:
    return _random_steps_of(setup.make_vec(boards, masks=masks), bench.seed, steps)


def _random_steps_of(envs: Any, seed: int, steps: int) -> Iterator[Array]:
    generator, boards = np.random.default_rng(seed), envs.num_envs
    _, info = envs.reset(seed=seed)
    for _ in range(steps):
        # A board that has just ended has no legal pair, and its action is ignored.
        places = generator.integers(np.maximum(info["legal_count"], 1))
        actions = np.maximum(info["legal_actions"][range(boards), places], 0).astype(np.int64)
        info = envs.step(actions)[4]
        yield actions


def memory(bench: Bench) -> Iterator[Row]:
    """Measures what Python and numpy hold. The kernels allocate nothing."""
    boards = 1000
    steps = bench.size(10_000)
    next(random_steps(bench, bench.setup, boards, 1, "both"))  # compiles
    tracemalloc.start()
    try:
        for done, _ in enumerate(random_steps(bench, bench.setup, boards, steps, "both"), 1):
            if done in (steps // 10, steps // 2, steps):
                held, _ = tracemalloc.get_traced_memory()
                yield {"steps": done * boards, "held_mib": round(held / 2**20, 1)}
    finally:
        tracemalloc.stop()


def start(bench: Bench) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as cache:
        for occasion, processes, folder in (
            ("first use, compiling", 1, "a"),
            ("later", 1, "a"),
            ("first use, compiling", 4, "b"),
        ):
            settings = os.environ | {"NUMBA_CACHE_DIR": os.path.join(cache, folder)}
            command = [sys.executable, "-c", _FIRST_STEP]
            started = [
                subprocess.Popen(command, env=settings, stdout=subprocess.PIPE)
                for _ in range(processes)
            ]
            printed = [each.communicate()[0].split() for each in started]
            seconds, compiles = np.array(printed, float).T
            yield {
                "start": occasion,
                "processes": processes,
                "of_them_compiling": int(np.count_nonzero(compiles)),
                "seconds_to_first_step": round(float(seconds.max()), 2),
                "cartpole_steps": int(round(seconds.max() * bench.cartpole(), -3)),
            }
