"""The built-in policies that need no network."""

from collections import deque
from collections.abc import Callable

import numpy as np

from llk_agents._policies.protocol import BoardPolicy, Policy, best_of, offered_actions, one_board
from llk_agents._tracks import NO_LOOKAHEAD, ONE_MOVE, SEARCH, affordable_children
from llk_env import Rules, apply_move, solve
from llk_env.planning import Generator, Model
from llk_env.toolkit import Array, Info, action_cells, action_number, decode, encode


class Random:
    track = NO_LOOKAHEAD

    def __init__(self, rules: Rules, seed: int) -> None:
        self._generator = np.random.default_rng(seed)

    def __call__(self, observation: Array, info: Info) -> int:
        legal = offered_actions(info)
        return int(legal[self._generator.integers(len(legal))])


class First:
    track = NO_LOOKAHEAD

    def __init__(self, rules: Rules, seed: int) -> None:
        pass

    def __call__(self, observation: Array, info: Info) -> int:
        return int(offered_actions(info)[0])


class Greedy(BoardPolicy):
    """Takes the first pair that settles its kind; or else the one that leaves most legal pairs."""

    track = ONE_MOVE

    def __init__(self, rules: Rules, seed: int = 0) -> None:
        self.model = Model(rules)

    def choose(self, boards: Array, legal: Array) -> Array:
        return greedy_actions(self.model, boards, legal)


def greedy_actions(model: Model, boards: Array, legal: Array) -> Array:
    children, places = affordable_children(model, boards, legal)
    cells = boards[0].size
    kinds = boards.reshape(-1, cells)[children.parent, action_cells(cells)[0][children.action]]
    rest = children.board.reshape(-1, cells) == kinds[:, None]
    # A kind is settled when it has no tile left, or two that link.
    left = rest.sum(axis=1)
    settled, two = left == 0, left == 2
    first, second = np.nonzero(rest[two])[1].reshape(-1, 2).T
    last_pairs = action_number(first, second, cells)
    settled[two] = (model.legal(children.board[two])[0] == last_pairs[:, None]).any(axis=1)
    merits = np.full(legal.shape, -1.0)
    merits[children.parent, places] = np.where(settled, np.inf, children.legal_count)
    return best_of(legal, merits)


class Planner:
    """Follows a plan for as long as the board is the one it expects, and the mask allows it."""

    track = SEARCH

    def __init__(self, rules: Rules) -> None:
        self.model = Model(rules)
        self._plan: deque[int] = deque()
        self._expected: Array | None = None

    @property
    def nodes(self) -> int:
        return self.model.nodes

    def __call__(self, observation: Array, info: Info) -> int:
        board, legal = one_board(observation)[0], offered_actions(info)
        on_course = self._expected is not None and np.array_equal(board, self._expected)
        if not (on_course and self._plan and self._plan[0] in legal):
            self._plan = deque(self._make_plan(board, legal))
        action = self._plan.popleft()
        a, b = decode(action, board.shape)
        self._expected = apply_move(board, a, b, self.model.rules)
        return action

    def _make_plan(self, board: Array, legal: Array) -> list[int]:
        """One or more moves, of which the first is among `legal`."""
        raise NotImplementedError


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


class Solver(Planner):
    """Follows the exact solver. Where that finds no win, it plays as `greedy` to the dead end."""

    # A limit in nodes, not seconds, gives the same results on every machine.
    def __init__(self, rules: Rules, seed: int, node_limit: int = 2_000_000) -> None:
        super().__init__(rules)
        self._node_limit = node_limit

    def _make_plan(self, board: Array, legal: Array) -> list[int]:
        model, plan = self.model, self._winning_actions(board, self._node_limit)
        if plan and plan[0] in legal:
            return plan
        if plan:  # the mask forbids it
            children, _ = affordable_children(model, board[None], legal[None])
            for action, child in zip(children.action.tolist(), children.board, strict=True):
                if rest := self._winning_actions(child, self._node_limit // len(legal)):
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
        return [encode(a, b, board.shape) for a, b in solution.moves]


SCRIPTED: dict[str, Callable[[Rules, int], Policy]] = {
    "random": Random,
    "first": First,
    "greedy": Greedy,
    "rollout": Rollout,
    "solver": Solver,
}
