import copy
import json
import pickle
import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import assume, given
from hypothesis import strategies as st

from llk_env import ENV_IDS, LianLianKanEnv, apply_move, find_path, legal_moves
from llk_env.envs.base import BaseEnv
from support import CROSSED, all_rules, any_legal, assert_same, boards

every_id = pytest.mark.parametrize("env_id", ENV_IDS)


def play(env, steps, seed=0):
    generator, results = np.random.default_rng(seed), []
    for _ in range(steps):
        results.append(env.step(any_legal(env.unwrapped.action_masks(), generator)))
        if results[-1][2]:
            results.append(env.reset())
    return results


@every_id
def test_gymnasium_checker(env_id):
    with warnings.catch_warnings(action="error", category=UserWarning):
        check_env(gym.make(env_id).unwrapped)


@every_id
def test_the_spec_is_json(env_id):
    spec = gym.envs.registration.EnvSpec.from_json(gym.make(env_id).spec.to_json())
    assert_same(gym.make(spec).reset(seed=1), gym.make(env_id).reset(seed=1))


def test_types_are_the_same_on_every_call():
    env = gym.make("LianLianKan-v0")
    types = {
        "action_mask": np.ndarray,
        "pairs_left": int,
        "shuffles_left": int,
        "illegal": bool,
        "is_success": bool,
    }
    observation, info = env.reset(seed=2**64 - 1, options={"unknown": 1})
    assert {key: type(value) for key, value in info.items()} == types
    for action in (0, np.int32(1), np.array(2), env.action_space.sample(info["action_mask"])):
        after, reward, terminated, truncated, later = env.step(action)
        assert (type(reward), type(terminated), type(truncated)) == (float, bool, bool)
        assert {key: type(value) for key, value in later.items()} == types
        assert not np.shares_memory(after, observation)
        assert not np.shares_memory(later["action_mask"], info["action_mask"])
        observation, info = after, later
    assert (observation.dtype, info["action_mask"].dtype) == (np.int8, np.int8)
    assert env.get_wrapper_attr("action_masks")().dtype == bool


@pytest.mark.parametrize(("rows", "cols"), [(1, 2), (3, 4), (32, 32)])
def test_actions_are_in_triu_order(rows, cols):
    env = LianLianKanEnv(rows=rows, cols=cols, kinds=1, max_illegal=10**6)
    first, second = np.triu_indices(rows * cols, 1)
    for action in {0, len(first) - 1, *np.random.default_rng(0).integers(len(first), size=30)}:
        a, b = divmod(first[action], cols), divmod(second[action], cols)
        assert env.decode(action) == (a, b)
        assert env.encode(a, b) == env.encode(b, a) == action
        board = np.zeros((rows, cols), int)
        board[a] = board[b] = 1
        assert env.reset(options={"board": board})[1]["action_mask"][action]
        assert env.step(action)[4]["is_success"]


@given(boards(8, 9), all_rules, st.integers(0, 2), st.integers(0, 99))
def test_a_whole_game_follows_the_rules(board, rules, shuffles, seed):
    assume(legal_moves(board, rules))
    env = LianLianKanEnv(
        boards=board, shuffles=shuffles, clear_bonus=10, stuck_reward=-5, **vars(rules)
    )
    generator = np.random.default_rng(seed)
    board, info = env.reset(seed=seed)
    terminated = False
    while not terminated:
        moves = legal_moves(board, rules)
        assert moves
        assert [env.decode(action) for action in np.flatnonzero(info["action_mask"])] == moves
        assert env.hint() == find_path(board, *moves[0], rules)
        move, shuffles = moves[generator.integers(len(moves))], info["shuffles_left"]
        expected = apply_move(board, *move, rules)
        board, reward, terminated, _, info = env.step(env.encode(*move))
        shuffle_helps = shuffles and legal_moves(np.minimum(expected, 1), rules)
        if shuffle_helps and not legal_moves(expected, rules):
            assert info["shuffles_left"] == shuffles - 1
            assert np.array_equal(np.minimum(board, 1), np.minimum(expected, 1))
            assert sorted(board.ravel()) == sorted(expected.ravel())
        else:
            assert info["shuffles_left"] == shuffles
            assert np.array_equal(board, expected)
        assert terminated == (not legal_moves(board, rules))
        assert info["pairs_left"] == (board > 0).sum() // 2
        assert info["is_success"] == (info["pairs_left"] == 0)
        assert reward == 1 + (10 if info["is_success"] else -5 if terminated else 0)
    assert env.hint() is None
    assert_same(env.step(0), (board, 0.0, True, False, info))


def test_the_dead_end_is_judged_after_the_fall():
    env = LianLianKanEnv(
        boards=[[2, -1], [1, -1], [1, 2]], gravity="down", border=False, max_turns=0
    )
    env.reset()
    assert env.step(env.encode((1, 0), (2, 0)))[2] is False


