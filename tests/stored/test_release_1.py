"""The two promises: programs written for release 1 run, and what it stored opens and plays on."""

import json
import pickle
import shutil
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from replay import (
    SMALL,
    actions_of,
    digest,
    digests_of,
    midgame,
    play_on,
    predictor,
    unpickled,
)
from sb3_contrib import MaskablePPO

from llk_agents import Recipe, evaluate, make_policy
from llk_agents._networks.describing import describe_tiles
from llk_agents.sb3 import LianLianKanVecEnv
from llk_env import LianLianKanEnv, Rules, Solution

FOLDER = Path(__file__).parent / "release-1"
RESULTS = json.loads((FOLDER / "results.json").read_text())


def stored(name):
    return unpickled(FOLDER / f"{name}.pickle.gz")


@pytest.mark.parametrize("name", RESULTS["envs"])
def test_pickled_environments_play_on(name):
    assert play_on(stored(name)) == RESULTS["envs"][name]
    assert play_on(pickle.loads(pickle.dumps(stored(name)))) == RESULTS["envs"][name]


@pytest.mark.parametrize("env_id", RESULTS["states"])
def test_states_play_on(env_id):
    env = LianLianKanEnv(preset=env_id)
    env.set_state(RESULTS["states"][env_id]["state"])
    assert play_on(env, 120) == RESULTS["states"][env_id]["then"]


@pytest.mark.parametrize("name", [name for name in RESULTS["policies"] if name != "solver"])
def test_pickled_policies_play_on(name):
    arguments = {} if name.startswith("network") else {"gravity": "inward"}
    assert actions_of(stored(name), **arguments) == RESULTS["policies"][name]


def test_a_pickled_solver_still_wins():
    """Its choices may change as the solver improves."""
    evaluation = evaluate(stored("solver"), SMALL, gravity="inward", seed=1, episodes=3)
    assert len(RESULTS["policies"]["solver"].split()) == 3 * 18
    assert evaluation.results[0]["clear_rate"] == 1


def test_pickled_values():
    rules, solution, recipe, evaluation = stored("values")
    assert rules == Rules(1, False, "up")
    assert solution == Solution("solved", [((0, 0), (0, 1))], solution.nodes)
    assert recipe.replace(seed=1).method == "teach"
    assert isinstance(recipe, Recipe)
    for old, new in zip(evaluation.episodes, evaluate("first", episodes=2).episodes, strict=True):
        assert all(new[key] == old[key] for key in old if key != "ms_per_move")


def test_a_maskable_ppo_zip_plays_and_trains():
    model = MaskablePPO.load(FOLDER / "maskable-ppo.zip", LianLianKanVecEnv(SMALL, 4))
    assert actions_of(predictor(model)) == RESULTS["zip"]
    assert model.learn(64, reset_num_timesteps=False).num_timesteps == 128


@pytest.mark.parametrize("method", RESULTS["runs"])
def test_runs_play_and_resume(method, tmp_path, llk):
    run = shutil.copytree(FOLDER / method, tmp_path / "run")
    assert actions_of(make_policy(run, gym.make(SMALL))) == RESULTS["runs"][method]
    before = (run / "progress.csv").read_text()
    assert llk("train", "--out", run, "--resume", "--steps", 384)[0] == 0
    assert (run / "progress.csv").read_text().startswith(before + "384,")


@pytest.mark.parametrize("env_id", RESULTS["features"])
def test_the_features_that_stored_weights_depend_on(env_id):
    boards, legal, rules = midgame(env_id)
    inputs = describe_tiles(boards, legal, rules, torch.device("cpu"))
    assert digests_of(inputs) == RESULTS["features"][env_id]


@pytest.mark.parametrize("case", RESULTS["seeded"])
def test_seeded_policies_make_the_same_moves(case):
    name, env_id = case.split()
    policy = make_policy(name, gym.make(env_id), seed=5)
    assert digest(np.array(actions_of(policy, env_id))) == RESULTS["seeded"][case]
