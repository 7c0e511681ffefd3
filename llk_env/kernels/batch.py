"""Stepping a batch, on one thread or several."""

from typing import NamedTuple

from llk_env.core.types import Array
from llk_env.kernels.board import BoardView, action_of, board_at, copy, fill
from llk_env.kernels.episode import (
    HOLD,
    LOST,
    RUNNING,
    TRUNCATED,
    UNDEALT,
    WON,
    Games,
    Starts,
    act,
    count_offered,
    deal,
    write_mask,
)
from llk_env.kernels.jit import Record, inlined, kernel
from llk_env.kernels.primitives import fetch_add, prefetch, row_at

NEXT_STEP, SAME_STEP, DISABLED = range(3)  # autoreset modes

TALLY_SIZE = 3
_OPENED, _CLAIMED, _FINISHED = range(TALLY_SIZE)
_BOARDS_PER_CLAIM, _SPINS, _CACHE_LINE = 16, 20_000, 64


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
    board_index: Array  # empty unless the boards have indices


class Outcome(NamedTuple):
    reward: Array
    terminated: Array
    truncated: Array


@inlined
def _describe(board: BoardView, episode: Record, illegal: bool, report: Report, index: int) -> None:
    size, offered = board.grid.size, count_offered(board, episode)
    copy(board.cells, row_at(report.observation, index), size)
    write_mask(board, offered, report.action_mask[index])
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
    if len(report.board_index):
        report.board_index[index] = episode.board_index


@kernel
def describe(games: Games, first: int, last: int, report: Report) -> None:
    for index in range(first, last):
        _describe(board_at(games.storage, index), games.episodes[index], False, report, index)


@inlined
def _fetch_state(board: BoardView) -> None:
    """In a large batch, a board's state has left the cache since its last step."""
    prefetch(board.legal, 0)
    for place in range(0, board.grid.size, _CACHE_LINE // 2):
        prefetch(board.cells, place)
    if not board.grid.moves_tiles:
        for cell in range(0, board.grid.size, _CACHE_LINE // 8):
            prefetch(board.row_reach, cell)
            prefetch(board.col_reach, cell)
        for place in range(0, board.grid.size, _CACHE_LINE // 4):
            prefetch(board.pairs, place)


@inlined
def _fetch_half_mask(report: Report, index: int, half: int) -> None:
    """Dense masks outgrow the cache. Fetched a little ahead, they arrive while a board moves."""
    count, width = report.action_mask.shape
    mask = row_at(report.action_mask, min(index, count - 1))
    for place in range(half * width >> 1, (half + 1) * width >> 1, _CACHE_LINE):
        prefetch(mask, place)


@inlined
def _is_timed_out(episode: Record, rules: Record) -> bool:
    return 0 < rules.max_steps <= episode.steps


@kernel
def step_batch(
    games: Games,
    leads: bool,
    starts: Starts,
    tally: Array,
    actions: Array,
    autoreset: int,
    outcome: Outcome,
    report: Report,
    final: Report,
) -> None:
    """Steps boards until none is unclaimed; `final` gets the last view of same-step resets.

    Threads claim boards through `tally`, which starts as zeros. The others begin only once the
    thread that `leads` is inside this call, and that one leaves only when all boards are finished.
    Python cannot interrupt the call, so after any exception nothing still touches a board.
    """
    rules, count, patience = games.rules[0], len(actions), _SPINS
    fetch_add(tally, _OPENED, leads)
    while not fetch_add(tally, _OPENED, 0):
        patience -= 1
        if not patience:
            return
    while True:
        first = fetch_add(tally, _CLAIMED, _BOARDS_PER_CLAIM)
        if first >= count:
            break
        last = min(first + _BOARDS_PER_CLAIM, count)
        for index in range(first, last):
            _fetch_state(board_at(games.storage, min(index + 1, count - 1)))
            _fetch_half_mask(report, index + 1, 0)
            board, episode = board_at(games.storage, index), games.episodes[index]
            reward, illegal, terminated, truncated, due = 0.0, False, False, False, False
            if actions[index] != HOLD:
                over = episode.status != RUNNING or _is_timed_out(episode, rules)
                due = over and autoreset == NEXT_STEP
                if not over:
                    reward, illegal = act(board, episode, rules, actions[index])
                    episode.steps += rules.max_steps > 0
                if not due:
                    terminated = (episode.status == WON) | (episode.status == LOST)
                    truncated = episode.status == TRUNCATED or _is_timed_out(episode, rules)
            outcome.reward[index] = reward
            outcome.terminated[index], outcome.truncated[index] = terminated, truncated
            if (terminated or truncated) and autoreset == SAME_STEP:
                _describe(board, episode, illegal, final, index)
                due, illegal = True, False
            if due and rules.deals_itself:
                deal(board, episode, rules, starts)
            elif due:
                episode.status = UNDEALT
            _fetch_half_mask(report, index + 1, 1)
            _describe(board, episode, illegal, report, index)
        fetch_add(tally, _FINISHED, last - first)
    while leads and fetch_add(tally, _FINISHED, 0) < count:
        pass
