"""Winnable positions from games, each with the exact list of the moves that keep it so."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from llk_env.boards.sets import are_in_a_set, is_for_reporting
from llk_env.core.seeds import PUZZLES
from llk_env.core.types import Array, Board
from llk_env.envs.setup import Setup
from llk_env.planning import LOST, UNDECIDED, WON, Model
from llk_env.planning.symmetry import canonical_keys
from llk_env.tasks.ids import SMALL_IDS

# A loss is proved only by trying everything, and with gravity that is soon too much.
_MOST_TILES = {True: 64, False: 160}  # by whether tiles move
_GAMES_AT_ONCE, _PATIENCE = 64, 40  # it gives up after so many rounds with no new position
_HELD_OUT = 3  # one position in so many belongs to the sets for reporting


class DecidedPosition(NamedTuple):
    board: Board
    legal: Array  # actions
    winning: Array
    answer: int  # one of the winning
    game: int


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


def positions(setup: Setup, seed: int, decisive: bool) -> Iterator[DecidedPosition]:
    """None comes twice, even with its kinds renamed. It ends when no new one is to be found."""
    _check_decidable(setup)
    model = Model(setup.task.rules)
    seen: set[int] = set()
    idle = 0
    boards = setup.arguments.get("boards")
    for starts, games, line_seed in _rounds(setup, seed):
        found = sorted(_play(model, starts, games, line_seed), key=lambda each: _lot(each[0], seed))
        if decisive:
            found = [(key, one) for key, one in found if len(one.winning) < len(one.legal)]
        if found and not isinstance(boards, np.ndarray):
            # Games end in few ways, so only a rule on the position itself keeps the two apart.
            held_out = _are_held_out(np.array([position.board for _, position in found]))
            found = list(itertools.compress(found, held_out == is_for_reporting(boards)))
        idle += 1
        for key, position in found:
            if key not in seen:
                seen.add(key)
                idle = 0
                yield position
        if idle == _PATIENCE:
            return


def _are_held_out(boards: Board) -> Array:
    lots = [_lot(key, 0) >> 32 for key in canonical_keys(boards).tolist()]
    return np.array(lots) % _HELD_OUT == 0


def may_be_test_puzzle(setup: Setup, board: Board) -> bool:
    """Only on the small ids do other games meet the positions that Inspect asks about."""
    if setup.preset not in SMALL_IDS or setup.task.hidden or not _are_held_out(board[None])[0]:
        return False
    model = Model(setup.task.rules)
    return set(model.verdicts(model.expand(board[None]).board).tolist()) == {WON, LOST}


def _rounds(setup: Setup, seed: int) -> Iterator[tuple[Board, Array, int]]:
    """Some boards, the numbers of their games, and a seed that chooses among winning moves."""
    if setup.board_count:
        boards = setup.boards
        for line_seed in itertools.count(seed):  # each time round, the games go another way
            for first in range(0, len(boards), _GAMES_AT_ONCE):
                games = np.arange(first, min(first + _GAMES_AT_ONCE, len(boards)))
                yield boards[games], games, line_seed
    for first in itertools.count(0, _GAMES_AT_ONCE):
        games = np.arange(first, first + _GAMES_AT_ONCE)
        boards = setup.deal([PUZZLES + (seed << 40) + game for game in games.tolist()])
        fresh = ~are_in_a_set(setup.sets, boards)
        yield boards[fresh], games[fresh], seed


def _lot(key: int, seed: int) -> int:
    """As good as random, and the same on every machine."""
    return (key ^ (seed + 1) * 0x9E3779B97F4A7C15) * 0xBF58476D1CE4E5B9 % 2**64 >> 16


def _play(
    model: Model, boards: Board, games: Array, seed: int
) -> Iterator[tuple[int, DecidedPosition]]:
    """Plays each board by winning moves. Yields, with its key, each position that is decided."""
    while len(boards):
        children = model.expand(boards)
        chosen = []
        verdicts = model.verdicts(children.board)
        actions = children.action
        ends = np.searchsorted(children.parent, np.arange(len(boards) + 1))
        for row, key in enumerate(model.keys(boards).tolist()):
            own = np.arange(ends[row], ends[row + 1])
            if len(wins := own[verdicts[own] == WON]):
                chosen.append(wins[_lot(key, seed + 1) % len(wins)])
                if UNDECIDED not in verdicts[own]:
                    moves = actions[own], actions[wins], actions[chosen[-1]]
                    yield key, DecidedPosition(boards[row], *moves, int(games[row]))
        boards, games = children.board[chosen], games[children.parent[chosen]]
