import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium.wrappers import TimeLimit
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3 import PPO
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import SubprocVecEnv, VecNormalize

from llk_agents import Recipe
from llk_agents.networks.base import with_counts
from llk_agents.sb3 import CompactRolloutBuffer, LianLianKanVecEnv, PairPolicy
from llk_agents.training.ppo import PpoLearner
from llk_env import ENV_IDS, HIDDEN_IDS, Rules
from llk_env.wrappers import DictObservation, Pixels, Planes, TwoClick
from llk_env.wrappers.base import wrapped
from support import assert_same, mostly_legal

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


def test_in_subprocesses():
    envs = make_vec_env(
        "llk_env:LianLianKan-v0",
        2,
        vec_env_cls=SubprocVecEnv,
        vec_env_kwargs={"start_method": "spawn"},
    )
    envs.reset()
    assert envs.step(get_action_masks(envs).argmax(axis=1))[1].tolist() == [1, 1]
    envs.close()


@pytest.mark.parametrize("env_id", ENV_IDS)
def test_the_adapter_equals_dummy_vec_env(env_id):
    arguments = {"max_illegal": 12, "boards": "valid"}
    pair = (
        LianLianKanVecEnv(env_id, 4, threads=2, **arguments),
        make_vec_env(env_id, 4, env_kwargs=arguments),
    )
    for envs in pair:
        envs.seed(5)
        envs.set_options([{}, {"board_index": 3}, {}, {}])
    generator = np.random.default_rng(0)
    results, ends = [[envs.reset() for envs in pair]], 0
    for _ in range(120):
        assert_same(*(get_action_masks(envs) for envs in pair))
        actions = mostly_legal(get_action_masks(pair[0]), generator)
        results.append([envs.step(actions) for envs in pair])
        assert_same(*(envs.reset_infos for envs in pair))
        for *_, infos in results[-1]:
            ends += sum(info["episode"].pop("t") >= 0 for info in infos if "episode" in info)
    for ours, theirs in results:
        assert_same(ours, theirs)
    assert ends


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


def test_the_adapter_shows_and_sets_only_what_is_true():
    envs = LianLianKanVecEnv(SMALL, 2)
    with pytest.raises(AttributeError, match="fixed"):
        envs.set_attr("pair_reward", 5)
    envs.set_attr("note", [7])
    assert (envs.get_attr("pair_reward"), envs.get_attr("note")) == ([1, 1], [[7], [7]])


@pytest.mark.parametrize("wrappers", [[], [TwoClick, Planes]])
def test_the_adapter_answers_as_dummy_vec_env_does(wrappers):
    def ask(envs):
        envs.seed(3), envs.reset()
        envs.step(get_action_masks(envs).argmax(axis=1))
        envs.set_attr("note", 7, indices=[1])
        yield envs.get_attr("note", 1), envs.has_attr("note"), envs.has_attr("nothing")
        for name in ("observation_space", "action_space", "rules", "kinds", "render_mode"):
            yield envs.get_attr(name, [2, 0])
        for name in ("legal_actions", "hint", "get_state", "action_masks", "render"):
            yield envs.env_method(name, indices=[1, 2])
        yield envs.get_attr("action_masks", 1)[0](), envs.env_method("decode", 5)
        yield [observation for observation, _ in envs.env_method("observe")]
        yield envs.get_images(), envs.render()
        yield [envs.env_is_wrapped(each) for each in (Monitor, TimeLimit, Planes, Pixels)]
        yield envs.env_method("shuffle", indices=0), envs.env_method("reset", seed=9, indices=2)
        yield envs.step(get_action_masks(envs).argmax(axis=1))[:3]

    arguments = {"shuffles": 1, "max_episode_steps": 50, "render_mode": "rgb_array"}
    ours = LianLianKanVecEnv(SMALL, 3, wrappers=wrappers, **arguments)
    theirs = make_vec_env(lambda: wrapped(gym.make(SMALL, **arguments), wrappers), 3)
    for number, answers in enumerate(zip(ask(ours), ask(theirs), strict=True)):
        assert_same(*answers, f"answer {number}")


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


def test_the_adapter_takes_wrappers():
    wrappers = [TwoClick, Planes, DictObservation]
    pair = (
        LianLianKanVecEnv(SMALL, 3, wrappers=wrappers),
        make_vec_env(lambda: DictObservation(Planes(TwoClick(gym.make(SMALL)))), 3),
    )
    for envs in pair:
        envs.seed(0)
        envs.reset()
    for _ in range(40):
        actions = get_action_masks(pair[0]).argmax(axis=1)
        ours, theirs = (envs.step(actions) for envs in pair)
        assert_same((dict(ours[0]), *ours[1:3]), (dict(theirs[0]), *theirs[1:3]))
    assert pair[0].env_is_wrapped(Planes) == [True] * 3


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
