"""Tasks, levels and the index of a board."""

import dataclasses
import json
import pickle
import re

import gymnasium as gym
import numpy as np
import pytest

from llk_env import ENV_IDS, LianLianKanEnv, Rules, Setup, Task, load_boards, solve
from llk_env.wrappers import TwoClick

SMALL = "LianLianKan-Gravity-6x6-v0"


@pytest.mark.parametrize("env_id", ENV_IDS)
def test_a_task_describes_its_environment(env_id):
    task, env = Task.from_id(env_id, clear_bonus=2), gym.make(env_id, clear_bonus=2)
    assert (
        task
        == env.unwrapped.task
        == gym.make_vec(env_id, 2, clear_bonus=2).task
        != Task.from_id(env_id)
    )
    assert (task.shape, task.action_count) == (env.observation_space.shape, env.action_space.n)
    assert (task.rewards.clear_bonus, task.kinds) == (2, env.observation_space.high.max())
    assert {pickle.loads(pickle.dumps(task))} == {task}


def test_a_task_is_checked_and_frozen():
    for fields in ({"shape": (61, 2)}, {"kinds": 0}, {"shuffles": -1}, {"rewards": 1}):
        with pytest.raises((TypeError, ValueError), match=next(iter(fields))):
            Task(**{"shape": (2, 2), "kinds": 1} | fields)
    with pytest.raises(dataclasses.FrozenInstanceError):
        Task.from_id().kinds = 3


def test_pickles_name_no_module_that_may_move():
    for value in (Rules(), LianLianKanEnv(), gym.make_vec(SMALL), TwoClick(LianLianKanEnv())):
        modules = set(re.findall(rb"llk_env\.(\w+)", pickle.dumps(value)))
        assert modules <= {b"wrappers", b"unpickling"}


def levels(count, **arguments):
    envs = gym.make_vec(SMALL, count, levels=count, **arguments)
    return envs.reset(options={"board_index": range(count)})[0]


def test_levels_are_fixed_nested_and_in_no_frozen_set():
    many = levels(5000)
    assert np.array_equal(levels(7), many[:7])
    assert many[0, 0].tolist() == [4, 5, 5, 4, 9, 2]
    frozen = [load_boards(SMALL, name) for name in ("valid", "test", "hard")]
    assert len(np.unique(np.concatenate([many, *frozen]), axis=0)) == 8000
    assert {
        solve(board, Rules(gravity="down"), None).status for board in levels(9, deal="constructed")
    } == {"solved"}
    with pytest.raises(ValueError, match="levels"):
        gym.make(SMALL, levels=3, boards="valid")


def test_the_index_says_which_board_is_being_played():
    env, boards, drawn = LianLianKanEnv(preset=SMALL, levels=4), levels(4), set()
    for seed in range(30):
        board, info = env.reset(seed=seed)
        assert np.array_equal(board, boards[info["board_index"]])
        assert env.step(0)[4]["board_index"] == info["board_index"]
        drawn.add(info["board_index"])
    assert drawn == {0, 1, 2, 3}
    env.reset(options={"board_index": 2})
    state = json.loads(json.dumps(env.get_state()))
    assert env.reset(options={"board": boards[0]})[1]["board_index"] == -1
    assert env.set_state(state)[1]["board_index"] == 2
    del state["board_index"]
    assert env.set_state(state)[1]["board_index"] == -1
    assert "board_index" not in LianLianKanEnv().reset()[1]


def test_a_state_without_a_newer_rule_takes_its_default():
    env = LianLianKanEnv()
    board, _ = env.reset(seed=0)
    state = env.get_state()
    del state["config"]["gravity"]
    assert np.array_equal(env.set_state(state)[0], board)


def test_a_setup_deals_and_makes_what_gymnasium_would():
    setup = pickle.loads(pickle.dumps(Setup(SMALL, gravity="down", shuffles=2, levels=4)))
    assert (setup.changes, setup.pairs, setup.board_count) == ({"shuffles": 2, "levels": 4}, 18, 4)
    assert np.array_equal(setup.boards, levels(4))
    for each in (setup, setup.replace(levels=None)):
        assert np.array_equal(each.deal([5, 6]), each.make_vec(2).reset(seed=5)[0])
        assert np.array_equal(each.deal([5])[0], each.make().reset(seed=5)[0])