def test_a_shuffle_with_one_linkable_pair_of_cells():
    board = np.full((32, 32), -1)
    board[::2, ::2] = np.arange(256).reshape(16, 16) // 2 % 127 + 1
    board[0, 1] = 0  # the only free cell
    board[0, 2], board[2, 2] = board[2, 2], board[0, 2]
    env = LianLianKanEnv(boards=board, border=False, shuffles=1)
    for seed in range(20):
        observation, info = env.reset(seed=seed)
        assert observation[0, 0] == observation[0, 2]
        assert info["shuffles_left"] == 0


def test_illegal_pairs():
    env = LianLianKanEnv(boards=[[1, 2, 2, 1]], max_illegal=2, illegal_reward=-3)
    board, _ = env.reset()
    after, *outcome, info = env.step(0)
    assert (outcome, info["illegal"]) == ([-3, False, False], True)
    assert np.array_equal(after, board)
    assert not env.step(env.encode((0, 1), (0, 2)))[4]["illegal"]
    assert env.step(0)[1:4] == (-3, False, True)
    assert env.step(env.encode((0, 0), (0, 3)))[1:4] == (0, False, True)
    strict = LianLianKanEnv(boards=[[1, 2, 2, 1]], on_illegal="terminate")
    strict.reset()
    assert strict.step(0)[1:4] == (-1, True, False)


def test_own_positions():
    env = LianLianKanEnv(rows=2, cols=3, gravity="down")
    floating = [[1, 1, -1], [0, 0, 0]]
    assert env.reset(options={"board": floating})[0].tolist() == floating
    with pytest.raises(ValueError, match="no legal pair"):
        LianLianKanEnv(rows=2, cols=2, kinds=2).reset(options={"board": CROSSED})
    _, info = LianLianKanEnv(rows=2, cols=2, kinds=2, shuffles=2).reset(options={"board": CROSSED})
    assert (info["shuffles_left"], info["action_mask"].sum()) == (1, 2)


def test_a_position_with_more_legal_pairs_than_any_deal_loses_none():
    board = np.ones((8, 12), int)
    _, info = LianLianKanEnv(masks="both").reset(options={"board": board})
    assert info["legal_count"] == len(legal_moves(board)) > 144
    assert (
        info["legal_actions"][: info["legal_count"]].tolist()
        == np.flatnonzero(info["action_mask"]).tolist()
    )


def test_a_players_shuffle():
    env = LianLianKanEnv(shuffles=1)
    board, _ = env.reset(seed=0)
    shuffled, info = env.shuffle()
    assert not np.array_equal(shuffled, board)
    assert sorted(shuffled.ravel()) == sorted(board.ravel())
    assert info["shuffles_left"] == 0
    with pytest.raises(ValueError, match="no shuffle is left"):
        env.shuffle()


def through_json(env):
    twin = gym.make(env.spec.id)
    twin.reset()
    twin.unwrapped.set_state(json.loads(json.dumps(env.unwrapped.get_state())))
    return twin


@every_id
@pytest.mark.parametrize(
    "clone", [through_json, copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))]
)
def test_copies_go_on_alike_and_apart(env_id, clone):
    env = gym.make(env_id)
    env.reset(seed=5)
    play(env, 9)
    twin = clone(env)
    assert_same(play(env, 150), play(twin, 150))


def test_a_state_of_format_1_opens():
    config = {
        "rows": 1,
        "cols": 4,
        "kinds": 2,
        "max_turns": 2,
        "border": True,
        "gravity": "none",
        "shuffles": 1,
    }
    config |= {"pair_reward": 1.0, "clear_bonus": 0.0, "stuck_reward": 0.0, "illegal_reward": -1.0}
    config |= {"on_illegal": "continue", "max_illegal": 100}
    state = {"version": 1, "config": config, "board": [[1, 2, 2, 1]], "status": "running"}
    state |= {"shuffles_left": 1, "illegal_count": 3, "rng": "00000000000000ff"}
    env = LianLianKanEnv(rows=1, cols=4, kinds=2, shuffles=1)
    assert env.set_state(state)[1]["pairs_left"] == 2
    assert env.get_state() == state


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda env: env.step(4560), "action.*0 to 4559"),
        (lambda env: env.step(-1), "action"),
        (lambda env: env.step(1.0), "action"),
        (lambda env: env.step(True), "action"),
        (lambda env: env.step(np.array([1, 2])), "action"),
        (lambda env: env.reset(seed=-1), "seed"),
        (lambda env: env.reset(seed=1, options={"board": [[1, 1]]}), "shape"),
        (
            lambda env: env.reset(seed=1, options={"board": np.eye(8, 12, 5, int)}),
            "kind 1 unpaired",
        ),
        (lambda env: env.reset(options={"board": np.full((8, 12), 25)}), "kinds go up to 24"),
        (lambda env: env.reset(options={"board": np.zeros((8, 12), int)}), "no tiles"),
        (lambda env: env.reset(options={"board_index": 0}), "boards="),
        (lambda env: env.set_state("saved"), "state"),
        (lambda env: env.set_state(env.get_state() | {"version": 2}), "upgrade"),
        (lambda env: env.set_state(env.get_state() | {"board": [[999] * 12] * 8}), "kind 999"),
        (lambda env: env.set_state(env.get_state() | {"board": [[0] * 12] * 8}), "status"),
        (lambda env: env.set_state(env.get_state() | {"shuffles_left": 5}), "shuffles_left"),
        (lambda env: env.encode((0, 0), (0, 0)), "different"),
    ],
)
def test_bad_input_leaves_the_episode_alone(call, message):
    env = LianLianKanEnv()
    env.reset(seed=0)
    before = env.get_state()
    with pytest.raises((ValueError, TypeError), match=message):
        call(env)
    assert env.get_state() == before


