"""Stock stable-baselines3, with no masks; and its models as policies."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.wrappers import TransformObservation
from gymnasium.wrappers.vector import RecordEpisodeStatistics
from sb3_contrib import MaskablePPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.evaluation import evaluate_policy

from llk_agents import evaluate
from llk_agents.sb3 import LianLianKanVecEnv, PairPolicy
from llk_env import ENV_IDS, HIDDEN_IDS
from llk_env.wrappers import TwoClick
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
        ({"hidden": True}, "hidden=False.*hidden=True"),
    ],
)
def test_a_zip_that_cannot_play_says_what_differs(tmp_path, arguments, words):
    PPO(PairPolicy, gym.make(SMALL)).save(tmp_path / "mine.zip")
    with pytest.raises(ValueError, match=words):
        evaluate(tmp_path / "mine.zip", SMALL, episodes=1, **arguments)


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
