import _thread
import itertools
import threading

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given

from llk_env import GRAVITY_MODES, LianLianKanEnv, Rules, legal_moves
from llk_env.core.actions import decode
from llk_env.planning import Generator, Model
from support import all_rules, assert_same, boards, plain_move, plain_moves, random_board

INWARD = Rules(gravity="inward")


def midgame(count=6):
    envs = gym.make_vec("LianLianKan-Inward-8x12-v0", count)
    envs.reset(seed=0)
    return [envs.step(envs.action_masks().argmax(axis=1))[0] for _ in range(4)][-1]


@given(boards(), all_rules)
def test_children_are_the_plain_moves(board, rules):
    model, stack = Model(rules), np.stack([board, board[::-1]])
    before, children = stack.copy(), model.expand(stack)
    expected = [(row, move) for row in (0, 1) for move in plain_moves(stack[row], rules)]
    made = zip(children.parent, children.action, strict=True)
    assert [(row, decode(action, board.shape)) for row, action in made] == expected
    for (row, move), *child in zip(expected, *children[2:], strict=True):
        after = plain_move(stack[row], *move, rules.gravity)
        assert np.array_equal(child[0], after)
        assert child[1:] == [len(legal_moves(after, rules)), (after > 0).sum() // 2]
    assert model.nodes == len(expected)
    actions, counts = model.legal(stack)
    assert actions[actions >= 0].tolist() == children.action.tolist()
    assert counts.tolist() == (actions >= 0).sum(axis=1).tolist()
    assert np.array_equal(model.step(stack[children.parent], children.action), children.board)
    assert np.array_equal(stack, before)


def test_only_some_children_or_only_distinct_ones():
    model, stack = Model(INWARD), midgame(2)
    actions, _ = model.legal(stack)
    chosen = model.expand(stack, among=[[actions[0, 1], -1, 4559], [-1, actions[1, 0], -1]])
    assert chosen.action.tolist() == [actions[0, 1], actions[1, 0]]
    beam = model.expand(stack).board
    every, distinct = model.expand(beam), model.expand(beam, distinct=True)
    assert len(distinct.board) == len(np.unique(every.board, axis=0)) < len(every.board)
    assert np.array_equal(model.step(beam[distinct.parent], distinct.action), distinct.board)


def test_playouts_are_seeded_and_count_their_moves():
    model, stack = Model(INWARD), midgame()
    left = model.playouts(stack, 50, 3)
    assert left.shape == (6, 50)
    assert model.nodes == ((stack > 0).sum(axis=(1, 2))[:, None] // 2 - left).sum()
    assert np.array_equal(left, model.playouts(stack, 50, Generator(3)))
    for generator in (Generator(3), np.random.default_rng(3)):
        assert not np.array_equal(*(model.playouts(stack, 50, generator) for _ in range(2)))


def test_playouts_win_as_often_as_the_rules_say():
    # Of the three legal pairs, only the middle one strands the two outer tiles.
    board, model = [[[1, 1, -1], [-1, 1, 1]]], Model(Rules(0, False))
    assert (model.playouts(board, 3000) == 0).mean() == pytest.approx(2 / 3, abs=0.03)


def test_first_win_returns_a_game_that_wins():
    model, stack = Model(), np.array([[[1, 2], [2, 1]], [[1, 1], [2, 2]]])
    index, actions = model.first_win(stack, 4)
    board = stack[[index]]
    for action in actions:
        board = model.step(board, [action])
    assert (index, board.any()) == (1, False)
    assert model.first_win(stack[:1], 4)[0] == -1


def test_keys_ignore_the_names_of_kinds_and_nothing_else():
    cells = np.array(sorted(set(itertools.permutations([-1, 0, 1, 1, 2, 2, 3, 3]))))
    stack = cells.reshape(-1, 2, 4)
    keys = Model().keys(stack)
    assert keys.dtype == np.uint64
    assert len(set(keys.tolist())) == len(stack) // 6
    assert np.array_equal(keys, Model().keys(np.where(stack > 0, 128 - stack, stack)))


@pytest.mark.parametrize("gravity", GRAVITY_MODES)
@pytest.mark.parametrize("shape", [(4, 4), (5, 5), (4, 5)])
def test_a_mirrored_move_gives_the_mirrored_board(gravity, shape):
    model = Model(Rules(gravity=gravity))
    stack = np.stack([random_board(seed, shape, 3) for seed in range(20)])
    children = model.expand(stack)
    for way in model.symmetries(shape):
        after = model.step(*model.mirror(stack[children.parent], children.action, way))
        assert np.array_equal(after, model.mirror(children.board, [], way)[0])


def test_which_mirrors_the_rules_allow():
    assert len(Model().symmetries((6, 6))) == 7
    assert Model(INWARD).symmetries((8, 8)) == ("left_right", "up_down", "half_turn")
    assert Model(INWARD).symmetries((7, 8)) == ("left_right",)
    assert Model(Rules(gravity="shear_vertical")).symmetries((6, 8)) == ("half_turn",)
    with pytest.raises(ValueError, match="allow left_right"):
        Model(Rules(gravity="down")).mirror(midgame(), [], "up_down")


def test_an_empty_stack_gives_empty_results():
    model, none = Model(), np.empty((0, 4, 6), np.int8)
    results = *model.legal(none), model.step(none, []), *model.expand(none), model.keys(none)
    assert {len(each) for each in results} == {0}
    assert model.expand(none).board.shape == (0, 4, 6)
    assert model.playouts(none, 3).shape == (0, 3)
    assert model.first_win(none, 3)[0] == -1


def test_any_memory_layout_reads_the_same():
    stack = midgame()
    frozen = np.broadcast_to(stack, stack.shape)
    for other in (np.asfortranarray(stack), frozen, stack.astype(np.uint64), stack.tolist()):
        assert_same(Model(INWARD).expand(other), Model(INWARD).expand(stack))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: model.expand(np.ones((2, 2), int)), r"board\[None\]"),
        (lambda model: model.expand([[[1.0, 1.0]]]), "integers"),
        (lambda model: model.legal([[[1, 1]], [[1, 2]]]), r"boards\[1\].*unpaired"),
        (lambda model: model.keys([[[200, 200]]]), "127"),
        (lambda model: model.legal([[[-2, -2]]]), "-2"),
        (lambda model: model.step([[[1, 1, 2, 2]]] * 3, [0, 1, 1]), "board 1: the tiles differ"),
        (lambda model: model.step([[[1, 1]]], [-1]), "board 0"),
        (lambda model: model.step([[[1, 1]]], [0, 0]), "shape"),
        (lambda model: model.playouts([[[1, 1]]], -1), "games"),
        (lambda model: model.playouts([[[1, 1]]] * 1000, 10**9), "memory"),
        (lambda model: model.legal(np.broadcast_to(np.int8(1), (10**10, 8, 12))), "memory"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call(Model())


def test_children_that_would_not_fit_are_refused(monkeypatch):
    monkeypatch.setattr("llk_env.core.checks.MAX_ARRAY_BYTES", 10**5)
    with pytest.raises(ValueError, match="memory"):
        Model().expand(np.ones((1, 16, 16), np.int8))


def test_ctrl_c_stops_a_long_call():
    model, stack = Model(), np.ones((1, 32, 32), np.int8)
    model.playouts([[[1, 1]]], 1)
    threading.Timer(0.1, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        model.playouts(stack, 200)
    assert model.nodes < 200 * 512


def test_encode_and_decode_take_arrays():
    env, actions = LianLianKanEnv(), np.array([[0, 4559], [97, -1]])
    a, b = env.decode(actions)
    assert a.tolist() == [[[0, 0], [7, 10]], [[0, 1], [-1, -1]]]
    assert env.encode(b[0], a[0]).tolist() == [0, 4559]
    for call in (
        lambda: env.decode([4560]),
        lambda: env.encode(a[0], a[0]),
        lambda: env.encode(a, b),
    ):
        with pytest.raises(ValueError, match=r"must be"):
            call()
