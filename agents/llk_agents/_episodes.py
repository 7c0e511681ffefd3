"""Which boards a policy is given, and its play of one of them."""

import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import gymnasium as gym

from llk_agents._policies import Policy, checked_action
from llk_env import LianLianKanEnv, _checks
from llk_env._checks import Array
from llk_env._registry import checked_id


class Start(NamedTuple):
    """What to pass to `reset`. The seed also decides any shuffles."""

    seed: int
    board_index: int | None

    @property
    def options(self) -> dict[str, int] | None:
        return None if self.board_index is None else {"board_index": self.board_index}

    def __str__(self) -> str:
        return (
            f"the board of seed {self.seed}"
            if self.options is None
            else f"board {self.board_index}"
        )


class Step(NamedTuple):
    """What `env.step` returned, after the action and the seconds spent choosing it."""

    action: int
    seconds: float
    observation: Array
    reward: float
    terminated: bool
    truncated: bool
    info: dict[str, Any]


def make_env(env_id: str, arguments: dict[str, Any]) -> gym.Env[Any, Any]:
    name = checked_id("env", env_id)
    LianLianKanEnv(preset=name, **arguments)  # gym.make would bury a TypeError in its own text
    return gym.make(name, **arguments)


def starts(game: LianLianKanEnv, episodes: int | None, seed: int, default: int) -> list[Start]:
    """Each of the environment's `boards` at most once, in order; or deals from seed, seed + 1..."""
    seed, available = _checks.integer("seed", seed, 0), game.board_count
    count = (available or default) if episodes is None else _checks.integer("episodes", episodes, 1)
    if available is not None and count > available:
        raise ValueError(f"episodes is {count}, but there are {available} boards, each played once")
    return [Start(seed + index, index if available else None) for index in range(count)]


def play(
    env: gym.Env[Any, Any], policy: Policy, name: str, start: Start, first: tuple[Array, Any]
) -> Iterator[Step]:
    """Plays to the end of the episode that `env.reset` began by returning `first`."""
    observation, info = first
    number, over = 0, False
    while not over:
        number += 1
        where = f"policy {name!r} failed on {start}, step {number}"
        before = time.perf_counter()
        action = checked_action(policy, env, observation, info, where)
        step = Step(action, time.perf_counter() - before, *env.step(action))  # type: ignore[arg-type]
        observation, info, over = step.observation, step.info, step.terminated or step.truncated
        yield step
