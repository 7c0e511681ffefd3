"""The weights, runs and zips of each release open, and still choose the moves that they chose."""

import gzip
import json
import shutil
import zipfile

import gymnasium as gym
import numpy as np
import pytest
import torch
from releases import EXPECTED, FIVE, FOUR, NETWORKS, ONE, THREE, TWO, each_of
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
from llk_agents.reports.curves import read_curves
from llk_agents.sb3 import LianLianKanVecEnv, PairDQN, ValidCallback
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


def test_a_pickled_vec_env_keeps_its_attributes(migrated):
    envs = unpickled(migrated(FIVE / "sb3-env.pickle.gz"))
    assert envs.step(envs.action_masks().argmax(axis=1))[0].tolist() == EXPECTED[FIVE]["sb3-env"]
    assert envs.get_attr("note", 1) == [7]


@each_of("zips", FIVE)
def test_zips_whose_steps_were_inferred_play_and_train(folder, name, expected):
    (env_id, actions), path = expected, folder / f"{name}.zip"
    assert_plays(path, env_id, actions)
    model = (PairDQN if name == "dqn" else PPO).load(path, LianLianKanVecEnv(env_id, 4))
    assert model.learn(64, reset_num_timesteps=False).num_timesteps == 128
    for result in evaluate([path, model], env_id, episodes=1).results:
        assert "training_steps" not in result


@each_of("callbacks")
def test_a_callbacks_folder_plays_its_game_as_before(folder, name, expected):
    env_id, arguments, steps, result = expected
    for game in ({"env_id": env_id, **arguments}, {}):
        played = evaluate({name: folder / "callback" / name}, episodes=5, **game)
        assert [each["steps"] for each in played.episodes] == steps
        for key in ("clear_rate", "steps_by_run", "checkpoint_by_run"):
            assert played.results[0][key] == result[key]


def test_a_callbacks_folder_goes_on_training(tmp_path):
    seeds = shutil.copytree(FIVE / "callback" / "seeds", tmp_path / "seeds")
    before = read_curves([seeds])[0]
    model = PPO.load(seeds / "seed-0" / "best.zip", LianLianKanVecEnv(SMALL, 4))
    model.learn(64, ValidCallback(seeds / "seed-0", SMALL, every=64, episodes=10))
    after = read_curves([seeds])[0]
    assert (after.steps, after.rates[:3]) == ([0, 64, 128, 192], before.rates)
    assert len(evaluate(seeds, episodes=1).results[0]["clear_rate_by_run"]) == 2


@pytest.mark.filterwarnings("ignore:.* plays another game")
@pytest.mark.parametrize("name", ["levels-run", "registered-boards-run", "given-boards-run"])
def test_old_runs_are_not_scored_on_their_training_boards(name, tmp_path, llk):
    run = shutil.copytree(FIVE / name, tmp_path / "run")
    for steps in (257, 400):
        output = " ".join(map(str, llk("eval", "--policy", run, "--episodes", 1)))
        assert ("1 deal" if name == "levels-run" else "say which boards") in output
        errors = llk("eval", "--policy", run, "--episodes", 1, "--boards", "test")[2]
        assert ("layout=" in errors) is (name == "registered-boards-run")
        assert llk("train", "--out", run, "--resume", "--steps", steps)[0] == 0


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
