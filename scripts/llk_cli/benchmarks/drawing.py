"""Frames: those of `render`, and those of `Pixels`."""

import statistics
import time
from collections.abc import Iterator

import gymnasium as gym

from llk_cli.benchmarks.stepping import random_steps, recorded_actions
from llk_cli.benchmarks.timing import Bench, Row, rate_of, replay
from llk_env.core import extras
from llk_env.wrappers import Pixels


def frame(bench: Bench) -> Iterator[Row]:
    env = gym.make(bench.env_id, render_mode="rgb_array", **bench.arguments)
    actions, seconds = recorded_actions(bench, env, bench.size(600)), []
    env.reset(seed=bench.seed)
    try:
        env.render()
    except extras.MissingExtraError as error:
        yield {"env": bench.env_id, "skipped": str(error)}
        return
    for action in actions:
        if env.step(action)[2]:
            env.reset()
        began = time.perf_counter()
        env.render()
        seconds.append(time.perf_counter() - began)
    mean = statistics.fmean(seconds)
    yield {
        "env": bench.env_id,
        "mean_ms": round(1000 * mean, 2),
        "mean_cartpole_steps": round(mean * bench.cartpole()()),
    }


def pixels(bench: Bench) -> Iterator[Row]:
    """Each frame's time includes its step."""
    try:
        envs = Pixels(gym.make_vec(bench.env_id, 256, **bench.arguments), cell=8)
    except extras.MissingExtraError as error:
        yield {"env": bench.env_id, "skipped": str(error)}
        return
    steps = list(random_steps(bench, bench.env_id, bench.arguments, 256, bench.size(200)))

    def play_batch() -> None:
        envs.reset(seed=bench.seed)
        for actions in steps:
            _held_as_a_learner_would = envs.step(actions)

    env = gym.make(bench.env_id, **bench.arguments)
    actions, large = recorded_actions(bench, env, bench.size(1000)), Pixels(env, cell=80)
    for boards, cell, timing in (
        (256, 8, rate_of(play_batch, 1, 256 * len(steps))),
        (1, 80, lambda: replay(large, actions, bench.seed)),
    ):
        yield {
            "env": bench.env_id,
            "boards": boards,
            "cell": cell,
            **bench.in_cartpole_steps(timing),
        }
