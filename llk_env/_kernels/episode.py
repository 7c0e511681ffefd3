"""Episodes: starting, rewards, dead ends and the end, for one board or a batch."""

from typing import NamedTuple

import numpy as np

from llk_env._checks import Array
from llk_env._kernels.board import Board, Boards, action_of, board_at, copy, fill, pair_of
from llk_env._kernels.chance import below
from llk_env._kernels.dealing import scramble, shuffle_can_help
from llk_env._kernels.jit import Record, helper, inlined, kernel, pasted
from llk_env._kernels.moves import is_legal, play, survey
from llk_env._kernels.primitives import fetch_add, prefetch, row_at, start_of, widened

RUNNING, WON, LOST, TRUNCATED, UNDEALT = range(5)  # an episode's status
SKIP, DEAL, BEGIN, RESUME, SHUFFLE = range(5)  # orders for `prepare`
NEXT_STEP, SAME_STEP, DISABLED = range(3)  # autoreset modes
HOLD, FAULT = -1, -2  # in place of an action: leave the board as it is; count an illegal pair

_CLAIMED, _FINISHED = range(2)
_BOARDS_PER_CLAIM, _SPINS, _CACHE_LINE = 16, 20_000, 64

EPISODE = np.dtype(
    [("rng", "u8"), ("status", "i8"), ("shuffles_left", "i8"), ("illegal_count", "i8")]
)
SETTINGS = np.dtype(
    [
        ("pair_reward", "f8"),
        ("clear_bonus", "f8"),
        ("stuck_reward", "f8"),
        ("illegal_reward", "f8"),
        ("shuffles", "i8"),
        ("max_illegal", "i8"),
        ("illegal_terminates", "i8"),
        ("scramble_starts", "i8"),  # whether starts are decks to shuffle or finished boards
        ("deals_itself", "i8"),  # if not, a board due for a reset is left UNDEALT for the caller
    ]
)


class Games(NamedTuple):
    boards: Boards
    episodes: Array
    settings: Array
    starts: Array  # (count, cells); a deal begins with one of them


class Report(NamedTuple):
    """What agents see, with a row for each board. A mask of width 0 is left out."""

    observation: Array
    action_mask: Array
    legal_actions: Array
    legal_count: Array
    pairs_left: Array
    shuffles_left: Array
    illegal: Array
    is_success: Array


class Outcome(NamedTuple):
    reward: Array
    terminated: Array
    truncated: Array


@helper
def _spend_shuffle(board: Board, episode: Record) -> None:
    """Shuffles if that is allowed and can leave a legal pair; otherwise the game is lost."""
    if episode.shuffles_left and shuffle_can_help(board):
        episode.shuffles_left -= 1
        scramble(board, episode)
    else:
        episode.status = LOST


@helper
def _begin(board: Board, episode: Record, settings: Record, scrambled: int) -> None:
    episode.status = RUNNING
    episode.shuffles_left = settings.shuffles
    episode.illegal_count = 0
    if scrambled:
        scramble(board, episode)
    else:
        survey(board)
        if not board.counts.legal:
            _spend_shuffle(board, episode)


@pasted
def _deal(board: Board, episode: Record, settings: Record, starts: Array) -> None:
    copy(row_at(starts, below(episode, len(starts))), board.cells, board.grid.size)
    _begin(board, episode, settings, settings.scramble_starts)


@pasted
def _act(board: Board, episode: Record, settings: Record, action: int) -> tuple[float, bool]:
    """Takes an action in a running episode. Returns the reward, and whether it was illegal."""
    pair = pair_of(action, board.grid.size)
    if action == FAULT or not is_legal(board, pair):
        episode.illegal_count += 1
        if settings.illegal_terminates:
            episode.status = LOST
        elif episode.illegal_count >= settings.max_illegal:
            episode.status = TRUNCATED
        return settings.illegal_reward, True
    play(board, pair)
    if not board.counts.tiles:
        episode.status = WON
        return settings.pair_reward + settings.clear_bonus, False
    if not board.counts.legal:
        _spend_shuffle(board, episode)
    return settings.pair_reward + (settings.stuck_reward if episode.status == LOST else 0.0), False


@inlined
def _offered(board: Board, episode: Record) -> int:
    """How many pairs the mask shows: none once the episode is over."""
    return board.counts.legal if episode.status == RUNNING else 0


@inlined
def _write_mask(board: Board, offered: int, mask: Array) -> None:
    # In pieces: for a longer run, memset takes a way that is slow on memory already in the cache.
    for start in range(0, len(mask), 1024):
        fill(start_of(mask[start:]), 0, min(1024, len(mask) - start))
    for index in range(offered if len(mask) else 0):
        mask[action_of(board.legal[index], board.grid.size)] = 1


