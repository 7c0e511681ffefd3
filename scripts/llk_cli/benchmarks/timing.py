"""Timing beside `CartPole-v1`, which is measured in the same run."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np

from llk_env import Setup

Row = dict[str, Any]
Timing = Callable[[], float]  # runs once, and returns how many a second


def rate_of(work: Callable[[], object], repeats: int, each: int = 1) -> Timing:
    """Makes a timing of `work`, which does `each` things in one call."""

    def timing() -> float:
        began = time.perf_counter()
        for _ in range(repeats):
            work()
        return repeats * each / (time.perf_counter() - began)

    return timing


def replay_timing(env: gym.Env[Any, Any], actions: list[int], seed: int) -> Timing:
    def play() -> None:
        env.reset(seed=seed)
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()

    return rate_of(play, 1, len(actions))


@dataclass
class Bench:
    """What to measure. `quick` trades accuracy for time."""

    setup: Setup
    seed: int = 0
    quick: bool = False

    def size(self, full: int) -> int:
        return max(1, full // 20) if self.quick else full

    def games(self, *others: str) -> list[Setup]:
        """Lists its own game and, unless it is quick, those of some names such as "Gravity-6x6"."""
        ids = [] if self.quick else [f"LianLianKan-{name}-v0" for name in others]
        return [self.setup, *(Setup(each) for each in ids if each != self.setup.env_id)]

    def _cartpole_timing(self) -> Timing:
        actions = np.random.default_rng(self.seed).integers(2, size=self.size(20_000)).tolist()
        return replay_timing(gym.make("CartPole-v1"), actions, self.seed)

    def cartpole(self) -> float:
        """Measures CartPole's steps a second, just now."""
        timing = self._cartpole_timing()
        return statistics.median(timing() for _ in range(5))

    def medians(self, timing: Timing) -> tuple[float, float]:
        """Measures a rate and CartPole's. The two take turns, so that a busy moment slows both."""
        cartpole = self._cartpole_timing()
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
