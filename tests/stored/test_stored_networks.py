"""The weights, runs and zips of each release open, and still choose the moves that they chose."""

import gzip
import json
import shutil
import zipfile

import gymnasium as gym
import numpy as np
import pytest
import torch
from releases import EXPECTED, FOUR, NETWORKS, ONE, THREE, TWO, each_of
from replay import (
    SMALL,
    actions_of,
    digest,
    digests_of,
    midgame,
    unpickled,
)
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO

from llk_agents import evaluate, load_results, make_policy, verify
from llk_agents.networks.bags import describe_pairings, describe_tiles
from llk_agents.sb3 import LianLianKanVecEnv
from llk_env import Setup

pytestmark = pytest.mark.usefixtures("brief_validation")
MOVES = json.loads(gzip.decompress((ONE.parent / "network-moves.json.gz").read_bytes()))


def assert_plays(source, env_id, actions):
    """Another build of torch rounds otherwise, so a stored move need only tie with the best."""
    policy, stored = make_policy(source, gym.make(env_id)), iter(map(int, actions.split()))

    def follow(board, info):
        action, chosen = next(stored), policy(board, info)
        if chosen != action:
            ratings = ratings_of(policy, board, info)
            assert ratings[action] == pytest.approx(ratings[chosen], rel=1e-4)
        return action

    assert actions_of(follow, env_id) == actions


def ratings_of(policy, board, info):
    if hasattr(policy, "ratings"):
        return policy.ratings(board, info)
    chances = policy._model.policy.get_distribution(torch.tensor(board)[None]).distribution.probs
    return chances[0].tolist()


def test_a_pickled_vec_env_and_setup(migrated):
    envs = unpickled(migrated(THREE / "sb3-env.pickle.gz"))
    assert envs.step(envs.action_masks().argmax(axis=1))[0].tolist() == EXPECTED[THREE]["sb3-env"]
    assert unpickled(THREE / "setup.pickle.gz").task == Setup(SMALL, shuffles=2).task


ZIPS = [(folder / "maskable-ppo.zip", SMALL, EXPECTED[folder]["zip"]) for folder in (ONE, TWO)]
ZIPS += [(THREE / f"{name}.zip", *each) for name, each in EXPECTED[THREE]["zips"].items()]


@pytest.mark.parametrize(("path", "env_id", "actions"), ZIPS, ids=range(len(ZIPS)))
def test_zips_play_and_train(path, env_id, actions, migrated):
    model = MaskablePPO.load(path, LianLianKanVecEnv(env_id, 4))
    assert_plays(model, env_id, actions)
    assert model.learn(64, reset_num_timesteps=False).num_timesteps == 128
    assert_plays(path, env_id, actions)
    assert_plays(MaskablePPO.load(path := migrated(path)), env_id, actions)
    assert zipfile.ZipFile(path).testzip() is None


@each_of("zips", FOUR)
def test_zips_of_stock_ppo_play_and_train(folder, name, expected, migrated):
    (env_id, actions), path = expected, folder / f"{name}.zip"
    if name == "ignored":
        for load in (PPO.load, lambda path: evaluate(path, env_id)):
            with pytest.raises(ValueError, match="llk migrate"):
                load(path)
        path = migrated(path)
    assert_plays(path, env_id, actions)
    model = PPO.load(path, LianLianKanVecEnv(env_id, 4))
    for weights, moments in model.policy.optimizer.state.items():
        assert moments["exp_avg"].shape == weights.shape
    assert model.learn(64, reset_num_timesteps=False).num_timesteps == 128


@each_of("runs")
def test_runs_play_and_resume(folder, name, expected, tmp_path, llk):
    env_id, actions = expected if folder >= THREE else (SMALL, expected)
    run = shutil.copytree(folder / name, tmp_path / "run")
    assert_plays(run, env_id, actions)
    assert evaluate(run, episodes=1).env == env_id
    before = (run / "progress.csv").read_text()
    steps = int(before.split()[-1].split(",")[0])
    assert llk("train", "--out", run, "--resume", "--steps", steps + 1)[0] == 0
    after = (run / "progress.csv").read_text()
    assert after.startswith(before)
    assert after != before


def test_an_old_folder_keeps_its_deals_and_its_games(tmp_path):
    out = shutil.copytree(THREE / "results" / "in-view", tmp_path / "results")
    before, options = load_results(out), {"episodes": 53, "seed": 7, "out": out}
    next(out.glob("random*+3.jsonl")).unlink()
    policies = {"random": "random", "rollout@4": "rollout@4", "seeds": THREE / "seeds"}
    with pytest.raises(ValueError, match=r"from llk-env 0\.3\.0.*--resume.*--overwrite"):
        evaluate(policies, SMALL, **options)
    for how in ("resume", "overwrite"):
        after = evaluate(policies, SMALL, **options, **{how: True})
        assert [(each["seed"], each["steps"]) for each in after.episodes] == [
            (each["seed"], each["steps"]) for each in before.episodes
        ]
        assert (verify(out), len(list(out.glob("*.jsonl")))) == (4 * 53, 4)


@each_of("features")
def test_the_features_that_stored_weights_depend_on(folder, name, expected):
    (boards, legal, rules), cpu = midgame(name), torch.device("cpu")
    tiles = digests_of(describe_tiles(boards, legal, rules, cpu)._replace(written=None))
    both = {"tiles": tiles, "pairings": digests_of(describe_pairings(boards, rules, cpu))}
    assert expected == (tiles if folder == ONE else both)


@pytest.mark.filterwarnings("ignore:.* plays another game")
@each_of(
    "seeded",
    only=lambda name: name.startswith(NETWORKS) and not name.startswith("raw LianLianKan-Inward"),
)
def test_shipped_networks_make_the_same_moves(folder, name, expected):
    """`raw` has since got weights of its own for the Inward ids."""
    assert digest(np.array(MOVES[expected])) == expected
    assert_plays(*name.split(), MOVES[expected])
