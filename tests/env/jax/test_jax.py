"""The JAX rules against `find_path`, and against the Gymnasium environment move by move."""

import itertools
import subprocess
import sys
from collections import Counter
from pathlib import Path

import gymnasium as gym
import jax
import jax.numpy as jnp
import numpy as np
import pytest

from llk_env import (
    ENV_IDS,
    GRAVITY_MODES,
    HIDDEN_IDS,
    LianLianKanEnv,
    draw_board,
    legal_moves,
    load_boards,
)
from llk_env.jax import make
from llk_env.planning import Model
from support import CROSSED, mostly_legal, plain_moves

KEY = jax.random.key(0)
REWARDS = {"pair_reward": 2, "clear_bonus": 10, "stuck_reward": -5, "illegal_reward": -3}


def compare_games(env_id, count=24, **arguments):
    env, generator = make(env_id, **arguments), np.random.default_rng(0)
    envs = gym.make_vec(env_id, count, autoreset_mode="disabled", **arguments)
    states, step = jax.jit(env.deal_pool, static_argnums=1)(KEY, count), jax.jit(jax.vmap(env.step))
    boards, info = envs.reset(options={"board": np.asarray(states.observation)})
    assert env.task == envs.task
    running, shuffles = np.ones(count, bool), 0
    for move in itertools.count():
        offered = [sorted(row[row >= 0]) for row in np.asarray(states.legal_actions)]
        assert offered == [np.flatnonzero(mask).tolist() for mask in info["action_mask"]]
        if move % 8 == 1 and running[0]:
            assert [*map(envs.decode, offered[0])] == plain_moves(boards[0], envs.rules)
        if not running.any():
            return shuffles
        actions, before = mostly_legal(info["action_mask"], generator, 0.08), info["shuffles_left"]
        envs.hold(~running)
        boards, rewards, terminated, truncated, info = envs.step(actions)
        states = step(states, actions)
        seen = jax.device_get(states._replace(key=None))
        assert np.array_equal(seen.reward, rewards)
        assert np.array_equal(seen.terminated[running], terminated[running])
        assert np.array_equal(seen.truncated[running], truncated[running])
        for name in ("pairs_left", "shuffles_left", "illegal", "is_success"):
            assert np.array_equal(getattr(seen, name), info[name])
        running &= ~(terminated | truncated)
        assert np.array_equal(seen.terminated | seen.truncated, ~running)
        for index in np.flatnonzero(info["shuffles_left"] < before):  # each draws its own shuffle
            theirs, shuffles = seen.observation[index], shuffles + 1
            assert np.array_equal(np.minimum(theirs, 1), np.minimum(boards[index], 1))
            assert sorted(theirs.ravel()) == sorted(boards[index].ravel())
            saved = envs.get_state()
            saved[index]["board"] = theirs.tolist()
            boards, info = envs.set_state(saved)  # which refuses a board with no legal pair
        assert np.array_equal(seen.observation, boards)


@pytest.mark.parametrize("gravity", GRAVITY_MODES)
def test_every_gravity_with_walls_and_six_tiles_of_a_kind(gravity):
    layout = np.ones((5, 7), int)
    layout[1, 1], layout[3, 4], layout[2, 5], layout[4, 0], layout[0, 3] = -1, -1, 0, -1, 0
    border = GRAVITY_MODES.index(gravity) % 2 == 0
    compare_games(
        "LianLianKan-v0",
        layout=layout,
        gravity=gravity,
        border=border,
        kinds=6,
        max_illegal=3,
        **REWARDS,
    )


@pytest.mark.parametrize("env_id", ENV_IDS)
def test_every_id_can_be_made(env_id):
    env = make(env_id)
    assert jax.eval_shape(lambda: env.step(env.reset(KEY), 0)).observation.shape == env.task.shape


@pytest.mark.parametrize("env_id", ["LianLianKan-Shapes-v0", "LianLianKan-Inward-10x12-v0"])
def test_whole_ids(env_id):
    compare_games(env_id, count=8)


@pytest.mark.parametrize("shape", [(30, 2), (2, 30)])
def test_the_longest_sides(shape):
    compare_games("LianLianKan-v0", 8, rows=shape[0], cols=shape[1], on_illegal="terminate")


def test_shuffles_leave_a_legal_pair_or_are_not_spent():
    layout = [[1, 1, 1, 1, -1, 1], [1, 1, 1, 1, -1, -1], [1, 1, 1, 1, -1, 1]]
    assert (
        compare_games("LianLianKan-v0", 100, layout=layout, kinds=7, border=False, shuffles=2) > 20
    )


def test_deals_are_uniform_among_boards_with_a_move():
    env = make(rows=2, cols=3, kinds=3, border=False)
    arrangements = set(itertools.permutations([1, 1, 2, 2, 3, 3]))
    possible = {
        each for each in arrangements if legal_moves(np.reshape(each, (2, 3)), env.task.rules)
    }
    pool = jax.jit(env.deal_pool, static_argnums=1)(KEY, 200 * len(possible))
    counts = Counter(map(tuple, np.reshape(pool.observation, (-1, 6)).tolist()))
    assert set(counts) == possible < arrangements
    chi_square = sum((count - 200) ** 2 / 200 for count in counts.values())
    assert chi_square < len(possible) + 4 * (2 * len(possible)) ** 0.5


