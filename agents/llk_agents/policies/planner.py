"""Policies that make a plan, and follow it for as long as they can."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from llk_agents.policies.on_samples import OnSamples
from llk_agents.policies.protocol import Judge, legal_now, one_board
from llk_agents.tracks import SEARCH, node_budgets, rated
from llk_env import Rules, Task, offered_actions
from llk_env.core import checks
from llk_env.core.types import MAX_NODES, Array, Info
from llk_env.planning import Children, Model, beam_search

_MOST_GAMES_REMEMBERED = 2**14
# One game's course: the board that is expected next, the rest of the plan, and the nodes left.
_Course = tuple[bytes, list[int], int]
_Plans = tuple[list[list[int]], Array, Array]  # for each game: its plan, nodes left, nodes spent


class Planner(Judge):
    """A policy that follows a plan.

    It plans again if a board is not the one that it expected, or if the mask forbids its next move.
    """

    track = SEARCH

    def __init__(self, rules: Rules) -> None:
        self.model = Model(rules)
        self._courses: dict[Any, _Course] = {}  # by `game`, or else by the expected board

    def share_of_a_move(self, seen: Array, nodes: int) -> int:
        """The nodes that one move may spend.

        With hidden tiles no plan lasts beyond a move, so the game's budget is spread over all its
        moves.
        """
        return int(node_budgets(self.model, seen[None], nodes)[0]) // (seen.size // 2)

    def __call__(self, observation: Array, info: Info) -> int:
        return int(self._act(one_board(observation), legal_now(info)[None], info)[0])

    def _act(self, observations: Array, legal: Array, info: Info) -> Array:
        boards = checks.byte_stack("observation", checks.grids("observation", observations, (3,)))
        games = np.atleast_1d(info["game"]).tolist() if "game" in info else None
        begins = np.broadcast_to(np.equal(info.get("move", 1), 0), len(boards))
        plans = []
        budgets = np.full(len(boards), -1)
        for row, board in enumerate(map(np.ndarray.tobytes, boards)):
            course = self._courses.pop(games[row] if games else board, None)
            expected, plan, budgets[row] = course if course and not begins[row] else (b"", [], -1)
            plans.append(plan if expected == board and plan and plan[0] in legal[row] else [])
        if lost := [row for row, plan in enumerate(plans) if not plan]:
            made, budgets[lost], spent = self._make_plans(boards[lost], legal[lost], budgets[lost])
            self.last_nodes = np.bincount(lost, spent, len(boards)).astype(np.int64)
            for row, plan in zip(lost, made, strict=True):
                plans[row] = plan
        actions = np.array([plan[0] for plan in plans])
        for row, after in enumerate(Model(self.model.rules).step(boards, actions)):
            course = after.tobytes(), plans[row][1:], int(budgets[row])
            self._courses[games[row] if games else course[0]] = course
        while len(self._courses) > max(_MOST_GAMES_REMEMBERED, len(boards)):
            del self._courses[next(iter(self._courses))]
        return actions

    def _make_plans(self, boards: Array, legal: Array, left: Array) -> _Plans:
        """Makes a plan for each game.

        `left` has the nodes that each may still spend, or -1 for a new game.
        """
        return [self._make_plan(boards[0], legal[0])], left, np.zeros(1)

    def _make_plan(self, board: Array, legal: Array) -> list[int]:
        """One or more moves, of which the first is among `legal`."""
        raise NotImplementedError


class SearchPolicy(Planner):
    """Plays by `llk_env.planning.beam_search`, with your own rating of positions.

    Args:
        task: The game.
        rate: Gets `Children`, and returns a number for each row; higher is better.
        nodes: The most positions to make in a game. Games are told apart by the info's `game`
            and `move`. Without those, a board that was not expected starts a new budget.

    With hidden tiles, a deep search of one guess would count on luck. So it spends each move's
    share of the nodes on many samples, one move deep, and takes the pair with the best mean rating.
    """

    def __init__(
        self, task: Task, rate: Callable[[Children], ArrayLike], nodes: int = 5000
    ) -> None:
        if not isinstance(task, Task) or not callable(rate):
            raise TypeError("SearchPolicy takes a Task, and a function that rates children")
        super().__init__(task.rules)
        self._rate = rate
        self._budget = checks.integer("nodes", nodes, 1, MAX_NODES)
        self._on_samples = OnSamples(_Sampled(self)) if task.hidden else None

    def reseed(self, seed: int) -> None:
        """Seeds the samples that it draws when tiles are hidden.

        In full view it draws no random numbers.
        """
        if self._on_samples:
            self._on_samples.reseed(seed)

    def __call__(self, observation: Array, info: Info) -> int:
        return (self._on_samples or super().__call__)(observation, info)

    def act_batch(self, observations: Array, infos: Info) -> Array:
        """An action for each game. One call of `rate` gets the children of many games."""
        if self._on_samples:
            return self._on_samples.act_batch(observations, infos)
        self.last_nodes = np.zeros(len(observations), np.int64)
        return self._act(np.asarray(observations), offered_actions(infos), infos)

    def _make_plans(self, boards: Array, legal: Array, left: Array) -> _Plans:
        left = np.where(left < 0, node_budgets(self.model, boards, self._budget), left)
        found = beam_search(self.model, boards, self._rate, left, among=legal)
        plans = [line or [int(row[0])] for line, row in zip(found.actions, legal, strict=True)]
        return plans, left - found.nodes, found.nodes


class _Sampled(Judge):
    """A `SearchPolicy` as the judge of samples."""

    track = SEARCH

    def __init__(self, policy: SearchPolicy) -> None:
        self.model, self._policy = policy.model, policy

    def sample_count(self, seen: Array, choices: int) -> int:
        return self._policy.share_of_a_move(seen, self._policy._budget) // choices

    def judge(self, boards: Array, legal: Array) -> Array:
        return rated(self.model, boards, legal, self._policy._rate)
