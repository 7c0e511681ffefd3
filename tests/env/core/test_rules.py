import heapq
import itertools

import numpy as np
import pytest
from hypothesis import given, settings

from llk_env import GRAVITY_MODES, Rules, apply_move, find_path, legal_moves
from support import boards, link_rules, plain_move, plain_moves, random_board


def length(path):
    return sum(abs(a[0] - b[0]) + abs(a[1] - b[1]) for a, b in itertools.pairwise(path))


def is_free(board, cell, rules):
    (rows, cols), (row, col) = board.shape, cell
    if 0 <= row < rows and 0 <= col < cols:
        return board[cell] == 0
    return rules.border and -1 <= row <= rows and -1 <= col <= cols


def best_cost(board, a, b, rules):
    """(turns, length) of the best path, by Dijkstra's method."""
    ways = [(0, 1), (1, 0), (0, -1), (-1, 0)]
    heap, done = [(0, 0, a, way) for way in ways], set()
    while True:
        turns, steps, cell, way = heapq.heappop(heap)
        if cell == b:
            return turns, steps
        if (cell, way) not in done and (cell == a or is_free(board, cell, rules)):
            done.add((cell, way))
            for new in ways:
                ahead = cell[0] + new[0], cell[1] + new[1]
                heapq.heappush(heap, (turns + (new != way), steps + 1, ahead, new))


@settings(max_examples=250)
@given(boards(), link_rules)
def test_compiled_pairs_equal_both_searches(board, rules):
    assert (
        legal_moves(board, rules) == plain_moves(board, rules) == plain_moves(board, rules, "dfs")
    )


@pytest.mark.parametrize("shape", [(32, 32), (60, 17), (17, 60), (1, 60), (60, 1)])
@pytest.mark.parametrize("rules", [Rules(), Rules(border=False), Rules(1), Rules(3)])
def test_the_largest_boards(shape, rules):
    board = random_board(1, shape, 400, fill=0.3)
    board[0, 0] = board[-1, -1] = board[0, -1] = board[-1, 0] = 1000
    assert (
        legal_moves(board, rules) == plain_moves(board, rules) == plain_moves(board, rules, "dfs")
    )


@given(boards(6, 6), link_rules)
def test_paths_are_valid_and_the_default_is_the_best(board, rules):
    for a, b in legal_moves(board, rules)[:6]:
        for method in ("dfs", "bfs"):
            path = find_path(board, a, b, rules, method)
            assert (path[0], path[-1]) == (a, b)
            assert len(path) - 2 <= rules.max_turns
            for start, end in itertools.pairwise(path):
                assert (start[0] == end[0]) != (start[1] == end[1])
                (top, left), (bottom, right) = sorted([start, end])
                cells = itertools.product(range(top, bottom + 1), range(left, right + 1))
                assert all(cell in (a, b) or is_free(board, cell, rules) for cell in cells)
        assert (len(path) - 2, length(path)) == best_cost(board, a, b, rules)


def test_a_cell_first_reached_facing_the_wrong_way_is_tried_again():
    # Both ways round the 2x2 opening reach its far corner at once; only one can go straight on.
    board = np.array([[1, 0, -1, -1], [0, 0, 0, 0], [-1, -1, -1, 1]])
    rules = Rules(border=False)
    views = [
        view[::down, ::right] for view in (board, board.T) for down in (1, -1) for right in (1, -1)
    ]
    for view in views:
        for a, b in itertools.permutations(map(tuple, np.argwhere(view == 1).tolist())):
            assert len(find_path(view, a, b, rules)) == 4
            assert find_path(view, a, b, rules, "dfs")
        assert len(legal_moves(view, rules)) == 1


def test_the_ring():
    board = [[1, 2, 1]]
    assert find_path(board, (0, 0), (0, 2)) == [(0, 0), (-1, 0), (-1, 2), (0, 2)]
    assert find_path(board, (0, 0), (0, 2), Rules(border=False)) is None


@pytest.mark.parametrize(
    ("a", "b"), [((0, 0), (0, 0)), ((0, 0), (0, 1)), ((1, 0), (1, 1)), ((1, 2), (0, 2))]
)
def test_cells_that_are_no_pair(a, b):
    board = [[1, 2, -1], [0, 0, -1]]
    assert find_path(board, a, b) is None
    with pytest.raises(ValueError, match="not a legal pair"):
        apply_move(board, a, b)


@pytest.mark.parametrize("gravity", GRAVITY_MODES)
@settings(max_examples=40)
@given(board=boards(9, 9))
def test_gravity_equals_the_plain_version(gravity, board):
    before = board.copy()
    for a, b in legal_moves(board)[:2]:
        assert np.array_equal(
            apply_move(board, b, a, Rules(gravity=gravity)), plain_move(board, a, b, gravity)
        )
    assert np.array_equal(board, before)


@pytest.mark.parametrize("shape", [(60, 17), (17, 60), (32, 32)])
def test_gravity_on_the_largest_boards(shape):
    board = random_board(2, shape, 20, fill=0.9)
    a, b = legal_moves(board)[0]
    for gravity in GRAVITY_MODES:
        assert np.array_equal(
            apply_move(board, a, b, Rules(gravity=gravity)), plain_move(board, a, b, gravity)
        )


def test_any_positive_kinds_and_odd_counts():
    big = 2**40
    assert apply_move([[big, big, 7]], (0, 0), (0, 1), Rules(gravity="left")).tolist() == [
        [7, 0, 0]
    ]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Rules(gravity="dwon"), "gravity.*did you mean 'down'"),
        (lambda: Rules(max_turns=-1), "max_turns"),
        (lambda: Rules(max_turns=True), "max_turns"),
        (lambda: Rules(border="no"), "border"),
        (lambda: legal_moves([[1, 1], [1]]), "equal length"),
        (lambda: legal_moves([[1.5, 1.5]]), "integers"),
        (lambda: legal_moves([[1, -2]]), "-2"),
        (lambda: legal_moves([1, 1]), "2-D"),
        (lambda: legal_moves(np.ones((61, 2), int)), "60"),
        (lambda: legal_moves([[1, 1]], "down"), "rules"),
        (lambda: find_path([[1, 1]], (0, 0), (0, -1)), "column of cell b"),
        (lambda: find_path([[1, 1]], (0, 0), (0, 1), method="a*"), "method"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
