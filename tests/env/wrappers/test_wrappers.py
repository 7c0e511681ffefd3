import json
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from llk_env import ILLEGAL_ACTION, NO_OP_ACTION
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


class Spy(gym.ActionWrapper):
    def __init__(self, env):
        super().__init__(env)
        self.heard = []

    def action(self, action):
        self.heard.append(action)
        return action


def test_a_wrapper_beneath_sees_the_true_action():
    pair = make().unwrapped.encode((0, 1), (0, 2))
    for wrapper, actions, heard in (
        (TwoClick, [0, 1, 2], [ILLEGAL_ACTION, NO_OP_ACTION, pair]),
        (Text, ["pass", "0 1 0 2"], [ILLEGAL_ACTION, pair]),
    ):
        env = wrapper(spy := Spy(make()))
        env.reset()
        assert [env.step(action)[1] for action in actions] == [-1, 0, 1][:: 4 - len(actions)]
        assert spy.heard == heard


def test_the_two_actions_outside_the_space():
    env, envs = make(), gym.make_vec("LianLianKan-v0", 2, boards=BOARD)
    env.reset(), envs.reset()
    before = env.unwrapped.get_state()
    assert (env.step(NO_OP_ACTION)[1], env.unwrapped.get_state()) == (0, before)
    assert env.step(ILLEGAL_ACTION)[4]["illegal"]
    assert envs.step([NO_OP_ACTION, ILLEGAL_ACTION])[1].tolist() == [0, -1]
    for action in (-1, -4, -2.0):
        with pytest.raises((TypeError, ValueError), match="action"):
            env.step(action)


@pytest.mark.parametrize("wrap", [Text, lambda env: Text(Pixels(env))])
def test_text_shows_what_lies_beneath_it(wrap):
    env = wrap(gym.wrappers.TransformObservation(make(), np.zeros_like, None))
    for seen in (env.reset()[0], env.step("0 1 0 2")[0]):
        assert not set("ABC#") & set(str(seen["text"] if isinstance(seen, dict) else seen))


def test_two_click_follows_the_mask_beneath_it():
    class Forbidding(gym.Wrapper):
        def reset(self, **options):
            board, info = self.env.reset(**options)
            return board, info | {"action_mask": 0 * info["action_mask"]}

    env = TwoClick(Forbidding(make()))
    assert not env.reset()[1]["action_mask"].any()
    assert env.step(1)[4]["illegal"]


def test_no_wrapper_guesses_from_a_shape():
    reshaped = gym.wrappers.ReshapeObservation(make(), (2, 2, 2))
    for wrapper in (Planes, Pixels, Text):
        with pytest.raises(TypeError, match="needs boards"):
            wrapper(reshaped)
    assert Planes(gym.vector.SyncVectorEnv([lambda: TwoClick(make())])).reset()[0].shape == (
        1,
        6,
        2,
        4,
    )


def test_what_gymnasium_cannot_carry_is_named():
    with pytest.raises(ValueError, match="shared_memory=False"):
        gym.make_vec("LianLianKan-v0", 2, vectorization_mode="async", wrappers=[Text])
    with pytest.raises(TypeError, match="DictInfoToList over it"):
        Pixels(gym.wrappers.vector.DictInfoToList(gym.make_vec("LianLianKan-v0", 2)))


def test_pickles_name_no_private_module():
    for env in (
        Text(Pixels(make())),
        DictObservation(Planes(TwoClick(gym.make_vec("LianLianKan-v0")))),
    ):
        env.reset()
        assert b"llk_env.wrappers." not in pickle.dumps(env)
