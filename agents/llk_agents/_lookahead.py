"""The policies' own copy of the game, so that none of them touches the environment."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from llk_agents._kernels import lookahead
from llk_env import Rules, _checks
from llk_env._checks import MAX_KINDS, Array
from llk_env._storage import make_boards


class Children(NamedTuple):
    """A row for each legal pair of each position, in order."""

    parent: Array
    action: Array
    board: Array
    fate: Array  # GOES_ON, CLEARED or DEAD_END


def checked_positions(observations: ArrayLike) -> Array:
    """One board or a stack, as the int16 stack that kernels may safely read."""
    stack = _checks.grids("observation", observations, (2, 3))
    if stack.max() > MAX_KINDS:
        raise ValueError(f"observation has kind {stack.max()}, but kinds go up to {MAX_KINDS}")
    return stack.reshape(-1, *stack.shape[-2:]).astype(np.int16, order="C")


class Lookahead:
    def __init__(self, shape: tuple[int, ...], rules: Rules, seed: int = 0) -> None:
        self.shape = tuple(shape)
        self._size = size = shape[0] * shape[1]
        self.boards = make_boards(2, shape, rules, size * (size - 1) // 2)
        self._generator = np.zeros(1, lookahead.GENERATOR)
        self._generator["rng"] = np.random.SeedSequence(seed).generate_state(1, np.uint64)

    def rows(self, observations: ArrayLike) -> Array:
        stack = checked_positions(observations)
        if stack.shape[1:] != self.shape:
            raise ValueError(f"observation must have shape {self.shape}, got {stack.shape[1:]}")
        return stack.reshape(len(stack), -1)

    def children(self, observations: ArrayLike) -> Children:
        positions = self.rows(observations)
        room = 24 * len(positions)
        while True:
            parent, action, fate = np.empty((3, room), np.int64)
            cells = np.empty((room, self._size), np.int16)
            count = lookahead.list_children(self.boards, positions, parent, action, cells, fate)
            if count <= room:
                boards = cells[:count].reshape(count, *self.shape)
                return Children(parent[:count], action[:count], boards, fate[:count])
            room = count

    def greedy_actions(self, observations: ArrayLike) -> Array:
        positions = self.rows(observations)
        actions = np.empty(len(positions), np.int64)
        lookahead.choose_greedily(self.boards, positions, actions)
        return actions

    def win_rates(self, observations: ArrayLike, playouts: int) -> Array:
        """The share of random games from each position that clear it."""
        _, wins, _, _ = self._playouts(observations, playouts, stop_at_win=False)
        return wins / playouts

    def first_win(self, observations: ArrayLike, playouts: int) -> tuple[int, list[int]]:
        """The position from which a random game first won, with that game's actions.

        If none did, the position whose games went furthest, with no actions.
        """
        winner, _, moves, line = self._playouts(observations, playouts, stop_at_win=True)
        if winner < 0:
            return int(moves.argmax()), []
        return winner, line[: (self.rows(observations)[winner] > 0).sum() // 2].tolist()

    def _playouts(
        self, observations: ArrayLike, playouts: int, stop_at_win: bool
    ) -> tuple[int, Array, Array, Array]:
        positions = self.rows(observations)
        wins, moves = np.zeros((2, len(positions)), np.int64)
        line = np.empty(self._size // 2 + 1, np.int64)
        winner = lookahead.run_playouts(
            self.boards, self._generator, positions, playouts, wins, moves, line, stop_at_win
        )
        return winner, wins, moves, line
