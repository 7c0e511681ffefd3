import json
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from llk_env.wrappers import DictObservation, Pixels, Planes, Text, TwoClick
from support import assert_same

BOARD = [[1, 2, 2, 1], [3, -1, 0, 3]]


def make():
    return gym.make("LianLianKan-v0", boards=BOARD, border=False, shuffles=2)


@pytest.mark.filterwarnings("ignore:.*different from the unwrapped")
@pytest.mark.parametrize(
    "wrapper",
    [TwoClick, Planes, DictObservation, Pixels, Text, lambda env: Text(Pixels(env, 12, True))],
)
def test_gymnasium_checker(wrapper):
    env = wrapper(gym.make("LianLianKan-Shapes-v0"))
    check_env(env, skip_render_check=True)
    assert gym.make(env.spec).observation_space == env.observation_space
    assert_same(pickle.loads(pickle.dumps(env)).reset(), env.reset())


def test_two_clicks_make_a_move():
    env = TwoClick(make())
    _, info = env.reset()
    assert np.flatnonzero(info["action_mask"]).tolist() == [1, 2]
    observation, reward, _, _, info = env.step(2)
    assert (reward, info["illegal"]) == (0, False)
    assert observation.tolist() == [BOARD, [[0, 0, 1, 0], [0] * 4]]
    assert np.flatnonzero(env.action_masks()).tolist() == [1]
    observation, reward, *_ = env.step(1)
    assert reward == 1
    assert observation.tolist() == [[[1, 0, 0, 1], BOARD[1]], [[0] * 4] * 2]


@pytest.mark.parametrize("clicks", [[0], [5], [6], [1, 1], [1, 0]])
def test_a_click_outside_the_mask_is_illegal(clicks):
    env = TwoClick(make())
    env.reset()
    for click in clicks:
        observation, reward, _, _, info = env.step(click)
    assert (reward, info["illegal"]) == (-1, True)
    assert observation.tolist() == [BOARD, [[0] * 4] * 2]


def test_planes():
    planes, _ = Planes(make()).reset()
    board = np.array(BOARD)
    assert np.array_equal(planes, [board > 0, board == -1, board == 1, board == 2, board == 3])


def test_dict_observation():
    observation, info = DictObservation(make()).reset()
    assert observation["observations"].tolist() == BOARD
    assert observation["shuffles_left"].tolist() == [2]
    assert np.array_equal(observation["action_mask"], info["action_mask"])


def test_the_wrong_order_is_named():
    with pytest.raises(TypeError, match="before the other wrappers"):
        TwoClick(Planes(make()))


def test_tianshous_keys():
    env = DictObservation(make(), keys="tianshou")
    seen, info = env.reset()
    assert (seen["obs"].tolist(), seen["mask"].dtype) == (BOARD, bool)
    assert np.array_equal(seen["mask"], info["action_mask"])
    assert seen in env.observation_space


@pytest.mark.parametrize("batched", [False, True])
def test_a_wrapper_that_raises_beneath_two_click_leaves_nothing_behind(batched):
    class Faulty(gym.vector.VectorWrapper if batched else gym.Wrapper):
        def step(self, action):
            raise RuntimeError

    inner = gym.make_vec("LianLianKan-v0", 1, boards=BOARD) if batched else make()
    env = TwoClick(Faulty(inner))
    env.reset()
    with pytest.raises(RuntimeError):
        env.step([1] if batched else 1)
    pair = inner.unwrapped.encode((0, 1), (0, 2))
    assert inner.step([pair] if batched else pair)[1] == 1


@pytest.mark.parametrize("mode", ["ansi", "rgb_array"])
def test_a_first_click_is_shown_saved_and_restored(mode):
    env = TwoClick(gym.make("LianLianKan-v0", boards=BOARD, border=False, render_mode=mode))
    env.reset()
    plain, unselected = env.render(), env.unwrapped.get_state()
    env.step(2)
    marked, selected = env.render(), json.loads(json.dumps(env.unwrapped.get_state()))
    assert not np.array_equal(marked, plain)
    env.unwrapped.set_state(unselected)
    assert np.array_equal(env.render(), plain)
    assert np.flatnonzero(env.action_masks()).tolist() == [1, 2]
    env.unwrapped.set_state(selected)
    assert np.array_equal(env.render(), marked)
    assert env.step(1)[1] == 1