def test_levels_and_autoreset():
    arguments = {"rows": 2, "cols": 2, "kinds": 2, "levels": 3, "deal": "solvable"}
    env, host = make(**arguments), LianLianKanEnv(**arguments)
    levels = np.array([host.reset(options={"board_index": index})[0] for index in range(3)])
    pool = jax.jit(env.deal_pool, static_argnums=1)(KEY, 32)
    assert np.array_equal(pool.observation, levels[np.asarray(pool.board_index)])
    assert set(pool.board_index.tolist()) == {0, 1, 2}

    def step(state, _):
        state = env.autoreset(env.step(state, state.legal_actions.max()), pool)
        return state, state

    _, trace = jax.lax.scan(step, jax.tree.map(lambda each: each[0], pool), length=40)
    assert trace.terminated.tolist() == trace.is_success.tolist() == [False, True] * 20
    assert trace.pairs_left.tolist() == [1, 2] * 20
    assert set(trace.reward.tolist()) == {1}
    assert set(trace.board_index.tolist()) == {0, 1, 2}


def test_own_positions_and_actions_out_of_range():
    env = make(rows=2, cols=2, kinds=2)
    state = env.start([[1, 1], [2, 2]], KEY)
    assert np.flatnonzero(env.action_mask(state)).tolist() == [0, 5]
    for action in (-1, 6, 2**32 + 5, np.int64(2**32), jnp.int32(99)):
        after = env.step(state, action)
        assert (after.reward, after.illegal, after.pairs_left) == (-1, True, 2)
    for board, message in (
        ([[1, 1], [1, 1]], "6 pairs"),
        (CROSSED, "no legal"),
        ([[1, 1]], "shape"),
    ):
        with pytest.raises(ValueError, match=message):
            env.start(board, KEY)
    assert jax.jit(env.start)(jnp.array(CROSSED), KEY).terminated
    shuffled = jax.jit(make(rows=2, cols=2, kinds=2, shuffles=1).start)(jnp.array(CROSSED), KEY)
    assert (shuffled.terminated, shuffled.shuffles_left) == (False, 0)
    assert not jax.config.jax_enable_x64


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"max_turns": 3}, "two turns"), ({"deal": "solvable"}, "solver"), ({"cols": 31}, "32-bit")],
)
def test_what_it_cannot_do_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        make(**arguments)


@pytest.fixture(autouse=True)
def _compile_quickly():
    jax.config.update("jax_disable_most_optimizations", True)
    yield
    jax.config.update("jax_disable_most_optimizations", False)


def test_hidden_tiles_are_shown_as_in_gymnasium():
    env, host = (
        make(HIDDEN_IDS[0], border=False),
        LianLianKanEnv(preset=HIDDEN_IDS[0], border=False),
    )
    board = load_boards(HIDDEN_IDS[0], "valid")[1]
    state, (seen, info), step = (
        env.start(board, KEY),
        host.reset(options={"board": board}),
        jax.jit(env.step),
    )
    (twin,) = Model(host.rules).sample(seen[None], info["hidden_counts"][None], 1)[0]
    assert np.array_equal(env.start(twin, KEY).legal_actions, state.legal_actions)
    while not state.terminated:
        assert np.array_equal(state.observation, seen)
        assert np.array_equal(state.hidden_counts, info["hidden_counts"])
        assert np.array_equal(env.action_mask(state), info["action_mask"])
        assert state.board.tolist() == host.get_state()["board"]
        action = host.legal_actions()[-1]
        state, (seen, *_, info) = step(state, action), host.step(action)
    assert state.pairs_left == info["pairs_left"] < 30


def test_a_batch_without_vmap_is_refused():
    env = make(rows=2, cols=2)
    pool, keys = env.deal_pool(KEY, 3), jax.random.split(KEY, 3)
    for call in (
        lambda: env.action_mask(pool),
        lambda: env.step(pool, 0),
        lambda: env.autoreset(pool, pool),
        lambda: env.reset(keys),
        lambda: env.start([[1, 1], [0, 0]], keys),
        lambda: env.deal_pool(keys, 2),
    ):
        with pytest.raises(TypeError, match="vmap"):
            call()
    with pytest.raises(ValueError, match="size must be"):
        make().deal_pool(KEY, 10**9)


def test_an_unfit_traced_board_says_so_and_stays_ended():
    env = make(rows=2, cols=2, kinds=2)
    start, step = jax.jit(env.start), jax.jit(env.step)
    for board in (
        [[1, 1], [1, 1]],
        [[1, 1], [2, 0]],
        [[3, 3], [0, 0]],
        [[1, 1], [-2, 0]],
        [[0, 0]] * 2,
    ):
        state = start(jnp.array(board), KEY)
        assert (state.truncated, state.illegal, state.legal_actions.max()) == (True, True, -1)
        state = step(state, 0)
        assert (state.truncated, state.is_success, state.legal_actions.max()) == (True, False, -1)


@pytest.mark.parametrize("arguments", [{"hidden": True, "shuffles": 1}, {"levels": 2}])
def test_strict_promotion(arguments):
    with jax.numpy_rank_promotion("raise"), jax.numpy_dtype_promotion("strict"):
        env = make(rows=4, cols=4, gravity="inward", **arguments)

        def play(board):
            state = env.step(env.start(board, KEY), jnp.uint8(3))
            return env.action_mask(env.autoreset(state, env.deal_pool(KEY, 2)))

        assert jax.eval_shape(play, jnp.zeros((4, 4), jnp.int32)).shape == (120,)


@pytest.mark.ecosystem
def test_games_can_be_split_over_devices():
    subprocess.run([sys.executable, Path(__file__).with_name("sharded.py")], check=True)


def test_an_ended_state_can_be_drawn():
    env = make(rows=1, cols=2)
    won = env.step(env.reset(KEY), 0)
    assert "pairs left: 0" in draw_board(won.observation, "ansi")
    assert draw_board(won.observation).shape[2] == 3
