"""Speed and memory, each beside `CartPole-v1` measured in the same run."""

import functools
import os
import statistics
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np
import psutil

from llk_env import Rules, solve
from llk_env.toolkit import Array, MissingExtraError, deal_seeds

Row = dict[str, Any]
Timing = Callable[[], float]  # runs once, and returns steps a second

_GRAVITY_SECONDS = 2.0
_FIRST_STEP = (
    "import time; began = time.perf_counter(); import gymnasium, llk_env; "
    "env = gymnasium.make('LianLianKan-v0'); env.reset(); env.step(0); "
    "print(time.perf_counter() - began)"
)


def _replay(env: gym.Env[Any, Any], actions: list[int], seed: int) -> float:
    env.reset(seed=seed)
    began = time.perf_counter()
    for action in actions:
        _, _, terminated, truncated, _ = env.step(action)
        if terminated or truncated:
            env.reset()
    return len(actions) / (time.perf_counter() - began)


@dataclass
class Benchmarks:
    """Each public method yields the rows of one table. `quick` trades accuracy for time."""

    env_id: str
    arguments: dict[str, Any]
    seed: int = 0
    quick: bool = False

    def _size(self, full: int) -> int:
        return full // 20 if self.quick else full

    def _cartpole(self) -> Timing:
        env = gym.make("CartPole-v1")
        actions = np.random.default_rng(self.seed).integers(2, size=self._size(20_000)).tolist()
        return lambda: _replay(env, actions, self.seed)

    def _beside_cartpole(self, timing: Timing) -> Row:
        """The two take turns, so that a busy moment slows both. The medians are reported."""
        cartpole = self._cartpole()
        timing()
        rounds = [(timing(), cartpole()) for _ in range(1 if self.quick else 7)]
        ours, theirs = (statistics.median(rates) for rates in zip(*rounds, strict=True))
        return {
            "steps_per_second": round(ours),
            "cartpole_per_second": round(theirs),
            "times_cartpole": round(ours / theirs, 1),
        }

    def _games(self, others: tuple[str, ...]) -> list[tuple[str, dict[str, Any]]]:
        rest = [env_id for env_id in others if env_id != self.env_id and not self.quick]
        return [(self.env_id, self.arguments), *((env_id, {}) for env_id in rest)]

    def _recorded(self, env: Any, steps: int) -> list[int]:
        generator, actions = np.random.default_rng(self.seed), []
        env.reset(seed=self.seed)
        for _ in range(steps):
            actions.append(int(generator.choice(env.unwrapped.legal_actions())))
            if env.step(actions[-1])[2]:
                env.reset()
        return actions

    def single(self) -> Iterator[Row]:
        for env_id, arguments in self._games(
            ("LianLianKan-8x18-v0", "LianLianKan-Gravity-8x18-v0")
        ):
            env = gym.make(env_id, **arguments)
            actions = self._recorded(env, self._size(40_000))
            timing = functools.partial(_replay, env, actions, self.seed)
            yield {"env": env_id, **self._beside_cartpole(timing)}

    def batch(self) -> Iterator[Row]:
        others = (
            "LianLianKan-Gravity-6x6-v0",
            "LianLianKan-8x18-v0",
            "LianLianKan-Gravity-8x18-v0",
        )
        main, *rest = self._games(others)
        for boards in (16, 1024) if self.quick else (16, 256, 1024, 4096, 10_240):
            yield self._batch_row(*main, boards, "dense", 1)
        for boards in (1024,) if self.quick else (1024, 4096, 10_240):
            for threads in (1, 2):
                yield self._batch_row(*main, boards, "compact", threads)
        for game in rest:
            yield self._batch_row(*game, 1024, "dense", 1)

    def _batch_row(
        self, env_id: str, arguments: dict[str, Any], boards: int, masks: str, threads: int
    ) -> Row:
        steps = min(max(self._size(400_000) // boards, self._size(150)), 5000)
        recorded = list(self._random_steps(env_id, arguments, boards, steps))

        def make() -> Any:
            return gym.make_vec(env_id, boards, masks=masks, threads=threads, **arguments)

        def timing() -> float:
            envs.reset(seed=self.seed)
            began = time.perf_counter()
            for actions in recorded:
                _held_as_a_learner_would = envs.step(actions)
            return boards * steps / (time.perf_counter() - began)

        envs = make()
        row = {"env": env_id, "boards": boards, "masks": masks, "threads": threads}
        row |= self._beside_cartpole(timing)
        envs.close()
        tracemalloc.start()
        envs = make()
        envs.reset(seed=self.seed)
        for actions in recorded[:3]:
            _held_as_a_learner_would = envs.step(actions)
        row["bytes_per_board"] = tracemalloc.get_traced_memory()[1] // boards
        tracemalloc.stop()
        envs.close()
        return row

    def _random_steps(
        self,
        env_id: str,
        arguments: dict[str, Any],
        boards: int,
        steps: int,
        masks: str = "compact",
    ) -> Iterator[Array]:
        envs = gym.make_vec(env_id, boards, masks=masks, **arguments)
        generator = np.random.default_rng(self.seed)
        _, info = envs.reset(seed=self.seed)
        for _ in range(steps):
            # A board that has just ended has no legal pair, and its action is ignored.
            places = generator.integers(np.maximum(info["legal_count"], 1))
            actions = np.maximum(info["legal_actions"][range(boards), places], 0).astype(np.int64)
            info = envs.step(actions)[4]
            yield actions

    def memory(self) -> Iterator[Row]:
        boards, steps = 1000, self._size(10_000)
        run = self._random_steps(self.env_id, self.arguments, boards, steps, "both")
        for done, _ in enumerate(run, 1):
            if done in (steps // 10, steps // 2, steps):
                resident = psutil.Process().memory_info().rss
                yield {"steps": done * boards, "process_mib": round(resident / 2**20, 1)}

    def solver(self) -> Iterator[Row]:
        cartpole = self._cartpole()
        for env_id, rules, limit in (
            ("LianLianKan-8x18-v0", Rules(), 10.0),
            ("LianLianKan-Gravity-8x18-v0", Rules(gravity="down"), _GRAVITY_SECONDS),
        ):
            boards = deal_seeds(env_id, range(self.seed, self.seed + self._size(300)))
            solve(boards[0], rules, 0)
            began = time.perf_counter()
            verdicts = Counter(solve(board, rules, limit).status for board in boards)
            seconds = (time.perf_counter() - began) / len(boards)
            yield {
                "env": env_id,
                "deals": len(boards),
                "limit_seconds": limit,
                **{status: verdicts[status] for status in ("solved", "unsolvable", "unknown")},
                "mean_ms": round(1000 * seconds, 1),
                "mean_cartpole_steps": round(
                    seconds * statistics.median(cartpole() for _ in range(3))
                ),
            }

    def frame(self) -> Iterator[Row]:
        env = gym.make(self.env_id, render_mode="rgb_array", **self.arguments)
        actions, seconds = self._recorded(env, self._size(600)), []
        env.reset(seed=self.seed)
        try:
            env.render()
        except MissingExtraError as error:
            yield {"env": self.env_id, "skipped": str(error)}
            return
        for action in actions:
            if env.step(action)[2]:
                env.reset()
            began = time.perf_counter()
            env.render()
            seconds.append(time.perf_counter() - began)
        mean = statistics.fmean(seconds)
        yield {
            "env": self.env_id,
            "mean_ms": round(1000 * mean, 2),
            "mean_cartpole_steps": round(mean * self._cartpole()()),
        }

    def start(self) -> Iterator[Row]:
        with tempfile.TemporaryDirectory() as cache:
            for occasion in ("first use, compiling", "later"):
                output = subprocess.check_output(
                    [sys.executable, "-c", _FIRST_STEP], env=os.environ | {"NUMBA_CACHE_DIR": cache}
                )
                yield {"start": occasion, "seconds_to_first_step": round(float(output), 2)}


SECTIONS = ("single", "batch", "memory", "solver", "frame", "start")
