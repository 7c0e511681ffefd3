import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from llk_env.wrappers import DictObservation, Planes, TwoClick

BOARD = [[1, 2, 2, 1], [3, -1, 0, 3]]


def make():
    return gym.make("LianLianKan-v0", boards=BOARD, border=False, shuffles=2)


@pytest.mark.filterwarnings("ignore:.*different from the unwrapped")
@pytest.mark.parametrize("wrapper", [TwoClick, Planes, DictObservation])
def test_gymnasium_checker(wrapper):
    env = wrapper(gym.make("LianLianKan-Shapes-v0"))
    check_env(env, skip_render_check=True)
    assert gym.make(env.spec).observation_space == env.observation_space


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
