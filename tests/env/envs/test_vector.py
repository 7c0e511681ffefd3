import contextlib
import copy
import multiprocessing
import pickle
import signal

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode

from llk_env import ENV_IDS, LianLianKanEnv, LianLianKanVectorEnv, load_boards, wrappers
from llk_env.planning import Model
from support import assert_same, mostly_legal

SMALL = "LianLianKan-Gravity-6x6-v0"
every_mode = pytest.mark.parametrize("mode", AutoresetMode)


def compare_with_sync(env_id, mode, steps, wrap=lambda env: env, **arguments):
    arguments = {"max_illegal": 12, **arguments}
    ours = wrap(gym.make_vec(env_id, 5, autoreset_mode=mode, threads=2, **arguments))
    theirs = gym.vector.SyncVectorEnv(
        [lambda: wrap(gym.make(env_id, **arguments))] * 5, autoreset_mode=mode
    )
    assert isinstance(ours.unwrapped, LianLianKanVectorEnv)
    assert ours.metadata["autoreset_mode"] is mode
    assert (ours.observation_space, ours.action_space) == (
        theirs.observation_space,
        theirs.action_space,
    )
    generator, ends = np.random.default_rng(0), 0
    results = [(ours.reset(seed=7), theirs.reset(seed=7))]
    for step in range(steps):
        masks = ours.action_masks()
        assert_same(masks, np.stack(theirs.call("action_masks")))
        actions = mostly_legal(masks, generator)
        results.append((ours.step(actions), copy.deepcopy(theirs.step(actions))))
        ended = results[-1][0][2] | results[-1][0][3]
        ends += ended.sum()
        chosen = ended if mode is AutoresetMode.DISABLED else np.arange(5) == step - 20
        if chosen.any():
            seeds = [None, step, None, 3, None]
            results.append(
                tuple(
                    envs.reset(seed=seeds, options={"reset_mask": chosen})
                    for envs in (ours, theirs)
                )
            )
    for pair in results:  # compared last, so that a later step cannot have changed an earlier array
        assert_same(*pair)
    assert ends >= 3


@pytest.mark.parametrize("env_id", ENV_IDS)
@every_mode
def test_every_id_equals_sync(env_id, mode):
    compare_with_sync(env_id, mode, 130)


@pytest.mark.parametrize(
    "arguments",
    [
        {"masks": "compact"},
        {"masks": "both", "on_illegal": "terminate"},
        {"deal": "constructed", "max_turns": 1, "shuffles": 2},
        {"deal": "solvable", "clear_bonus": 3, "stuck_reward": -2},
        {"boards": "valid"},
        {"hidden": True, "shuffles": 1},
        {"hidden": True, "deal": "solvable", "max_episode_steps": 5},
        {"levels": 5, "masks": "compact"},
        {"max_episode_steps": 5, "masks": "both"},
        {"max_episode_steps": 18, "deal": "constructed"},
    ],
)
@every_mode
def test_other_arguments_equal_sync(arguments, mode):
    compare_with_sync(SMALL, mode, 50, **arguments)


def all_three(env):
    return wrappers.DictObservation(wrappers.Planes(wrappers.TwoClick(env)))


@pytest.mark.parametrize(
    "wrap", [wrappers.TwoClick, wrappers.Planes, wrappers.DictObservation, all_three]
)
@pytest.mark.parametrize("masks", ["dense", "compact"])
@every_mode
def test_wrapped_batches_equal_wrapped_singles(wrap, masks, mode):
    compare_with_sync(SMALL, mode, 90, wrap, masks=masks, shuffles=1, hidden=masks == "compact")


def trajectory(threads, envs=None):
    envs = envs or gym.make_vec(SMALL, 37, threads=threads, shuffles=1)
    envs.reset(seed=0)
    generator = np.random.default_rng(0)
    return [envs.step(mostly_legal(envs.action_masks(), generator)) for _ in range(40)]


