"""Frames: those of `render`, and those of `Pixels`."""

import statistics
import time
from collections.abc import Iterator

from llk_cli.benchmarks.stepping import batch_timing, random_steps, recorded_actions
from llk_cli.benchmarks.timing import Bench, Row, replay_timing
from llk_env.wrappers import Pixels


def frame(bench: Bench) -> Iterator[Row]:
    env = bench.setup.replace(render_mode="rgb_array").make()
    actions = recorded_actions(bench, env, bench.size(600))
    env.reset(seed=bench.seed)
    env.render()
    seconds = []
    for action in actions:
        if env.step(action)[2]:
            env.reset()
        began = time.perf_counter()
        env.render()
        seconds.append(time.perf_counter() - began)
    mean = statistics.fmean(seconds)
    cost = {"mean_ms": round(1000 * mean, 2), "mean_cartpole_steps": round(mean * bench.cartpole())}
    yield {"env": bench.setup.env_id, **cost}


def pixels(bench: Bench) -> Iterator[Row]:
    """Times the steps of `Pixels`, each with its frame."""
    setup = bench.setup
    steps = list(random_steps(bench, setup, 256, bench.size(200)))
    timing = batch_timing(Pixels(setup.make_vec(256), cell=8), steps, bench.seed)
    yield {"env": setup.env_id, "boards": 256, "cell": 8, **bench.in_cartpole_steps(timing)}
    actions = recorded_actions(bench, setup.make(), bench.size(1000))
    timing = replay_timing(Pixels(setup.make(), cell=80), actions, bench.seed)
    yield {"env": setup.env_id, "boards": 1, "cell": 80, **bench.in_cartpole_steps(timing)}
