"""One episode: its start, rewards, dead ends and end."""

from typing import NamedTuple

import numpy as np

from llk_env.core.types import ILLEGAL_ACTION, NO_OP_ACTION, Array
from llk_env.kernels.board import BoardView, Storage, action_of, board_at, copy, fill, pair_of
from llk_env.kernels.dealing import scramble, shuffle_can_help
from llk_env.kernels.generator import below, fraction
from llk_env.kernels.jit import Record, expanded, helper, inlined, kernel
from llk_env.kernels.moves import is_legal, play, refresh
from llk_env.kernels.primitives import row_at, start_of, widened

RUNNING, WON, LOST, TRUNCATED, UNDEALT = range(5)  # an episode's status
NOTHING = -1  # as a board's index, or a selected cell
HOLD = -1  # in place of an action: not even a step is counted

EPISODE = np.dtype(
    [
        ("rng", "u8"),
        ("status", "i4"),
        ("shuffles_left", "i4"),
        ("illegal_count", "i4"),
        ("board_index", "i4"),
        ("selected", "i4"),  # the cell of a first click
        ("steps", "i4"),  # counted only under a batch's time limit
    ]
)
EPISODE_RULES = np.dtype(
    [
        ("pair_reward", "f8"),
        ("clear_bonus", "f8"),
        ("stuck_reward", "f8"),
        ("illegal_reward", "f8"),
        ("shuffles", "i8"),
        ("max_illegal", "i8"),
        ("illegal_terminates", "i8"),
        ("max_steps", "i8"),  # 0 for no limit
        ("scramble_starts", "i8"),  # whether starts are decks to shuffle or finished boards
        ("deals_itself", "i8"),  # if not, a board due for a reset is left UNDEALT for the caller
    ]
)


class Games(NamedTuple):
    storage: Storage
    episodes: Array  # of EPISODE, one for each board
    rules: Array  # one record of EPISODE_RULES


class Starts(NamedTuple):
    """What a deal draws from."""

    cells: Array  # int8, (count, cells)
    cumulative: Array  # the chance of each start or an earlier one; empty if all are as likely


@helper
def _spend_shuffle(board: BoardView, episode: Record) -> None:
    """Shuffles if that is allowed and can leave a legal pair; otherwise the game is lost."""
    episode.selected = NOTHING
    if episode.shuffles_left and shuffle_can_help(board):
        episode.shuffles_left -= 1
        scramble(board, episode)
    else:
        episode.status = LOST


@helper
def _begin(board: BoardView, episode: Record, rules: Record, scrambled: int) -> None:
    episode.status = RUNNING
    episode.shuffles_left = rules.shuffles
    episode.illegal_count = episode.steps = 0
    episode.selected = NOTHING
    if scrambled:
        scramble(board, episode)
    else:
        refresh(board)
        if not board.counts.legal:
            _spend_shuffle(board, episode)


@inlined
def _drawn(episode: Record, starts: Starts) -> int:
    """Draws a start, by its weight if it has one."""
    if not len(starts.cumulative):
        return below(episode, len(starts.cells))
    wanted, low, count = fraction(episode), 0, len(starts.cumulative)
    while count > 1:  # bisects for the first entry above it, which the last one always is
        half = count >> 1
        low += half * (starts.cumulative[low + half - 1] <= wanted)
        count -= half
    return low


@expanded
def deal(board: BoardView, episode: Record, rules: Record, starts: Starts) -> None:
    drawn = _drawn(episode, starts)
    copy(row_at(starts.cells, drawn), board.cells, board.grid.size)
    episode.board_index = NOTHING if rules.scramble_starts else drawn
    _begin(board, episode, rules, rules.scramble_starts)


@expanded
def act(board: BoardView, episode: Record, rules: Record, action: int) -> tuple[float, bool]:
    """Takes an action in a running episode. Returns the reward, and whether it was illegal."""
    if action == NO_OP_ACTION:
        return 0.0, False
    episode.selected = NOTHING
    pair = pair_of(action, board.grid.size)
    if action == ILLEGAL_ACTION or not is_legal(board, pair):
        episode.illegal_count += 1
        if rules.illegal_terminates:
            episode.status = LOST
        elif episode.illegal_count >= rules.max_illegal:
            episode.status = TRUNCATED
        return rules.illegal_reward, True
    play(board, pair)
    if not board.counts.tiles:
        episode.status = WON
        return rules.pair_reward + rules.clear_bonus, False
    if not board.counts.legal:
        _spend_shuffle(board, episode)
    return rules.pair_reward + (rules.stuck_reward if episode.status == LOST else 0.0), False


@inlined
def count_offered(board: BoardView, episode: Record) -> int:
    """How many pairs the mask shows: none once the episode is over."""
    return board.counts.legal if episode.status == RUNNING else 0


@inlined
def write_mask(board: BoardView, offered: int, mask: Array) -> None:
    # In pieces: for a longer run, memset takes a way that is slow on memory already in the cache.
    for start in range(0, len(mask), 1024):
        fill(start_of(mask[start:]), 0, min(1024, len(mask) - start))
    for index in range(offered if len(mask) else 0):
        mask[action_of(board.legal[index], board.grid.size)] = 1


@kernel
def deal_boards(games: Games, starts: Starts, indices: Array) -> None:
    for index in indices:
        deal(board_at(games.storage, index), games.episodes[index], games.rules[0], starts)


@kernel
def place_boards(
    games: Games, indices: Array, positions: Array, episodes: Array, begins: bool
) -> None:
    """Begins episodes from positions, or goes on with them.

    It is one call, so that no interrupt can leave a board's cells apart from its legal pairs.
    """
    for row in range(len(indices)):
        games.episodes[indices[row]] = episodes[row]
        board, episode = board_at(games.storage, indices[row]), games.episodes[indices[row]]
        copy(row_at(positions, row), board.cells, board.grid.size)
        if begins:
            _begin(board, episode, games.rules[0], widened(0))
        else:
            refresh(board)


@kernel
def shuffle_board(games: Games, index: int) -> None:
    _spend_shuffle(board_at(games.storage, index), games.episodes[index])


@kernel
def step_single(
    games: Games, action: int, observation: Array, mask: Array
) -> tuple[float, bool, int, int, int, int]:
    """Steps the first board.

    Returns the reward, illegal, the status, the pairs and shuffles left, and the board's index.
    """
    board, episode = board_at(games.storage, 0), games.episodes[0]
    reward, illegal = 0.0, False
    if action != HOLD and episode.status == RUNNING:
        reward, illegal = act(board, episode, games.rules[0], action)
    copy(board.cells, start_of(observation), board.grid.size)
    write_mask(board, count_offered(board, episode), mask)
    pairs_left = board.counts.tiles >> 1
    return reward, illegal, episode.status, pairs_left, episode.shuffles_left, episode.board_index
