import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3 import PPO
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import SubprocVecEnv, VecNormalize

import llk_env
from llk_agents import Recipe, evaluate
from llk_agents.networks.base import with_counts
from llk_agents.runs.record import read_run
from llk_agents.sb3 import CompactRolloutBuffer, LianLianKanVecEnv, PairPolicy, ValidCallback
from llk_agents.training.ppo import PpoLearner
from llk_env import ENV_IDS, HIDDEN_IDS, Rules, Setup
from llk_env.wrappers import DictObservation, Pixels, TwoClick

SMALL = "LianLianKan-Gravity-6x6-v0"


@pytest.mark.filterwarnings("ignore:.*unconventional shape")
@pytest.mark.parametrize("env_id", ENV_IDS)
def test_sb3_checker(env_id):
    check_env(gym.make(env_id))


@pytest.mark.parametrize(
    ("policy", "make"),
    [
        ("MlpPolicy", lambda: gym.make("LianLianKan-v0")),
        ("MultiInputPolicy", lambda: DictObservation(TwoClick(gym.make(SMALL)))),
        (PairPolicy, lambda: gym.make(SMALL)),
    ],
)
def test_stock_maskable_ppo(policy, make):
    model = MaskablePPO(policy, make(), n_steps=128, n_epochs=1, seed=0).learn(256)
    assert model.rollout_buffer.rewards.min() >= 0
    assert model.ep_success_buffer


@pytest.mark.ecosystem
def test_in_subprocesses(tmp_path):
    """The workers have never heard of the variant, and the run still records their levels."""
    llk_env.register("Far-v0", rows=4, cols=4, gravity="down", levels=3)
    options = {"vec_env_cls": SubprocVecEnv, "vec_env_kwargs": {"start_method": "spawn"}}
    envs = make_vec_env(Setup("Far-v0").make, 2, **options)
    envs.reset()
    assert envs.step(get_action_masks(envs).argmax(axis=1))[1].tolist() == [1, 1]
    model = PPO(PairPolicy, envs, n_steps=32)
    model.learn(64, ValidCallback(tmp_path, "Far-v0", episodes=2))
    envs.close()
    assert evaluate(model, episodes=1).env == gym.registry.pop("Far-v0").id
    assert read_run(tmp_path).trained_on.levels[0]["levels"] == 3


@pytest.mark.parametrize("size", [{}, {"rows": 1, "cols": 2}, {"rows": 2, "cols": 2}])
def test_our_policy_and_buffer(size, tmp_path):
    envs = LianLianKanVecEnv(SMALL, 8, **size)
    model = MaskablePPO(
        PairPolicy, envs, rollout_buffer_class=CompactRolloutBuffer, n_steps=8, seed=0
    ).learn(128)
    assert model.rollout_buffer.action_masks.dtype == np.int32
    assert model.rollout_buffer.action_masks.shape[-1] < 40
    assert evaluate_policy(model, envs, 8)[0] >= 1

    boards, masks = torch.from_numpy(envs.reset()), envs.action_masks()
    actions, values, log_probs = model.policy(boards, action_masks=masks)
    assert masks[np.arange(8), actions].all()
    assert torch.allclose(model.policy.predict_values(boards), values)
    assert torch.allclose(
        model.policy.get_distribution(boards).log_prob(actions), log_probs, atol=1e-5
    )
    model.save(tmp_path / "model")
    loaded = MaskablePPO.load(tmp_path / "model")
    assert torch.allclose(loaded.policy.evaluate_actions(boards, actions, masks)[1], log_probs)


def test_a_wrapper_for_one_environment_names_the_one_for_a_batch():
    class Doubled(gym.RewardWrapper):
        pass

    with pytest.raises(TypeError, match=r"VectorRewardWrapper.*make_vec_env"):
        LianLianKanVecEnv(wrappers=[Doubled])


def test_a_game_cut_short_in_training_ends_with_its_hidden_counts():
    arguments = {"max_episode_steps": 1}
    envs = PpoLearner(Recipe(HIDDEN_IDS[0], arguments, envs=16), 0)._envs
    envs.reset()
    info = envs.step(envs.action_masks().argmax(axis=1))[3][0]
    last = info["terminal_observation"]
    assert np.array_equal(last, with_counts(np.maximum(last, -2), info["hidden_counts"]))
    assert last.min() < -2


def test_the_policy_learns_the_rules_from_the_environment():
    env = gym.make(SMALL, border=False)
    model = MaskablePPO(PairPolicy, env, seed=0)
    for seed in range(30):
        assert not env.step(model.predict(env.reset(seed=seed)[0])[0])[4]["illegal"]
    with pytest.raises(ValueError, match="but the environment has"):
        MaskablePPO(PairPolicy, env, policy_kwargs={"rules": Rules()})


def test_scaled_observations_are_named_as_the_cause():
    envs = VecNormalize(LianLianKanVecEnv(SMALL, 2))
    with pytest.raises(ValueError, match="norm_obs=False"):
        MaskablePPO(PairPolicy, envs, n_steps=32).learn(64)


@pytest.mark.parametrize("algorithm", [PPO, MaskablePPO])
def test_the_stock_cnn_trains_on_pixels(algorithm):
    model = algorithm(
        "CnnPolicy", Pixels(TwoClick(gym.make(SMALL))), n_steps=64, n_epochs=1, seed=0
    )
    first_layer = model.policy.features_extractor.cnn[0].weight
    before = first_layer.clone()
    model.learn(64)
    assert not torch.equal(first_layer, before)


def test_a_recorder_gets_the_environments_frame_rate():
    assert LianLianKanVecEnv(render_mode="rgb_array").metadata["render_fps"] == 4