def test_a_state_from_another_configuration():
    other = LianLianKanEnv(gravity="down")
    other.reset()
    with pytest.raises(ValueError, match=r"another configuration.*gravity"):
        LianLianKanEnv().set_state(other.get_state())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"rows": 3, "cols": 3}, "even"),
        ({"rows": 61}, "rows.*60"),
        ({"rows": 40, "cols": 40}, "1024"),
        ({"rows": "8"}, "rows"),
        ({"kinds": 49}, "kinds.*48"),
        ({"kinds": 128}, "kinds.*127"),
        ({"deal": "solveable"}, "deal.*solvable"),
        ({"layout": "hart"}, "layout.*heart"),
        ({"layout": [[2, 2]]}, "layout holds 2"),
        ({"layout": "heart", "rows": 8}, "rows is 8"),
        ({"layout": [[1, -1, 1]], "border": False}, "no move"),
        ({"boards": "tset"}, "valid, test, hard"),
        ({"boards": "hard", "gravity": "down"}, "belongs to our ids"),
        ({"boards": "test", "levels": 18}, "levels"),
        ({"boards": "test", "deal": "constructed"}, "deal"),
        ({"shuffles": -1}, "shuffles"),
        ({"pair_reward": float("nan")}, "pair_reward"),
        ({"on_illegal": "stop"}, "on_illegal"),
        ({"render_mode": "text"}, "render_mode"),
        ({"colums": 4}, "did you mean 'cols'"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        LianLianKanEnv(**arguments)


def test_step_before_reset():
    with pytest.raises(gym.error.ResetNeeded, match="reset"):
        LianLianKanEnv().step(0)


def test_in_worker_processes():
    name = "llk_env:LianLianKan-v0"
    envs = gym.make_vec(name, 2, vectorization_mode="async", vector_kwargs={"context": "spawn"})
    local = gym.make_vec(name, 2)
    _, info = started = envs.reset(seed=3)
    assert_same(started, local.reset(seed=3))
    actions = envs.action_space.sample(tuple(info["action_mask"]))
    assert_same(envs.step(actions), local.step(actions))
    envs.close()


@pytest.mark.parametrize("make", [gym.make, lambda name: gym.make_vec(name, 3)])
def test_gymnasiums_generator_decides_the_boards(make):
    env, twin = make("LianLianKan-v0"), make("LianLianKan-v0")
    assert_same(env.reset(), twin.reset(seed=env.np_random_seed))
    assert_same(env.reset(), twin.reset())
    for each in (env, twin):
        each.reset()
        each.np_random = np.random.default_rng(5)
    first = env.reset()
    assert_same(first, twin.reset())
    env.np_random = np.random.default_rng(5)
    assert_same(first, env.reset())


def test_a_mistyped_option_gets_a_warning():
    with pytest.warns(UserWarning, match="did you mean 'board_index'"):
        LianLianKanEnv(boards="valid").reset(options={"board_idx": 3})


def test_an_unknown_argument_is_refused_in_pythons_words():
    with pytest.raises(TypeError, match="unexpected keyword argument 'frameskip'"):
        gym.make("LianLianKan-v0", frameskip=1)


def test_a_pickle_of_a_later_version_is_refused():
    saved = LianLianKanEnv().__getstate__() | {"version": 99}
    with pytest.raises(ValueError, match="version 99"):
        LianLianKanEnv().__setstate__(saved)


def test_an_agent_that_ignores_the_mask_is_told_once(monkeypatch):
    monkeypatch.setattr(BaseEnv, "_has_warned", False)
    env = gym.make("LianLianKan-v0", max_illegal=2)
    with pytest.warns(UserWarning, match=r"Nearly all.*action_mask.*PairPolicy") as caught:  # noqa: PT031
        for _ in range(2):
            illegal = env.reset(seed=0)[1]["action_mask"].argmin()
            assert [env.step(illegal)[3] for _ in range(2)] == [False, True]
    assert len(caught) == 1
