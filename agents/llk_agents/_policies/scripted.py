"""The built-in policies that need no network."""

import itertools
from collections.abc import Callable

import numpy as np

from llk_agents._policies.planner import Planner
from llk_agents._policies.protocol import BoardPolicy, Policy, best_of, legal_now
from llk_agents._tracks import NO_LOOKAHEAD, ONE_MOVE, affordable_budgets, affordable_children
from llk_agents.unpickling import movable
from llk_env import Rules, Task, solve
from llk_env.planning import Generator, Model
from llk_env.toolkit import Array, Info


@movable
class Random:
    track = NO_LOOKAHEAD

    def __init__(self, rules: Rules, seed: int) -> None:
        self._generator = np.random.default_rng(seed)

    def __call__(self, observation: Array, info: Info) -> int:
        legal = legal_now(info)
        return int(legal[self._generator.integers(len(legal))])


@movable
class First:
    track = NO_LOOKAHEAD

    def __init__(self, rules: Rules, seed: int) -> None:
        pass

    def __call__(self, observation: Array, info: Info) -> int:
        return int(legal_now(info)[0])


@movable
class Greedy(BoardPolicy):
    """Takes the first pair that settles its kind; or else the one that leaves most legal pairs."""

    track = ONE_MOVE

    def __init__(self, rules: Rules, seed: int = 0) -> None:
        self.model = Model(rules)

    def choose(self, boards: Array, legal: Array) -> Array:
        return greedy_actions(self.model, boards, legal)


def greedy_actions(model: Model, boards: Array, legal: Array) -> Array:
    children, places = affordable_children(model, boards, legal)
    task = Task(boards.shape[1:], 1)  # for its action numbers
    kinds = boards[children.parent, *task.decode(children.action)[0].T]
    rest = children.board == kinds[:, None, None]
    # A kind is settled when it has no tile left, or two that link.
    left = rest.sum(axis=(1, 2))
    settled, two = left == 0, left == 2
    cells = np.argwhere(rest[two])[:, 1:]
    last_pairs = task.encode(cells[::2], cells[1::2])
    settled[two] = (model.legal(children.board[two])[0] == last_pairs[:, None]).any(axis=1)
    merits = np.full(legal.shape, -1.0)
    merits[children.parent, places] = np.where(settled, np.inf, children.legal_count)
    return best_of(legal, merits)


@movable
class Rollout(Planner):
    """Plays random games after each legal pair, and follows the first that wins.

    If none does, it takes the pair whose games went furthest, and searches again.
    """

    _GAMES_PER_MOVE = 128

    def __init__(self, rules: Rules, seed: int) -> None:
        super().__init__(rules)
        self._generator = Generator(seed)

    def _make_plan(self, board: Array, legal: Array) -> list[int]:
        tried, _ = affordable_children(self.model, board[None], legal[None, : self._GAMES_PER_MOVE])
        games = self._GAMES_PER_MOVE // len(tried.action)
        winner, actions, pairs_left = self.model.play_until_win(tried.board, games, self._generator)
        best = winner if winner >= 0 else pairs_left.sum(axis=1).argmin()
        return [int(tried.action[best]), *actions.tolist()]


@movable
class Solver(Planner):
    """Follows the exact solver. Where that finds no win, it plays as `greedy` to the dead end."""

    _node_limit = 2_000_000  # in nodes, not seconds, so that every machine plays the same

    def __init__(self, rules: Rules, seed: int, node_limit: int = _node_limit) -> None:
        super().__init__(rules)
        self._node_limit = node_limit

    def _make_plan(self, board: Array, legal: Array) -> list[int]:
        model = self.model
        limit = int(affordable_budgets(model, board[None], self._node_limit)[0])
        plan = self._winning_actions(board, limit)
        if plan and plan[0] in legal:
            return plan
        if plan:  # the mask forbids it
            children, _ = affordable_children(model, board[None], legal[None])
            for action, child in zip(children.action.tolist(), children.board, strict=True):
                if rest := self._winning_actions(child, limit // len(legal)):
                    return [action, *rest]
        plan, boards, offered = [], board[None], legal[None]
        while offered[0, 0] >= 0:
            plan.append(int(greedy_actions(model, boards, offered)[0]))
            boards = model.step(boards, plan[-1:])
            offered, _ = model.legal(boards)
        return plan

    def _winning_actions(self, board: Array, node_limit: int) -> list[int]:
        solution = solve(board, self.model.rules, None, node_limit=node_limit)
        self.model.nodes += solution.nodes
        return list(itertools.starmap(Task(board.shape, 1).encode, solution.moves))


SCRIPTED: dict[str, Callable[[Rules, int], Policy]] = {
    "random": Random,
    "first": First,
    "greedy": Greedy,
    "rollout": Rollout,
    "solver": Solver,
}
