"""Winnable positions from games, each with the exact list of the moves that keep it so."""

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from llk_env._core.types import Array, Board
from llk_env._envs.setup import Setup
from llk_env._search.solver import solve
from llk_env._tasks.board_sets import are_frozen
from llk_env._tasks.registry import SMALL_PRESETS

# A loss is proved only by trying everything, and with gravity that is soon too much.
_MOST_TILES = {True: 64, False: 160}  # by whether tiles move
_NODES_FOR_A_MOVE = 200_000
_PLAYOUTS = (2, 8, 64)  # a random game that wins is a proof, and far cheaper than the solver
_GAMES_AT_ONCE, _PATIENCE = 64, 40  # it gives up after so many rounds with no new position
_FIRST_SEED = 2**60  # above the seeds of levels and of the frozen sets
_WINS, _LOSES, _UNDECIDED = range(3)


class Position(NamedTuple):
    board: Board
    legal: Array  # actions
    winning: Array
    answer: int  # one of the winning


def _check_decidable(setup: Setup) -> None:
    task, tiles = setup.task, 2 * setup.pairs
    if task.hidden:
        raise ValueError("puzzles need whole boards: with hidden tiles, no move is sure to win")
    if task.shuffles:
        raise ValueError("puzzles need shuffles=0: with a shuffle left, a dead end need not lose")
    if tiles > (most := _MOST_TILES[task.rules.moves_tiles]):
        raise ValueError(
            f"the solver cannot decide every move on {tiles} tiles with "
            f"gravity={task.rules.gravity!r}; puzzles may have at most {most}"
        )


def positions(model: Any, setup: Setup, seed: int, decisive: bool) -> Iterator[Position]:
    """None comes twice, even with its kinds renamed. It ends when no new one is to be found."""
    _check_decidable(setup)
    seen, idle = set[int](), 0
    for starts in _starts(setup, seed):
        idle += 1
        for key, position in sorted(
            _play(model, starts, seed), key=lambda each: _lot(each[0], seed)
        ):
            if key not in seen and (len(position.winning) < len(position.legal) or not decisive):
                seen.add(key)
                idle = 0
                yield position
        if idle == _PATIENCE:
            return


def _starts(setup: Setup, seed: int) -> Iterator[Board]:
    if setup.board_count:
        boards = setup.boards
        yield from np.split(boards, range(_GAMES_AT_ONCE, len(boards), _GAMES_AT_ONCE))
        return
    for first in itertools.count(_FIRST_SEED + (seed << 40), _GAMES_AT_ONCE):
        boards = setup.deal(range(first, first + _GAMES_AT_ONCE))
        yield boards[~are_frozen(setup.env_id, boards)] if setup.env_id in SMALL_PRESETS else boards


def _lot(key: int, seed: int) -> int:
    """As good as random, and the same on every machine."""
    return (key ^ (seed + 1) * 0x9E3779B97F4A7C15) * 0xBF58476D1CE4E5B9 % 2**64 >> 16


def _play(model: Any, boards: Board, seed: int) -> Iterator[tuple[int, Position]]:
    """Plays each board by winning moves. Yields, with its key, each position that is decided."""
    while len(boards):
        children, chosen = model.expand(boards), []
        verdicts = _verdicts(model, children.board)
        ends = np.searchsorted(children.parent, np.arange(len(boards) + 1)).tolist()
        for board, key, first, end in zip(
            boards, model.keys(boards).tolist(), ends, ends[1:], strict=False
        ):
            if len(wins := first + np.flatnonzero(verdicts[first:end] == _WINS)):
                chosen.append(wins[_lot(key, seed + 1) % len(wins)])
                if _UNDECIDED not in verdicts[first:end]:
                    actions = children.action
                    yield (
                        key,
                        Position(board, actions[first:end], actions[wins], actions[chosen[-1]]),
                    )
        boards = children.board[chosen]


def _verdicts(model: Any, boards: Board) -> Array:
    verdicts = np.full(len(boards), _UNDECIDED)
    for games in _PLAYOUTS:
        rows = np.flatnonzero(verdicts == _UNDECIDED)
        verdicts[rows[(model.playouts(boards[rows], games, games) == 0).any(axis=1)]] = _WINS
    for row in np.flatnonzero(verdicts == _UNDECIDED):
        status = solve(boards[row], model.rules, None, node_limit=_NODES_FOR_A_MOVE).status
        verdicts[row] = {"solved": _WINS, "unsolvable": _LOSES}.get(status, _UNDECIDED)
    return verdicts
