"""The walk: games of random winning moves, and the new positions that they pass through.

Games are played in *rounds*, and each round's positions are shuffled. All limits count games and
work, never seconds, so the result is the same on every machine and with any number of threads.
"""

import contextlib
import itertools
from collections.abc import Callable, Generator, Iterator
from typing import NamedTuple

import numpy as np

from llk_env.boards.sets import are_in_a_set
from llk_env.core.seeds import WALKS
from llk_env.core.types import EMPTY, Array, Board
from llk_env.core.wording import counted
from llk_env.envs.setup import Setup
from llk_env.planning.symmetry import canonical_keys, keys_of, lots_of
from llk_env.planning.threads import in_order
from llk_env.planning.walks import Walked, walk
from llk_env.positions.table import Positions, positions_of

_GAMES_IN_A_ROUND = 64
_PATIENCE = 40  # the walk ends after so many rounds with no new position
# In the units of `Model.cost`. A round of costly games ends early. A game is too hard once the walk
# has spent more than its allowance, which grows with each position that it finds.
_WORK_FOR_A_ROUND = 500_000_000
_FIRST_ALLOWANCE, _ALLOWANCE_FOR_A_POSITION = 5_000_000_000, 200_000_000


class Sieve(NamedTuple):
    """Says which positions to keep."""

    decisive: bool  # only those in which some move loses
    allows: Callable[[Array], Array]  # for each canonical key, whether its position may be kept
    keeps_mirrors: bool = False  # whether a position counts as new if only its mirror image came


class Round(NamedTuple):
    positions: Positions
    games: int  # played so far, in all rounds


class _Start(NamedTuple):
    board: Board
    game: int
    seed: int  # chooses among the winning moves
    ends_round: bool


def check_has_verdicts(setup: Setup) -> None:
    """Refuses a game in which a move cannot be proved to keep the win, or to lose it."""
    if setup.task.hidden:
        raise ValueError("labels need whole boards: with hidden tiles, no move is sure to win")
    if setup.task.shuffles:
        raise ValueError("labels need shuffles=0: with a shuffle left, a dead end need not lose")


def new_positions(
    setup: Setup, seed: int, sieve: Sieve, threads: int = 1
) -> Generator[Round, None, None]:
    """Yields positions in which every move is decided, until no new one is to be found.

    None comes twice, even with its kinds renamed.
    """
    check_has_verdicts(setup)
    seen: set[int] = set()
    idle = games = spent = 0
    with contextlib.closing(_rounds(setup, seed, threads)) as rounds:
        for played in rounds:
            found = _sieved(_positions_in(setup, played), seed, sieve, seen)
            games += len(played)
            yield Round(found, games)
            idle = 0 if len(found) else idle + 1
            spent += sum(walked.work for _, walked in played)
            if spent > _FIRST_ALLOWANCE + _ALLOWANCE_FOR_A_POSITION * len(seen):
                raise ValueError(
                    f"this game is too hard to label: {counted(games, 'game')} gave "
                    f"{counted(len(seen), 'decisive ' * sieve.decisive + 'position')} in which the "
                    "solver decided every move. Use a smaller board"
                )
            if idle == _PATIENCE:
                return


def first_positions(
    setup: Setup, count: int, seed: int, sieve: Sieve, threads: int = 1
) -> Iterator[Positions]:
    """Yields the first `count` of the `new_positions`, in parts, and raises if there are fewer."""
    missing = count
    with contextlib.closing(new_positions(setup, seed, sieve, threads)) as rounds:
        for found, _ in rounds:
            yield found[:missing]
            missing -= len(found)
            if missing <= 0:
                return
    given = counted(count - missing, "different " + "decisive " * sieve.decisive + "position")
    raise ValueError(f"these boards gave {given}, not {count:,}")


def _starts(setup: Setup, seed: int) -> Iterator[_Start]:
    """Yields new deals; or the setup's own boards, whose games go another way in each pass."""
    if setup.board_count:
        boards = setup.boards
        for seed_of_pass in itertools.count(seed):
            for game, board in enumerate(boards):
                ends_round = (game + 1) % _GAMES_IN_A_ROUND == 0 or game + 1 == len(boards)
                yield _Start(board, game, seed_of_pass, ends_round)
    for first in itertools.count(0, _GAMES_IN_A_ROUND):
        games = range(first, first + _GAMES_IN_A_ROUND)
        boards = setup.deal([WALKS + (seed << 40) + game for game in games])
        boards[are_in_a_set(setup.sets, boards)] = EMPTY  # such a game gives no position
        for game, board in zip(games, boards, strict=True):
            yield _Start(board, game, seed, game == games[-1])


def _rounds(
    setup: Setup, seed: int, threads: int
) -> Generator[list[tuple[_Start, Walked]], None, None]:
    def play(start: _Start, should_stop: Callable[[], bool]) -> tuple[_Start, Walked]:
        return start, walk(start.board, setup.task.rules, start.seed + 2, should_stop)

    played, work = [], 0
    with contextlib.closing(in_order(play, _starts(setup, seed), threads)) as games:
        for start, walked in games:
            played.append((start, walked))
            work += walked.work
            if start.ends_round or work > _WORK_FOR_A_ROUND:
                yield played
                played, work = [], 0


def _positions_in(setup: Setup, played: list[tuple[_Start, Walked]]) -> Positions:
    def column(name: str) -> Array:
        return np.concatenate([getattr(walked, name) for _, walked in played])

    lengths = [len(walked.boards) for _, walked in played]
    return positions_of(
        setup,
        column("legal_count"),
        boards=column("boards"),
        legal=column("actions"),
        verdicts=column("verdicts"),
        played=column("played"),
        game=np.repeat([start.game for start, _ in played], lengths),
        move=column("moves_made"),
    )


def _sieved(found: Positions, seed: int, sieve: Sieve, seen: set[int]) -> Positions:
    """Shuffles the positions that pass a sieve and have not been `seen`, and adds them to those."""
    found = found[found.decisive] if sieve.decisive else found
    keys, canonical = keys_of(found.boards), canonical_keys(found.boards)
    rows = np.lexsort((found.move, lots_of(keys, seed + 1)))
    rows = rows[sieve.allows(canonical[rows])]
    names = keys if sieve.keeps_mirrors else canonical
    new = []
    for row, name in zip(rows.tolist(), names[rows].tolist(), strict=True):
        if name not in seen:
            seen.add(name)
            new.append(row)
    return found[np.array(new, np.int64)]