@inlined
def _describe(board: Board, episode: Record, illegal: bool, report: Report, index: int) -> None:
    size, offered = board.grid.size, _offered(board, episode)
    copy(board.cells, row_at(report.observation, index), size)
    _write_mask(board, offered, report.action_mask[index])
    width = report.legal_actions.shape[1]
    actions = row_at(report.legal_actions, index)
    fill(actions, -1, width)
    for place in range(offered if width else 0):
        actions[place] = action_of(board.legal[place], size)
    report.legal_count[index] = offered
    report.pairs_left[index] = board.counts.tiles >> 1
    report.shuffles_left[index] = episode.shuffles_left
    report.illegal[index] = illegal
    report.is_success[index] = episode.status == WON


@kernel
def prepare(games: Games, first: int, orders: Array) -> None:
    """Carries out an order on each board from `first`. BEGIN and RESUME use the cells as found."""
    settings = games.settings[0]
    for offset in range(len(orders)):
        board, episode = board_at(games.boards, first + offset), games.episodes[first + offset]
        if orders[offset] == DEAL:
            _deal(board, episode, settings, games.starts)
        elif orders[offset] == BEGIN:
            _begin(board, episode, settings, widened(0))
        elif orders[offset] == RESUME:
            survey(board)
        elif orders[offset] == SHUFFLE:
            _spend_shuffle(board, episode)


@kernel
def step_single(
    games: Games, action: int, observation: Array, mask: Array
) -> tuple[float, bool, int, int, int]:
    """Steps the first board. Returns reward, illegal, status, pairs left and shuffles left."""
    board, episode = board_at(games.boards, 0), games.episodes[0]
    reward, illegal = 0.0, False
    if action != HOLD and episode.status == RUNNING:
        reward, illegal = _act(board, episode, games.settings[0], action)
    copy(board.cells, start_of(observation), board.grid.size)
    _write_mask(board, _offered(board, episode), mask)
    return reward, illegal, episode.status, board.counts.tiles >> 1, episode.shuffles_left


@kernel
def describe(games: Games, first: int, last: int, report: Report) -> None:
    for index in range(first, last):
        board = board_at(games.boards, index)
        _describe(board, games.episodes[index], False, report, index)


@inlined
def _fetch_state(board: Board) -> None:
    """In a large batch, a board's state has left the cache since its last step."""
    for cell in range(0, board.grid.size, _CACHE_LINE // 8):
        prefetch(board.row_reach, cell)
        prefetch(board.col_reach, cell)
    for place in range(0, board.grid.size, _CACHE_LINE // 4):
        prefetch(board.cells, place)
        prefetch(board.pairs, place)
    prefetch(board.legal, 0)


@inlined
def _fetch_half_mask(report: Report, index: int, half: int) -> None:
    """Dense masks outgrow the cache. Fetched a little ahead, they arrive while a board moves."""
    count, width = report.action_mask.shape
    mask = row_at(report.action_mask, min(index, count - 1))
    for place in range(half * width >> 1, (half + 1) * width >> 1, _CACHE_LINE):
        prefetch(mask, place)


@kernel
def step_batch(
    games: Games,
    waits: bool,
    tally: Array,
    actions: Array,
    autoreset: int,
    outcome: Outcome,
    report: Report,
    final: Report,
) -> bool:
    """Steps boards until none is unclaimed; `final` gets the last view of same-step resets.

    Threads share `tally`, two zeros at first, to claim boards and to count the finished ones.
    One that `waits` lingers a moment for the others. Returns whether all boards are finished.
    """
    settings, count = games.settings[0], len(actions)
    while True:
        first = fetch_add(tally, _CLAIMED, _BOARDS_PER_CLAIM)
        if first >= count:
            break
        last = min(first + _BOARDS_PER_CLAIM, count)
        for index in range(first, last):
            _fetch_state(board_at(games.boards, min(index + 1, count - 1)))
            _fetch_half_mask(report, index + 1, 0)
            board, episode = board_at(games.boards, index), games.episodes[index]
            reward, illegal = 0.0, False
            moves = actions[index] != HOLD
            due = moves and episode.status != RUNNING and autoreset == NEXT_STEP
            if moves and episode.status == RUNNING:
                reward, illegal = _act(board, episode, settings, actions[index])
            reported = episode.status if moves and not due else RUNNING
            outcome.reward[index] = reward
            outcome.terminated[index] = (reported == WON) | (reported == LOST)
            outcome.truncated[index] = reported == TRUNCATED
            if reported != RUNNING and autoreset == SAME_STEP:
                _describe(board, episode, illegal, final, index)
                due, illegal = True, False
            if due and settings.deals_itself:
                _deal(board, episode, settings, games.starts)
            elif due:
                episode.status = UNDEALT
            _fetch_half_mask(report, index + 1, 1)
            _describe(board, episode, illegal, report, index)
        fetch_add(tally, _FINISHED, last - first)
    patience = _SPINS if waits else 0
    while patience and fetch_add(tally, _FINISHED, 0) < count:
        patience -= 1
    return fetch_add(tally, _FINISHED, 0) == count
