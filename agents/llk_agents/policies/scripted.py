"""The built-in policies that need no network."""

import functools
from typing import Any

import numpy as np

from llk_agents.policies.planner import Planner
from llk_agents.policies.protocol import BoardPolicy, best_of, legal_now
from llk_agents.tracks import NO_LOOKAHEAD, ONE_MOVE, legal_children, node_budgets, rated
from llk_env import Rules, offered_actions, solve
from llk_env.core.actions import decode, encode
from llk_env.core.types import Array, Info
from llk_env.planning import WON, Children, Generator, Model

_SETTLED = 10**6  # more than any number of legal pairs
_GAMES_FOR_A_MOVE = 128
# A budget of nodes, and not of seconds, so that every machine plays the same.
_SOLVER_NODES = 2_000_000
_NODES_FOR_A_SAMPLE = 1500  # the share of the budget for one pair on one sample


class Random:
    """Plays a uniform legal pair."""

    track = NO_LOOKAHEAD
    # Its games draw from one generator, so they stay the same only if they are played in turn.
    plays_in_turn = True

    def __init__(self, rules: Rules, seed: int) -> None:
        self.reseed(seed)

    def reseed(self, seed: int) -> None:
        self._generator = np.random.default_rng(seed)

    def __call__(self, observation: Array, info: Info) -> int:
        legal = legal_now(info)
        return int(legal[self._generator.integers(len(legal))])

    def act_batch(self, observations: Array, infos: Info) -> Array:
        """Draws for each game in turn, as single calls would."""
        legal = offered_actions(infos)
        places = self._generator.integers((legal >= 0).sum(axis=1).clip(min=1))
        return legal[np.arange(len(legal)), places]


class First:
    track, is_exact = NO_LOOKAHEAD, True

    def __init__(self, rules: Rules, seed: int) -> None:
        pass

    def __call__(self, observation: Array, info: Info) -> int:
        return int(legal_now(info)[0])

    def act_batch(self, observations: Array, infos: Info) -> Array:
        return offered_actions(infos)[:, 0]


class Greedy(BoardPolicy):
    """Takes the first pair that settles its kind; or else the one that leaves most legal pairs."""

    track, is_exact = ONE_MOVE, True

    def __init__(self, rules: Rules, seed: int = 0) -> None:
        self.model = Model(rules)

    def judge(self, boards: Array, legal: Array) -> Array:
        return rated(self.model, boards, legal, functools.partial(_merits, self.model, boards))


def _merits(model: Model, boards: Array, children: Children) -> Array:
    kinds = boards[children.parent, *decode(children.action, boards.shape[1:])[0].T]
    rest = children.board == kinds[:, None, None]
    # A kind is settled when it has no tile left, or two that link.
    left = rest.sum(axis=(1, 2))
    settled, two = left == 0, left == 2
    cells = np.argwhere(rest[two])[:, 1:]
    last_pairs = encode(cells[::2], cells[1::2], boards.shape[1:])
    settled[two] = (model.legal(children.board[two])[0] == last_pairs[:, None]).any(axis=1)
    return np.where(settled, _SETTLED, children.legal_count)


class Rollout(Planner):
    """Plays random games after each legal pair, and follows the first that wins.

    If none does, it takes the pair whose games went furthest, and searches again.
    """

    samples_at_once = 1

    def __init__(self, rules: Rules, seed: int, games: int = _GAMES_FOR_A_MOVE) -> None:
        super().__init__(rules)
        self._games = games
        self.reseed(seed)

    def reseed(self, seed: int) -> None:
        self._generator = Generator(seed)

    def sample_count(self, seen: Array, choices: int) -> int:
        nodes = seen.size * choices  # the most that one sample can cost
        return int(node_budgets(self.model, seen[None], self._games * nodes)[0]) // nodes

    def judge(self, boards: Array, legal: Array) -> Array:
        """Rates each pair by one random game after it: a win counts most, then how far it went."""

        def rate(children: Children) -> Array:
            left = self.model.playouts(children.board, 1, self._generator)[:, 0]
            return (left == 0) - left / boards[0].size

        return rated(self.model, boards, legal, rate)

    def _make_plan(self, board: Array, legal: Array) -> list[int]:
        tried, _ = legal_children(self.model, board[None], legal[None, : self._games])
        games = self._games // len(tried.action)
        winner, actions, pairs_left = self.model.play_randomly(
            tried.board, games, self._generator, stop_at_win=True
        )
        best = winner if winner >= 0 else pairs_left.sum(axis=1).argmin()
        return [int(tried.action[best]), *actions.tolist()]


class Solver(Planner):
    """Follows the exact solver. Where that finds no win, it plays as `greedy` to the dead end."""

    def __init__(self, rules: Rules, seed: int, node_limit: int = _SOLVER_NODES) -> None:
        super().__init__(rules)
        self._node_limit = node_limit

    def sample_count(self, seen: Array, choices: int) -> int:
        nodes = self.share_of_a_move(seen, self._node_limit)
        return max(1, nodes // (choices * _NODES_FOR_A_SAMPLE))

    def judge(self, boards: Array, legal: Array) -> Array:
        """Rates each pair by whether the solver finds a win after it.

        Most pairs keep a win, so `greedy` breaks the ties.
        """

        def rate(children: Children) -> Array:
            tie_break = _merits(self.model, boards, children) / (1000 * _SETTLED)
            return (self.model.verdicts(children.board, 2 * _NODES_FOR_A_SAMPLE) == WON) + tie_break

        return rated(self.model, boards, legal, rate)

    def _make_plan(self, board: Array, legal: Array) -> list[int]:
        model = self.model
        limit = int(node_budgets(model, board[None], self._node_limit)[0])
        plan = self._winning_actions(board, limit)
        if plan and plan[0] in legal:
            return plan
        if plan:  # the mask forbids the plan's first move
            children, _ = legal_children(model, board[None], legal[None])
            for action, child in zip(children.action.tolist(), children.board, strict=True):
                if rest := self._winning_actions(child, limit // len(legal)):
                    return [action, *rest]
        plan, boards, offered = [], board[None], legal[None]
        greedy = Greedy(model.rules)
        greedy.model = model
        while offered[0, 0] >= 0:
            plan.append(int(best_of(offered, greedy.judge(boards, offered))[0]))
            boards = model.step(boards, plan[-1:])
            offered, _ = model.legal(boards)
        return plan

    def _winning_actions(self, board: Array, node_limit: int) -> list[int]:
        solution = solve(board, self.model.rules, None, node_limit=node_limit)
        self.model.nodes += solution.nodes
        return [encode(a, b, board.shape) for a, b in solution.moves]


SCRIPTED: dict[str, Any] = {
    "random": Random,
    "first": First,
    "greedy": Greedy,
    "rollout": Rollout,
    "solver": Solver,
}
