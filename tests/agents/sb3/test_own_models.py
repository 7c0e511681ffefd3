"""Stock stable-baselines3, with no masks; and its models as policies."""

from contextlib import nullcontext

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium.wrappers import TransformObservation
from gymnasium.wrappers.vector import RecordEpisodeStatistics
from sb3_contrib import QRDQN, TRPO, MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecNormalize

from llk_agents import evaluate
from llk_agents.sb3 import CompactRolloutBuffer, LianLianKanVecEnv, PairPolicy
from llk_env import ENV_IDS, HIDDEN_IDS, Rules
from llk_env.wrappers import DictObservation, Planes, TwoClick
from support import games_of

SMALL = "LianLianKan-Gravity-4x4-v0"


@pytest.mark.parametrize("algorithm", [PPO, A2C, MaskablePPO])
def test_it_learns_and_plays_with_no_masks(algorithm, tmp_path):
    options = {} if algorithm is A2C else {"batch_size": 16, "n_epochs": 2}
    model = algorithm(PairPolicy, gym.make(SMALL), n_steps=16, seed=0, **options).learn(32)
    assert evaluate_policy(model, model.get_env(), 3)[0] > 0
    model.save(tmp_path / "mine.zip")
    as_object, as_zip = (
        evaluate({"m": each}, SMALL, episodes=5) for each in (model, tmp_path / "mine.zip")
    )
    assert games_of(as_object) == games_of(as_zip)
    assert as_zip.results[0]["illegal_moves"] == 0


@pytest.mark.parametrize(
    ("env_id", "arguments"),
    [
        *((env_id, {}) for env_id in (*ENV_IDS, *HIDDEN_IDS)),
        ("LianLianKan-v0", {"layout": "courtyard", "hidden": True}),
        ("LianLianKan-v0", {"layout": [[1, 1, -1, 1, 1]] * 4, "max_turns": 3}),
        (HIDDEN_IDS[0], {"max_turns": 1, "border": False}),
        (SMALL, {"max_turns": 0}),
    ],
)
def test_the_pairs_that_it_derives_are_the_masks(env_id, arguments):
    envs, seen, masks = gym.make_vec(env_id, 2, **arguments), [], []
    boards, info = envs.reset(seed=0)
    for _ in range(40):
        seen, masks = [*seen, boards], [*masks, info["action_mask"]]
        boards, *_, info = envs.step(info["action_mask"].argmax(axis=1))
    policy = PairPolicy(envs.single_observation_space, envs.single_action_space, float, width=8)
    seen, masks = np.concatenate(seen[::5]), np.concatenate(masks[::5]) != 0
    chances = policy.get_distribution(policy.obs_to_tensor(seen)[0]).distribution.probs
    going_on = masks.any(axis=1)
    assert np.array_equal((chances > 0).numpy()[going_on], masks[going_on])


def test_it_samples_by_its_chances_and_obeys_a_mask():
    env = gym.make(SMALL)
    (board, info), policy = env.reset(seed=0), PPO(PairPolicy, env, seed=0).policy
    policy.network.score[2].weight.data *= 30
    chances = policy.get_distribution(policy.obs_to_tensor(board)[0]).distribution.probs[0]
    counts = np.bincount(policy.predict(board[None].repeat(4000, 0))[0], minlength=len(chances))
    assert np.allclose(counts / 4000, chances.detach(), atol=0.03)
    only = np.arange(len(chances)) == info["action_mask"].nonzero()[0][-1]
    assert policy.predict(board, action_masks=only)[0] == only.argmax()


