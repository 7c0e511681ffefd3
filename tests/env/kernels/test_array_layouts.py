"""Every public function reads an array by its values, however it lies in memory."""

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from llk_env import LianLianKanEnv, Rules, apply_move, draw_board, find_path, legal_moves, solve
from llk_env.planning import Model, beam_search
from support import all_rules, assert_same, boards


def read_only(array):
    copy = array.copy()
    copy.flags.writeable = False
    return copy


DISGUISES = {
    "transposed": lambda array: array.T.copy().T,
    "reversed": lambda array: np.flip(np.flip(array).copy()),
    "strided": lambda array: np.repeat(array, 2, axis=-1)[..., ::2],
    "read-only": read_only,
}


def every_result(board, rules, disguise):
    board, model, results = board.astype(np.int64), Model(rules), []
    one, two = disguise(board), disguise(np.stack([board, board]))
    a, b = legal_moves(board, rules)[0]
    results += [legal_moves(one, rules), find_path(one, a, b, rules), draw_board(one, "ansi")]
    results += [apply_move(one, a, b, rules).tolist(), solve(one, rules, None, node_limit=999)]
    legal = model.legal(np.stack([board, board]))[0].astype(np.int64)
    actions, seen = disguise(legal[:, 0], 16), disguise(model.hide(two).astype(np.int64))
    results += [model.legal(two), model.step(two, actions), model.keys(two), model.cost(two)]
    results += [model.expand(two, among=disguise(legal, 16)), model.expand_seen(seen)]
    results += [model.playouts(two, 2), model.first_win(two, 2)]
    results += [model.sample(seen, disguise(model.hidden_counts(two).astype(np.int64)), 2)]
    results += [model.mirror(two, actions, way) for way in model.symmetries(board.shape)[:1]]
    results += [beam_search(model, two, lambda made: made.legal_count, disguise(np.array([30, 9])))]
    env = LianLianKanEnv(boards=two, **vars(rules))
    results += [env.reset(seed=0), env.reset(options={"board": one}), env.decode(actions)]
    results += [env.set_state(env.get_state() | {"board": one})]
    envs = gym.make_vec("LianLianKan-v0", 2, boards=one, **vars(rules))
    return [*results, envs.reset(seed=0, options={"board": two}), envs.step(actions)]


@pytest.mark.parametrize("name", DISGUISES)
@settings(max_examples=12)
@given(boards(5, 5), all_rules, st.sampled_from(["i1", "i2", "i4", "i8", ">i4", "u1", "u8"]))
def test_any_layout_and_integer_type(name, board, rules, dtype):
    assume(legal_moves(board, rules))

    def disguise(array, bits=8):
        fits = np.iinfo(dtype).bits >= bits and np.iinfo(dtype).min <= array.min()
        return DISGUISES[name](array.astype(dtype) if fits else array)

    plain = every_result(board, rules, lambda array, bits=8: array)
    assert_same(every_result(board, rules, disguise), plain)


def test_the_solver_on_a_transposed_board():
    board = np.array([[1, 1, 2], [3, 3, 2]]).T
    assert solve(board, Rules(gravity="down"), None).status == "solved"


def test_keys_tell_shapes_apart():
    assert Model().keys([[[1, 2], [2, 1]]]) != Model().keys([[[1, 2, 2, 1]]])


def test_a_mirror_of_one_cell():
    assert Model().mirror([[[0]]], [-1], "left_right")[1].tolist() == [-1]


RAGGED = [[0], [0, 1]]


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda envs: envs.hold(RAGGED), "hold"),
        (lambda envs: envs.reset(seed=RAGGED), "seed"),
        (lambda envs: envs.reset(options={"reset_mask": RAGGED}), "reset_mask"),
        (lambda envs: envs.reset(options={"board_index": RAGGED}), "board_index"),
        (lambda envs: envs.decode(RAGGED), "action"),
        (lambda envs: envs.encode(RAGGED, RAGGED), "a must"),
        (lambda envs: envs.encode([[0, 0]] * 2, [[0, 1]] * 3), "as many"),
        (lambda envs: Model().expand([[[1, 1]]], distinct=np.ones(2, bool)), "distinct"),
    ],
)
def test_a_misshapen_array_is_named(call, name):
    envs = gym.make_vec("LianLianKan-v0", 2, levels=2)
    envs.reset()
    with pytest.raises((TypeError, ValueError), match=name):
        call(envs)
