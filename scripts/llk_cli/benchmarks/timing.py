"""Timing beside `CartPole-v1`, which is measured in the same run."""

import os
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from typing import Any

import gymnasium as gym
import numpy as np

from llk_env.core import extras

Row = dict[str, Any]
Timing = Callable[[], float]  # runs once, and returns how many a second


def replay(env: gym.Env[Any, Any], actions: list[int], seed: int) -> float:
    env.reset(seed=seed)
    began = time.perf_counter()
    for action in actions:
        _, _, terminated, truncated, _ = env.step(action)
        if terminated or truncated:
            env.reset()
    return len(actions) / (time.perf_counter() - began)


def rate_of(work: Callable[[], object], repeats: int, each: int = 1) -> Timing:
    """`work` does `each` things."""

    def timing() -> float:
        began = time.perf_counter()
        for _ in range(repeats):
            work()
        return repeats * each / (time.perf_counter() - began)

    return timing


def on_one_core(rows: Callable[["Bench"], list[Row]], bench: "Bench") -> list[Row]:
    """Measures in a process of its own, held to one core before any library counts them."""
    with ProcessPoolExecutor(1, get_context("spawn"), _take_one_core) as pool:
        return pool.submit(rows, bench).result()


def with_extra(extra: str, rows: Callable[["Bench"], list[Row]], bench: "Bench") -> Iterator[Row]:
    """`on_one_core`, or a row that says which extra is missing."""
    try:
        extras.require(extra, "this part")
    except extras.MissingExtraError as error:
        yield {"skipped": str(error)}
        return
    yield from on_one_core(rows, bench)


def _take_one_core() -> None:
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})


@dataclass
class Bench:
    """What to measure. `quick` trades accuracy for time."""

    env_id: str
    arguments: dict[str, Any]
    seed: int = 0
    quick: bool = False

    def size(self, full: int) -> int:
        return max(1, full // 20) if self.quick else full

    def games(self, others: tuple[str, ...]) -> list[tuple[str, dict[str, Any]]]:
        rest = [env_id for env_id in others if env_id != self.env_id and not self.quick]
        return [(self.env_id, self.arguments), *((env_id, {}) for env_id in rest)]

    def cartpole(self) -> Timing:
        env = gym.make("CartPole-v1")
        actions = np.random.default_rng(self.seed).integers(2, size=self.size(20_000)).tolist()
        return lambda: replay(env, actions, self.seed)

    def medians(self, timing: Timing) -> tuple[float, float]:
        """Its rate and CartPole's. The two take turns, so that a busy moment slows both."""
        cartpole = self.cartpole()
        timing()
        rounds = [(timing(), cartpole()) for _ in range(1 if self.quick else 7)]
        ours, theirs = (statistics.median(rates) for rates in zip(*rounds, strict=True))
        return ours, theirs

    def beside_cartpole(self, timing: Timing, unit: str = "steps") -> Row:
        ours, theirs = self.medians(timing)
        return {
            f"{unit}_per_second": round(ours),
            "cartpole_per_second": round(theirs),
            "times_cartpole": round(ours / theirs, 1),
        }

    def in_cartpole_steps(self, timing: Timing) -> Row:
        ours, theirs = self.medians(timing)
        return {"microseconds": round(1e6 / ours, 1), "cartpole_steps": round(theirs / ours, 1)}