def test_it_refuses_to_guess_the_rules():
    space = gym.spaces.Box(-1, 4, (4, 4), np.int8)
    with pytest.raises(ValueError, match="does not say the rules"):
        PPO(PairPolicy, TransformObservation(gym.make(SMALL, max_turns=1), np.copy, space))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"rows": 6}, r"shape \(4, 4\).*\(6, 4\)"),
        ({"gravity": "up"}, "gravity='down'.*gravity='up'"),
        ({"max_turns": 1}, "max_turns=2.*max_turns=1"),
        ({"border": False}, "border=True.*border=False"),
    ],
)
def test_only_pair_policy_plays_another_game(tmp_path, arguments, words):
    model = PPO(PairPolicy, gym.make(SMALL), seed=0)
    model.save(tmp_path / "mine.zip")
    twin = PPO(PairPolicy, gym.make(SMALL, **arguments))
    twin.set_parameters(tmp_path / "mine.zip")
    expected = evaluate({"m": twin}, SMALL, episodes=4, **arguments).games["m"][0].moves_of
    for form in (model, tmp_path / "mine.zip"):
        with pytest.warns(UserWarning, match=words):
            evaluation = evaluate({"m": form}, SMALL, episodes=4, **arguments)
        assert all(evaluation.games["m"][0].moves_of(game) == expected(game) for game in range(4))
        assert "†" in str(evaluation)
    assert model.policy.network.rules == model.policy.rules == Rules(gravity="down")
    MaskablePPO("MlpPolicy", gym.make(SMALL)).save(tmp_path / "mlp.zip")
    with pytest.raises(ValueError, match=f"{words}.*--env"):
        evaluate(tmp_path / "mlp.zip", SMALL, episodes=1, **arguments)


@pytest.mark.parametrize("learned_hidden", [False, True])
def test_between_hidden_and_open_games_a_model_plays_marked(learned_hidden):
    model = PPO(PairPolicy, gym.make(SMALL, hidden=learned_hidden))
    (result,) = evaluate(model, SMALL, episodes=3, hidden=not learned_hidden).results
    assert (result["illegal_moves"], result["other_rules"]) == (0, True)


def test_an_illegal_action_has_no_chance():
    env = gym.make(SMALL)
    (board, info), policy = env.reset(seed=0), PPO(PairPolicy, env).policy
    actions = torch.arange(env.action_space.n)
    chances = policy.evaluate_actions(torch.tensor(board).expand(120, 4, 4), actions)[1].exp()
    assert np.array_equal(chances > 0, info["action_mask"] != 0)


@pytest.mark.parametrize("buffer", [None, CompactRolloutBuffer])
def test_maskable_ppo_trains_without_masking(buffer):
    envs = LianLianKanVecEnv(SMALL, 4)
    model = MaskablePPO(PairPolicy, envs, n_steps=16, n_epochs=1, rollout_buffer_class=buffer)
    model.learn(64, use_masking=False)
    assert model.rollout_buffer.rewards.min() > 0
    assert (
        model.logger.name_to_value["train/approx_kl"] < 1e-6
    )  # it judged the pairs that it chose from


def test_a_model_is_not_given_an_environment_with_other_rules(tmp_path):
    model, other = PPO(PairPolicy, gym.make(SMALL)), LianLianKanVecEnv(SMALL, 1, border=False)
    model.save(tmp_path / "mine.zip")
    for move in (lambda: PPO.load(tmp_path / "mine.zip", env=other), lambda: model.set_env(other)):
        with pytest.raises(ValueError, match=r"border=False.*border=True.*set_parameters"):
            move()
    assert PPO.load(tmp_path / "mine.zip", env=gym.make(SMALL, pair_reward=3)).n_envs == 1


@pytest.mark.parametrize(
    ("algorithm", "words"),
    [(DQN, "PairDQN"), (QRDQN, "PairDQN"), (RecurrentPPO, "no memory"), (TRPO, "extractor")],
)
@pytest.mark.parametrize("network", ["pairs", "raw"])
def test_an_algorithm_that_cannot_use_it_is_told_what_can(algorithm, words, network):
    options = {"n_steps": 128} if algorithm is TRPO else {}
    with pytest.raises((TypeError, RuntimeError), match=words):
        algorithm(PairPolicy, gym.make(SMALL), policy_kwargs={"network": network}, **options).learn(
            1
        )


@pytest.mark.filterwarnings("ignore:.*jit.trace")
def test_tracing_names_export():
    with pytest.raises(RuntimeError, match=r"torch\.export"):
        torch.jit.trace(PPO(PairPolicy, gym.make(SMALL)).policy, torch.zeros(1, 4, 4))


