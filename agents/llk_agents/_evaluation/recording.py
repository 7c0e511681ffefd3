"""Notes what reaches the game itself, beneath any wrappers, so that it can be replayed."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import VectorEnv, VectorWrapper

from llk_agents._evaluation.episodes import Player, Start
from llk_env.toolkit import Array, Info


class _Tap:
    env: Any
    actions: list[Any]

    def step(self, action: Any) -> Any:
        result = self.env.step(action)
        self.actions.append(np.array(action))
        return result


class _SingleTap(_Tap, gym.Wrapper[Any, Any, Any, Any]):
    pass


class _BatchTap(_Tap, VectorWrapper):
    pass


def tapped(env: Any) -> Any:
    """The environment, with a list `actions` to which each step adds its own."""
    tap = (_BatchTap if isinstance(env, VectorEnv) else _SingleTap)(env)
    tap.actions = []
    return tap


class Recorder:
    """A player that keeps the moves of its games. `tap` lies beneath the player's wrappers."""

    def __init__(self, player: Player, tap: Any) -> None:
        self._player, self._tap = player, tap
        self.size, self.env, self.policy, self.is_new = player.size, player.env, player.policy, True
        self._may_shuffle = not isinstance(tap, VectorEnv) and tap.unwrapped.task.shuffles > 0

    def reset(self, starts: list[Start]) -> tuple[Any, Info]:
        self._tap.actions.clear()
        self._shuffles: list[int] = []
        self._replies: list[Any] = []
        return self._player.reset(starts)

    def choose(self, seen: tuple[Any, Info], running: Array, step: int) -> tuple[Any, float]:
        played, shuffles = len(self._tap.actions), self._shuffles_left()
        choice = self._player.choose(seen, running, step)
        del self._tap.actions[played:]  # the policy may have looked ahead in the game itself
        self._shuffles += [played] * (shuffles - self._shuffles_left())
        return choice

    def _shuffles_left(self) -> int:
        return self._tap.unwrapped.get_state()["shuffles_left"] if self._may_shuffle else 0

    def step(self, action: Any, running: Array) -> tuple[Any, Any, Any, Any, Info]:
        each = action if isinstance(self._tap, VectorEnv) else [action]
        if isinstance(each[0], str):
            self._replies.append(each)
        return self._player.step(action, running)

    def add_moves(self, lines: list[dict[str, Any]]) -> None:
        """To the rows of the games just played."""
        actions = np.reshape(self._tap.actions, (-1, self.size)).T.tolist()
        for game, line in enumerate(lines):
            line["actions"] = actions[game][: line["steps"] if self.size > 1 else None]
            if self._shuffles:
                line["shuffles"] = self._shuffles
            if self._replies:
                line["replies"] = [each[game] for each in self._replies[: line["steps"]]]
