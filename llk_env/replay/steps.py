"""One step of a game, with all that is needed to show it."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from llk_env.core.paths import find_path
from llk_env.core.rules import Rules
from llk_env.core.types import EMPTY, HIDDEN, NO_OP_ACTION, WALL, Array, Cell, Move
from llk_env.planning.moves import apply_move, refusal


@dataclass(frozen=True, eq=False)
class Step:
    number: int | None  # from 1; None for a shuffle that was spent between two steps
    before: Array
    after: Array
    rules: Rules
    pair: Move | None = None  # that was named
    is_legal: bool = False  # whether it was removed
    shuffled: bool = False
    shuffles_left: int = 0
    note: str = ""
    is_illegal: bool = False  # a first click is neither legal nor illegal

    @functools.cached_property
    def path(self) -> list[Cell]:
        return path_of(self.before, self.pair, self.rules) if self.pair and self.is_legal else []

    @functools.cached_property
    def origins(self) -> Array:
        """Before any shuffle: the number of the cell that each cell's tile came from, or -1."""
        board = self.before
        is_tile = (board > EMPTY) | (board == HIDDEN)
        numbers = np.where(is_tile, np.arange(1, board.size + 1).reshape(board.shape), board)
        if self.pair and self.is_legal:
            a, b = self.pair
            numbers[b] = numbers[a]
            numbers = apply_move(numbers, a, b, self.rules)
        return np.maximum(numbers - 1, -1)


def path_of(board: Array, pair: Move, rules: Rules) -> list[Cell]:
    """Finds a pair's path, for which a face-down tile is as good as a wall."""
    return find_path(np.maximum(board, WALL), *pair, rules) or []


def steps_of_moves(board: Array, moves: Sequence[Move], rules: Rules) -> Iterator[Step]:
    for number, (a, b) in enumerate(moves, 1):
        if refused := refusal(board, a, b, rules):
            raise ValueError(f"move {number}, {a} and {b}, is not legal: {refused.words}")
        before = board
        board = apply_move(board, a, b, rules)
        yield Step(number, before, board, rules, (a, b), is_legal=True)


def steps_of_game(game: Any, actions: Sequence[int], shuffles: Sequence[int]) -> Iterator[Step]:
    """Plays on in an environment that shows whole boards. `shuffles` come before those steps."""
    board, info = game.observe()
    rules = game.rules
    for number, action in enumerate(actions, 1):
        for _ in range(shuffles.count(number - 1)):
            before = board
            board, info = game.shuffle()
            left, note = info["shuffles_left"], "The policy spends a shuffle on this board."
            yield Step(None, before, board, rules, None, False, True, left, note)
        before, had = board, info["shuffles_left"]
        board, _, _, _, info = game.step(action)
        pair = game.decode(action) if action >= 0 else None
        left, is_legal = info["shuffles_left"], pair is not None and not info["illegal"]
        if is_legal:
            note = ""
        elif action == NO_OP_ACTION:
            note = "A first click, which changes nothing."
        else:
            refused = pair and refusal(before, pair[0], pair[1], rules)
            note = f"Illegal: {refused.words if refused else 'it names no pair'}."
        yield Step(
            number, before, board, rules, pair, is_legal, left < had, left, note, info["illegal"]
        )