@pytest.mark.parametrize("network", ["pairs", "raw"])
def test_it_learns_compiled_and_under_autocast(network, tmp_path):
    envs = LianLianKanVecEnv(SMALL, 4)
    model = PPO(PairPolicy, envs, n_steps=16, n_epochs=1, policy_kwargs={"network": network})
    model.policy = torch.compile(model.policy, backend="eager")
    with torch.autocast("cpu"):
        assert model.learn(64).rollout_buffer.rewards.min() > 0
        model.save(tmp_path / "mine.zip")
        results = evaluate([model, tmp_path / "mine.zip"], SMALL, episodes=2).results
    assert [each["illegal_moves"] for each in results] == [0, 0]


@pytest.mark.filterwarnings("ignore:a game ended after")
@pytest.mark.parametrize("algorithm", [A2C, DQN])
@pytest.mark.parametrize("wrappers", [[], [Planes], [Planes, DictObservation]])
@pytest.mark.parametrize("scaled", [False, True])
def test_a_model_never_plays_without_its_scale(algorithm, wrappers, scaled, tmp_path):
    def make():
        return LianLianKanVecEnv(SMALL, 2, wrappers=wrappers, max_illegal=2)

    def games(model):
        options = {"episodes": 2, "wrappers": wrappers, "max_illegal": 2}
        return games_of(evaluate({"m": model}, SMALL, **options))

    keys = {"norm_obs_keys": ["observations"]} if DictObservation in wrappers else {}
    envs, path = VecNormalize(make(), norm_obs=scaled, **keys), tmp_path / "mine.zip"
    options = {"buffer_size": 32} if algorithm is DQN else {}
    model = algorithm("MultiInputPolicy" if keys else "MlpPolicy", envs, **options).learn(20)
    model.save(path)
    expected = games(model)
    assert games(algorithm.load(path, env=envs)) == expected
    for form in (path, algorithm.load(path)):
        with pytest.raises(ValueError, match="VecNormalize") if scaled else nullcontext():
            assert games(form) == expected
    for env in (make(), VecNormalize(make(), **keys)):
        with pytest.raises(ValueError, match="VecNormalize"):
            games(algorithm.load(path, env=env))


@pytest.mark.parametrize("name", ["mine", "mine.v2", "mine.json", "a=b", "at@5", "c:d", "MINE.ZIP"])
def test_whatever_sb3_loads_is_a_policy(name, llk, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    PPO(PairPolicy, gym.make(SMALL)).save(name)
    assert PPO.load(name)
    assert evaluate(name, SMALL, episodes=1).results[0]["training_steps"] == 0
    assert llk("eval", "--env", SMALL, "--episodes", 1, "--policy", name)[::2] == (0, "")


def test_a_zip_is_not_mistaken_for_a_built_in_policy_or_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    PPO(PairPolicy, gym.make(SMALL)).save("ppo")
    with pytest.raises(ValueError, match=r"Write \./ppo for yours"):
        evaluate("ppo", SMALL)
    (tmp_path / "ppo").mkdir()  # such as that of its logs
    assert evaluate("./ppo", SMALL, episodes=1).results[0]["training_steps"] == 0


@pytest.mark.filterwarnings("ignore:a game ended after")
def test_any_algorithm_and_network_is_a_policy(llk, tmp_path):
    DQN("MlpPolicy", gym.make(SMALL), buffer_size=1).save(tmp_path / "dqn.zip")
    assert evaluate(tmp_path / "dqn.zip", SMALL, episodes=2).results[0]["illegal_moves"] == 200
    MaskablePPO("MlpPolicy", TwoClick(gym.make(SMALL))).save(tmp_path / "clicks.zip")
    (result,) = evaluate(tmp_path / "clicks.zip", SMALL, episodes=2, wrappers=[TwoClick]).results
    assert result["illegal_moves"] == 0
    command = ["watch", "--env", SMALL, "--record", tmp_path / "game.html"]
    assert llk(*command, "--policy", tmp_path / "dqn.zip")[0] == 0


def test_a_win_at_the_time_limit_is_not_cut_short():
    envs = LianLianKanVecEnv(SMALL, 8, max_episode_steps=8, wrappers=[RecordEpisodeStatistics])
    envs.seed(0), envs.reset()
    for _ in range(8):
        *_, infos = envs.step(envs.action_masks().argmax(axis=1))
    wins = [info for info in infos if info["is_success"]]
    assert wins
    assert not any(info["TimeLimit.truncated"] for info in wins)