@pytest.mark.parametrize("threads", [2, 3, 64])
def test_threads_change_nothing(threads):
    assert_same(trajectory(threads), trajectory(1))


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_threads_survive_a_fork():
    envs = gym.make_vec(SMALL, 37, threads=2, shuffles=1)
    expected = trajectory(2, envs)
    child = multiprocessing.get_context("fork").Process(
        target=lambda: assert_same(trajectory(2, envs), expected), daemon=True
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_a_mask_is_reused_only_when_nothing_refers_to_it():
    envs = gym.make_vec(SMALL, 4)
    row = envs.reset(seed=0)[1]["action_mask"][2][10:]
    before = row.copy()
    for _ in range(10):
        masks = envs.step(envs.action_masks().argmax(axis=1))[4]["action_mask"]
        assert np.array_equal(masks, envs.action_masks())
        masks[:] = 1
    assert np.array_equal(row, before)


def test_the_compact_form_lists_the_dense_one():
    envs = gym.make_vec("LianLianKan-v0", 8, masks="both")
    _, info = envs.reset(seed=0)
    for mask, legal, count in zip(
        info["action_mask"], info["legal_actions"], info["legal_count"], strict=True
    ):
        assert legal.tolist() == np.flatnonzero(mask).tolist() + [-1] * (len(legal) - count)


def test_a_position_for_each_board():
    boards = load_boards(SMALL, "valid")[:3]
    envs = gym.make_vec(SMALL, 3, boards="valid")
    assert np.array_equal(envs.reset(options={"board": boards})[0], boards)
    assert np.array_equal(envs.reset(options={"board": boards[1]})[0], boards[[1, 1, 1]])
    assert np.array_equal(envs.reset(options={"board_index": [2, 0, 1]})[0], boards[[2, 0, 1]])


def test_states_pass_between_batches_and_single_environments():
    envs, single = gym.make_vec(SMALL, 3), LianLianKanEnv(preset=SMALL)
    envs.reset(seed=0)
    states, actions = envs.get_state(), envs.action_masks().argmax(axis=1)
    twins = [copy.deepcopy(envs), pickle.loads(pickle.dumps(envs))]
    expected = envs.step(actions)
    for twin in twins:
        assert_same(twin.step(actions), expected)
    boards, _ = envs.set_state([states[2], None, states[2]])
    assert np.array_equal(boards[1], expected[0][1])
    assert np.array_equal(boards[0], single.set_state(states[2])[0])
    envs.set_state(states)
    assert_same(envs.step(actions), expected)


def test_held_boards_stay_still_for_one_step():
    envs = gym.make_vec(SMALL, 2)
    before, info = envs.reset(seed=0)
    envs.hold([True, False])
    boards, rewards, *_ = envs.step([-9, info["action_mask"][1].argmax()])
    assert np.array_equal(boards[0], before[0])
    assert rewards.tolist() == [0, 1]
    assert envs.step(envs.action_masks().argmax(axis=1))[1].tolist() == [1, 1]


@pytest.mark.parametrize(
    "actions", [[0], [[0, 0]], [0.0, 0.0], [True, False], [0, 630], [0, -1], [0, 2**63]]
)
def test_bad_actions_move_no_board(actions):
    envs = gym.make_vec(SMALL, 2)
    envs.reset(seed=0)
    before = envs.get_state()
    with pytest.raises((ValueError, TypeError), match="actions"):
        envs.step(actions)
    assert envs.get_state() == before


def test_the_action_of_a_board_that_resets_is_ignored():
    envs = gym.make_vec("LianLianKan-v0", 1, rows=1, cols=2)
    envs.reset()
    assert envs.step([0])[2].all()
    assert envs.step([-1])[0].tolist() == [[[1, 1]]]


def test_with_autoreset_disabled_an_ended_board_must_be_reset():
    envs = gym.make_vec("LianLianKan-v0", 1, rows=1, cols=2, autoreset_mode="Disabled")
    envs.reset()
    envs.step([0])
    with pytest.raises(ValueError, match="reset_mask"):
        envs.step([0])


def test_masks_too_large_for_memory_are_refused():
    with pytest.raises(ValueError, match='masks="compact"'):
        gym.make_vec("LianLianKan-v0", 2 * 10**4, rows=32, cols=32)


@pytest.mark.parametrize("mode", ["ansi", "rgb_array"])
def test_rendering_equals_sync(mode):
    frames = []
    for how in ("vector_entry_point", "sync"):
        envs = gym.make_vec(SMALL, 2, vectorization_mode=how, render_mode=mode)
        envs.step([envs.reset(seed=0)[1]["action_mask"][0].argmax(), 3])
        frames.append(envs.render())
    assert_same(*frames)


@pytest.mark.parametrize("wrap", [all_three, wrappers.Pixels])
@every_mode
def test_wrapped_batches_with_a_time_limit(wrap, mode):
    compare_with_sync(SMALL, mode, 30, wrap, max_episode_steps=7)


def test_call_get_attr_and_set_attr_equal_sync():
    pair = [
        gym.make_vec(SMALL, 2, vectorization_mode=how) for how in ("vector_entry_point", "sync")
    ]
    for envs in pair:
        envs.reset(seed=0)
        envs.set_attr("mine", [1, 2])
    for name in (
        "action_masks",
        "legal_actions",
        "hint",
        "get_state",
        "rules",
        "action_space",
        "mine",
    ):
        assert_same(*(envs.get_attr(name) for envs in pair))
    assert_same(*(envs.call("decode", 5) for envs in pair))
    for name in ("pair_reward", "rules", "num_envs"):
        with pytest.raises(AttributeError, match="fixed"):
            pair[0].set_attr(name, 5)


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a fine timer")
@pytest.mark.parametrize(("deal", "count"), [("shuffled", 4096), ("constructed", 48)])
def test_after_an_interrupt_nothing_still_touches_the_boards(deal, count):
    envs = gym.make_vec(SMALL, count, threads=2, masks="compact", deal=deal)
    expected, info = envs.reset(seed=0)
    envs.step(info["legal_actions"][:, 0])
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        for delay in np.random.default_rng(0).uniform(1e-4, 4e-3, 40):
            with contextlib.suppress(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_REAL, delay)
                while True:
                    envs.step(np.maximum(envs.legal_actions()[:, 0], 0))
            boards, info = envs.set_state([None] * count)
            assert np.array_equal(Model(envs.rules).legal(boards)[1], info["legal_count"])
            assert np.array_equal(envs.reset(seed=0)[0], expected)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)


def test_the_dict_has_the_true_mask_after_a_partial_reset():
    envs = wrappers.DictObservation(gym.make_vec(SMALL, 2))
    envs.reset(seed=0)
    envs.unwrapped.set_state(envs.unwrapped.get_state()[::-1])
    seen, _ = envs.reset(options={"reset_mask": np.array([True, False])})
    assert np.array_equal(seen["action_mask"], envs.action_masks())
