"""Proves which move lost a game.

A game can be won up to its mistake, and is lost after it. Proofs are cheap where few tiles are
left, so the search goes back from the end.
"""

from collections.abc import Sequence
from typing import NamedTuple

from llk_env.core.rules import Rules
from llk_env.core.types import Array, Move
from llk_env.kernels.storage import renumbered
from llk_env.planning.moves import apply_move, legal_moves
from llk_env.planning.solver import node_cost, same_kind_pairs, solve

# In the units of `node_cost`, so that every machine decides the same. Each is a second or so.
_WORK_FOR_A_POSITION, _WORK_FOR_A_GAME = 100_000_000, 300_000_000


class Mistake(NamedTuple):
    """The move that lost a game, as the solver proved it."""

    move: int
    """The step that lost the game, from 1. It is 0 if the deal could not be won."""
    better: list[Move]
    """The pairs that are proved to have kept the win."""
    board: Array
    """The position before that move; with `move` 0, the deal."""
    played: Move | None
    """The pair that the move took; with `move` 0, None."""


class Proof(NamedTuple):
    """What the solver proved of a game.

    `last_won` and `first_lost` are numbers of steps played, or None where nothing was proved.
    """

    last_won: int | None = None
    first_lost: int | None = None
    winning_move: Move | None = None  # at `last_won`
    work: int = 0

    @property
    def losing_move(self) -> int | None:
        won = -1 if self.last_won is None else self.last_won
        return self.first_lost if self.first_lost == won + 1 else None


class _Prover:
    """The solver, on one game's budget."""

    def __init__(self, rules: Rules) -> None:
        self._rules, self.work = rules, 0

    def solve(self, board: Array, shares: int = 1) -> tuple[str, Move | None]:
        """Returns the status and a winning move, for at most one share of the work left."""
        cost = node_cost(board.size, same_kind_pairs(renumbered(board)), self._rules)
        allowed = min(_WORK_FOR_A_POSITION, (_WORK_FOR_A_GAME - self.work) // shares)
        solution = solve(board, self._rules, None, node_limit=max(allowed // cost, 0))
        self.work += solution.nodes * cost
        return solution.status, next(iter(solution.moves), None)


def prove(positions: Sequence[Array], rules: Rules) -> Proof:
    """Finds where the win was lost. `positions` are the first board, and that after each step."""
    prover = _Prover(rules)
    first_lost = None
    step = len(positions) - 1
    stride, status, move = 1, "", None
    while True:
        if not (status and (positions[step] == positions[step + stride]).all()):
            status, move = prover.solve(positions[step])
        if status == "solved":
            return Proof(step, first_lost, move, prover.work)
        if status == "unsolvable":
            first_lost, stride = step, 1
        else:  # earlier ones are no easier to disprove, but may be easy to win
            stride *= 2
        if step == 0:
            return Proof(None, first_lost, None, prover.work)
        stride = min(stride, step)
        step -= stride


def winning_moves(
    board: Array, known: Move | None, played: Move | None, rules: Rules
) -> list[Move]:
    """Finds the moves that are proved to keep the win.

    It trusts the `known` one, and skips the one `played`.
    """
    prover = _Prover(rules)
    found = []
    moves = [move for move in legal_moves(board, rules) if set(move) != set(played or ())]
    for done, move in enumerate(moves):
        is_known = set(move) == set(known or ())
        child = apply_move(board, *move, rules)
        if is_known or prover.solve(child, len(moves) - done)[0] == "solved":
            found.append(move)
    return found
