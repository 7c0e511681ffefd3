import _thread
import functools
import threading

import numpy as np
import pytest
from hypothesis import given, settings

from llk_env import GRAVITY_MODES, Rules, Setup, apply_move, legal_moves, solve
from llk_env.kernels.depth_first import MOVES_AT_ONCE
from llk_env.planning import LOST, UNDECIDED, WON, Model, searches
from llk_env.planning.solver import STATUSES
from support import CROSSED, all_rules, boards, winnable_stack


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
    return check_moves(board, rules, solution)


def check_moves(board, rules, solution):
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


@pytest.mark.parametrize("gravity", GRAVITY_MODES)
@pytest.mark.parametrize("buckets", [1, searches.MOST_BUCKETS])
def test_verdicts_agree_with_exhaustive_search_even_if_the_table_overflows(
    gravity, buckets, monkeypatch
):
    monkeypatch.setattr(searches, "MOST_BUCKETS", buckets)
    generator = np.random.default_rng(GRAVITY_MODES.index(gravity))
    deck, seen = np.array([-1, -1, 0, 0, *np.repeat([1, 2, 3, 4], 4), 5, 5, 6, 6], np.int8), set()
    for turns, border in ((1, True), (2, False), (2, True), (3, False)):
        model = Model(Rules(turns, border, gravity))
        stack = np.stack([generator.permutation(deck).reshape(4, 6) for _ in range(12)])
        expected = winnable_stack(model, stack)
        assert np.array_equal(model.verdicts(stack, 10**9), np.where(expected, WON, LOST))
        seen |= set(expected.tolist())
    assert seen == {True, False}


@pytest.mark.parametrize("env_id", ["LianLianKan-Inward-8x12-v0", "LianLianKan-8x18-v0"])
def test_a_verdict_is_that_of_solve_whatever_came_before(env_id):
    setup, nodes = Setup(env_id), 700
    stack, model = setup.deal(range(40)), Model(setup.task.rules)
    verdicts = model.verdicts(stack, nodes)
    solutions = [solve(board, model.rules, None, node_limit=nodes) for board in stack[::-1]][::-1]
    assert [STATUSES[each] for each in verdicts] == [each.status for each in solutions]
    assert (verdicts.dtype, {WON, UNDECIDED} <= set(verdicts)) == (np.int8, True)
    assert model.nodes == sum(each.nodes for each in solutions)
    assert max(each.nodes for each in solutions) == nodes
    shared = Model(model.rules, threads=3)
    assert (shared.verdicts(stack, nodes).tolist(), shared.nodes) == (list(verdicts), model.nodes)
    assert model.verdicts(stack[:0]).shape == shared.verdicts(stack[:0]).shape == (0,)


def test_a_long_search_is_the_same_in_any_slices_and_with_a_search_inside(monkeypatch):
    deals, inward = Setup("LianLianKan-Inward-8x12-v0").deal(range(8)), Rules(gravity="inward")
    expected = [solve(each, inward, None, node_limit=20_000) for each in deals]
    monkeypatch.setattr(searches, "SLICE_EFFORT", 50_000)
    monkeypatch.setattr(searches, "_USUAL_BUCKETS", 16)
    monkeypatch.setattr(searches.searches, "_idle", {})

    def cancelled():
        return solve(deals[0], inward, None, node_limit=5).status != "unknown"

    assert [
        solve(each, inward, None, node_limit=20_000, cancelled=cancelled) for each in deals
    ] == expected


@pytest.mark.parametrize("gravity", ["down", "inward"])
def test_a_position_with_more_moves_than_are_listed_at_once(gravity):
    board, rules = np.arange(24 * 24).reshape(24, 24) // 288 + 1, Rules(gravity=gravity)
    assert len(legal_moves(board, rules)) > 2 * MOVES_AT_ONCE
    assert check_moves(board, rules, solve(board, rules, None)) == "solved"


def test_the_only_win_may_come_after_the_moves_that_are_listed_at_once():
    """The first move drops all tiles into wells. Unless it takes the 2s, a 3 then buries one.

    Once the 3s have gone, the lids come off two by two, each pair of 1s freeing the next two.
    """
    board, rules, lids = np.zeros((6, 51), int), Rules(2, False, "down"), np.arange(10, 34)
    board[3:, 1::2] = -1
    board[0, :48:2], board[1, :48:2], board[5, :44:2] = lids, 1, lids[2:]
    board[:, 48], board[:, 50] = [0, 3, 2, 0, 0, lids[0]], [0, 0, 2, 0, 3, lids[1]]
    only_win = ((2, 48), (2, 50))
    assert legal_moves(board, rules).index(only_win) > MOVES_AT_ONCE
    solution = solve(board, rules, None, node_limit=100_000)
    assert (check_moves(board, rules, solution), solution.moves[:1]) == ("solved", [only_win])


@pytest.mark.parametrize(
    ("board", "gravity"),
    [
        ([[4, 5, 5, 2], [4, 1, 3, 0], [0, 5, 5, 1], [2, 0, 3, 0]], "down"),
        (
            [[1, 3, 1, 3, 7, 8], [4, 7, 2, 4, 6, 4], [4, 1, 1, 2, 3, 6], [5, 5, 3, 2, 8, 2]],
            "inward",
        ),
    ],
    ids=["tiles float", "two axes"],
)
def test_no_move_is_taken_for_safe_where_the_proof_fails(board, gravity):
    assert check(np.array(board), Rules(1, False, gravity)) == "solved"


def test_trivial_boards():
    assert solve([[0, -1]]).status == "solved"
    assert solve(CROSSED, time_limit=None).status == "unsolvable"
    assert solve([[10**9, 10**9]]).moves == [((0, 0), (0, 1))]


def hopeless_but_unprovable():
    """Two tiles are walled in, which the search learns only at the end of each game."""
    board = np.random.default_rng(0).permutation(np.arange(256) // 8 + 1).reshape(16, 16)
    return np.vstack([board, [[-1] * 16, [-1, 99, -1, 99] + [-1] * 12, [-1] * 16]])


@pytest.mark.parametrize("limits", [{"time_limit": 0.05}, {"time_limit": None, "node_limit": 2000}])
def test_unknown_when_the_budget_runs_out(limits):
    solution = solve(hopeless_but_unprovable(), Rules(gravity="down"), **limits)
    assert (solution.status, solution.moves) == ("unknown", [])


@pytest.mark.parametrize("threads", [None, 1, 2])
def test_ctrl_c_stops_it(threads):
    board, rules = hopeless_but_unprovable(), Rules(gravity="down")
    solve(board, rules, 0)
    threading.Timer(0.2, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        Model(rules, threads).verdicts([board] * 3, 10**8) if threads else solve(board, rules, 60)


def test_bad_input():
    with pytest.raises(ValueError, match="kind 2 unpaired"):
        solve([[1, 1, 2]])
    with pytest.raises(ValueError, match="time_limit"):
        solve([[1, 1]], time_limit=-1)
