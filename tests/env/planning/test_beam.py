import numpy as np
import pytest
from hypothesis import given, settings

from llk_env import Rules, load_boards, solve
from llk_env.planning import Model, beam_search
from support import all_rules, boards

INWARD = Rules(gravity="inward")
BOARDS = load_boards("LianLianKan-Inward-8x12-v0", "valid")[:8]


def most_legal(children):
    return children.legal_count


def after(board, actions, rules):
    for action in actions:
        (board,) = Model(rules).step(board[None], [action])
    return board


@settings(max_examples=60)
@given(boards(4, 4), all_rules)
def test_with_enough_nodes_it_wins_just_what_can_be_won(board, rules):
    found = beam_search(Model(rules), board[None], most_legal, 10**5)
    assert found.won[0] == (solve(board, rules, None).status == "solved")
    assert found.won[0] == (after(board, found.actions[0], rules) <= 0).all()


def test_a_boards_result_does_not_depend_on_the_others():
    stack = BOARDS.copy()
    stack[3] = Model(INWARD).expand(stack[3:4]).board[0]
    stack[5], budgets = stack[4], [0, 1, 40, 400, 3000, 3000, 3000, 9000]
    model, sizes = Model(INWARD), []
    together = beam_search(
        model, stack, lambda made: sizes.append(len(made.board)) or most_legal(made), budgets
    )
    assert (together.nodes <= budgets).all()
    assert together.nodes.sum() == model.nodes
    for row, budget in enumerate(budgets):
        alone = beam_search(model, stack[[row]], most_legal, budget)
        assert (alone.actions[0], alone.nodes[0]) == (together.actions[row], together.nodes[row])
        assert (after(stack[row], alone.actions[0], INWARD) > 0).any() != alone.won[0]
    assert [len(each) for each in together.actions[:2]] == [0, 1]
    assert max(sizes) > 100


@pytest.mark.parametrize("sign", [1, -1])
def test_the_best_rated_position_is_tried_first(sign):
    first = Model(INWARD).expand(BOARDS[:1])
    found = beam_search(Model(INWARD), BOARDS[:1], lambda made: sign * made.action, 100)
    assert found.actions[0][0] == first.action[-1 if sign > 0 else 0]


def test_only_some_first_moves_and_no_boards():
    last = Model(INWARD).expand(BOARDS[:1]).action[-1]
    assert (
        beam_search(Model(INWARD), BOARDS[:1], most_legal, 99, among=[[last]]).actions[0][0] == last
    )
    assert beam_search(Model(), BOARDS[:0], most_legal).actions == []
    assert beam_search(Model(), 0 * BOARDS[:1], most_legal).won.all()


@pytest.mark.parametrize(
    ("rate", "nodes", "message"),
    [
        (lambda _: 1.0, 99, "a number for each"),
        (lambda made: made.legal_count * np.nan, 99, "NaN"),
        (most_legal, -1, "nodes"),
        (most_legal, [1, 2], "nodes"),
        (most_legal, 10**12, "from 0 to 100000000"),
    ],
)
def test_bad_input_is_named(rate, nodes, message):
    with pytest.raises(ValueError, match=message):
        beam_search(Model(), BOARDS, rate, nodes)
