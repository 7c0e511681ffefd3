"""The built-in policies that need no network."""

from collections import deque
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from llk_agents._lookahead import Lookahead
from llk_env import LianLianKanEnv, apply_move, solve
from llk_env._checks import Array

Info = Mapping[str, Any]


def legal_actions(info: Info) -> Array:
    """The legal actions, from either form of mask."""
    if "legal_actions" in info:
        legal: Array = info["legal_actions"][: info["legal_count"]]
    else:
        legal = np.flatnonzero(info["action_mask"].astype(bool))
    if not len(legal):
        raise ValueError("there is no legal pair to choose: the episode is over")
    return legal


class Random:
    def __init__(self, env: LianLianKanEnv, seed: int) -> None:
        self._generator = np.random.default_rng(seed)

    def __call__(self, observation: Array, info: Info) -> int:
        legal = legal_actions(info)
        return int(legal[self._generator.integers(len(legal))])


class First:
    def __init__(self, env: LianLianKanEnv, seed: int) -> None:
        pass

    def __call__(self, observation: Array, info: Info) -> int:
        return int(legal_actions(info)[0])


class Greedy:
    def __init__(self, env: LianLianKanEnv, seed: int) -> None:
        self._lookahead = Lookahead(env.observation_space.shape or (), env.rules, seed)

    def __call__(self, observation: Array, info: Info) -> int:
        legal_actions(info)
        return int(self._lookahead.greedy_actions(observation)[0])


class _Planner(Greedy):
    """Follows a plan for as long as the board is the one that the plan expects."""

    def __init__(self, env: LianLianKanEnv, seed: int) -> None:
        super().__init__(env, seed)
        self._env = env
        self._plan: deque[int] = deque()
        self._expected: Array | None = None

    def __call__(self, observation: Array, info: Info) -> int:
        legal_actions(info)
        if not self._plan or not np.array_equal(observation, self._expected):  # type: ignore[arg-type]
            self._plan = deque(self._make_plan(observation))
        action = self._plan.popleft()
        self._expected = apply_move(observation, *self._env.decode(action), self._env.rules)
        return action

    def _make_plan(self, board: Array) -> list[int]:
        raise NotImplementedError


class Rollout(_Planner):
    """Plays random games after each legal pair, and follows the first that wins.

    If none does, it takes the pair whose games went furthest, and searches again.
    """

    _GAMES_PER_MOVE = 128

    def _make_plan(self, board: Array) -> list[int]:
        children = self._lookahead.children(board)
        tried = children.board[: self._GAMES_PER_MOVE]
        best, rest = self._lookahead.first_win(tried, self._GAMES_PER_MOVE // len(tried))
        return [int(children.action[best]), *rest]


class Solver(_Planner):
    """Follows the exact solver. Where that finds no win, it plays as `greedy` to the dead end."""

    _NODE_LIMIT = 2_000_000  # not seconds, so that results are the same on every machine

    def _make_plan(self, board: Array) -> list[int]:
        rules = self._env.rules
        solution = solve(board, rules, None, node_limit=self._NODE_LIMIT)
        if solution.status == "solved":
            return [self._env.encode(a, b) for a, b in solution.moves]
        plan = []
        while len(self._lookahead.children(board).action):
            plan.append(int(self._lookahead.greedy_actions(board)[0]))
            board = apply_move(board, *self._env.decode(plan[-1]), rules)
        return plan


SCRIPTED: dict[str, Callable[[LianLianKanEnv, int], Callable[[Array, Info], int]]] = {
    "random": Random,
    "first": First,
    "greedy": Greedy,
    "rollout": Rollout,
    "solver": Solver,
}
