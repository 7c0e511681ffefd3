import _thread
import functools
import threading

import numpy as np
import pytest
from hypothesis import given, settings

from llk_env import GRAVITY_MODES, Rules, apply_move, legal_moves, solve
from support import CROSSED, all_rules, boards


def winnable(board, rules):
    @functools.cache
    def search(key):
        position = np.frombuffer(key, board.dtype).reshape(board.shape)
        children = (apply_move(position, *move, rules) for move in legal_moves(position, rules))
        return not (position > 0).any() or any(search(child.tobytes()) for child in children)

    return search(board.tobytes())


def check(board, rules):
    solution = solve(board, rules, None)
    assert solution.status == ("solved" if winnable(board, rules) else "unsolvable")
    for move in solution.moves:
        board = apply_move(board, *move, rules)
    assert (board > 0).any() == (solution.status == "unsolvable")
    return solution.status


@settings(max_examples=300)
@given(boards(4, 4), all_rules)
def test_agrees_with_exhaustive_search(board, rules):
    check(board, rules)


@pytest.mark.parametrize("gravity", GRAVITY_MODES)
def test_tight_boards_under_every_gravity(gravity):
    generator, rules = np.random.default_rng(0), Rules(1, False, gravity)
    deck = np.repeat([1, 1, 2, 2, 3, 4, 5, 6], 2)
    verdicts = {check(generator.permutation(deck).reshape(4, 4), rules) for _ in range(40)}
    assert verdicts == {"solved", "unsolvable"}


@pytest.mark.parametrize("per_kind", [4, 6, 8])
def test_boards_that_need_a_search_over_pairings(per_kind):
    generator, rules = np.random.default_rng(per_kind), Rules(1, False)
    deck = np.repeat([1, 2, *range(3, 13 - per_kind)], [per_kind] * 2 + [2] * (10 - per_kind))
    verdicts = {check(generator.permutation(deck).reshape(4, 5), rules) for _ in range(60)}
    assert verdicts == {"solved", "unsolvable"}


def test_trivial_boards():
    assert solve([[0, -1]]).status == "solved"
    assert solve(CROSSED).status == "unsolvable"
    assert solve([[10**9, 10**9]]).moves == [((0, 0), (0, 1))]


def hopeless_but_unprovable():
    """Two tiles are walled in, which a beam learns only at the end of each game."""
    board = np.random.default_rng(0).permutation(np.arange(256) // 8 + 1).reshape(16, 16)
    return np.vstack([board, [[-1] * 16, [-1, 99, -1, 99] + [-1] * 12, [-1] * 16]])


@pytest.mark.parametrize("limits", [{"time_limit": 0.05}, {"time_limit": None, "node_limit": 2000}])
def test_unknown_when_the_budget_runs_out(limits):
    solution = solve(hopeless_but_unprovable(), Rules(gravity="down"), **limits)
    assert (solution.status, solution.moves) == ("unknown", [])


def test_ctrl_c_stops_it():
    board, rules = hopeless_but_unprovable(), Rules(gravity="down")
    solve(board, rules, 0)
    threading.Timer(0.2, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        solve(board, rules, 60)


def test_bad_input():
    with pytest.raises(ValueError, match="kind 2 unpaired"):
        solve([[1, 1, 2]])
    with pytest.raises(ValueError, match="time_limit"):
        solve([[1, 1]], time_limit=-1)
