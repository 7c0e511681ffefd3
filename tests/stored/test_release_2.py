"""The two promises, for what release 2 added."""

import json
import pickle
import shutil
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from PIL import Image
from replay import (
    SMALL,
    actions_of,
    digest,
    digests_of,
    midgame,
    play_on,
    predictor,
    talk_on,
    unpickled,
)
from sb3_contrib import MaskablePPO

from llk_agents import Recipe, evaluate, make_policy, write_chats
from llk_agents._networks.describing import describe_pairings, describe_tiles
from llk_agents.sb3 import LianLianKanVecEnv
from llk_env import Task, load_boards

FOLDER = Path(__file__).parent / "release-2"
RESULTS = json.loads((FOLDER / "results.json").read_text())


def stored(name):
    return unpickled(FOLDER / f"{name}.pickle.gz")


def twice(name):
    """As it was stored, and once pickled anew."""
    return stored(name), pickle.loads(pickle.dumps(stored(name)))


@pytest.mark.parametrize("name", RESULTS["envs"])
def test_pickled_wrappers_play_on(name):
    assert [play_on(env) for env in twice(name)] == [RESULTS["envs"][name]] * 2


@pytest.mark.parametrize("name", RESULTS["texts"])
def test_pickled_text_wrappers_talk_on(name):
    assert [talk_on(env) for env in twice(name)] == [RESULTS["texts"][name]] * 2


@pytest.mark.parametrize("name", [name for name in RESULTS["policies"] if name != "search"])
def test_pickled_policies_play_on(name):
    assert [actions_of(each) for each in twice(f"policy-{name}")] == [RESULTS["policies"][name]] * 2


def test_a_pickled_search_keeps_its_network_and_its_budget():
    """Its choices may change as the search improves."""
    fresh = make_policy(f"{FOLDER}/expert@300", gym.make(SMALL))
    assert [actions_of(each) for each in twice("policy-search")] == [actions_of(fresh)] * 2


def test_a_pickled_model_and_generator_go_on():
    model, generator, children, found = stored("planning")
    boards = load_boards(SMALL, "valid")
    assert [model.nodes, digest(model.playouts(boards[:3], 4, generator))] == RESULTS["planning"]
    assert np.array_equal(children.board, model.expand(boards[:2]).board)
    assert len(found.actions) == 18


def test_pickled_values(tmp_path):
    for task, rewards, (score,), recipe, evaluation, suite in twice("values"):
        assert task == Task.from_id(SMALL, clear_bonus=2.0)
        assert (rewards, score.reward, score.reason) == (task.rewards, 1, "")
        assert isinstance(recipe, Recipe)
        assert (recipe.replace(seed=1).method, recipe.beam) == ("expert", 2)
        assert [each["policy"] for each in suite.results] == ["first", "ppo", "first"]
        evaluation.write_csv(tmp_path / "games.csv")
        assert (tmp_path / "games.csv").read_bytes() == (FOLDER / "games.csv").read_bytes()
    now = evaluate(["first", "rollout"], SMALL, episodes=3)
    for old, new in zip(
        evaluation.episodes + evaluation.results, now.episodes + now.results, strict=True
    ):
        assert all(new[key] == old[key] for key in old if key != "ms_per_move")


def test_a_maskable_ppo_zip_plays_and_trains():
    model = MaskablePPO.load(FOLDER / "maskable-ppo.zip", LianLianKanVecEnv(SMALL, 4))
    assert actions_of(predictor(model)) == RESULTS["zip"]
    assert model.learn(64, reset_num_timesteps=False).num_timesteps == 128


@pytest.mark.parametrize("name", RESULTS["runs"])
def test_runs_play_and_resume(name, tmp_path, llk):
    run = shutil.copytree(FOLDER / name, tmp_path / "run")
    assert actions_of(make_policy(run, gym.make(SMALL))) == RESULTS["runs"][name]
    before = (run / "progress.csv").read_text()
    steps = int(before.split()[-1].split(",")[0])
    assert llk("train", "--out", run, "--resume", "--steps", steps + 1)[0] == 0
    after = (run / "progress.csv").read_text()
    assert after.startswith(before)
    assert after != before


def test_chats_are_written_as_before(tmp_path):
    write_chats("first", tmp_path / "chats.jsonl", SMALL, episodes=1, list_legal=True)
    options = {"episodes": 1, "image_cell": 8, "rows": 2, "cols": 2}
    write_chats("first", tmp_path / "pictures.jsonl", SMALL, **options)
    assert (tmp_path / "chats.jsonl").read_bytes() == (FOLDER / "chats.jsonl").read_bytes()
    old, new = (
        json.loads((folder / "pictures.jsonl").read_text().splitlines()[0])
        for folder in (FOLDER, tmp_path)
    )
    assert old["messages"] == new["messages"]
    # The margin's numbers are in pygame's font, which may change.
    pictures = (Image.open(FOLDER / old["images"][0]), Image.open(tmp_path / new["images"][0]))
    assert np.array_equal(*(np.asarray(each)[8:, 8:] for each in pictures))


@pytest.mark.parametrize("env_id", RESULTS["features"])
def test_the_features_that_stored_weights_depend_on(env_id):
    (boards, legal, rules), cpu = midgame(env_id), torch.device("cpu")
    assert RESULTS["features"][env_id] == {
        "tiles": digests_of(describe_tiles(boards, legal, rules, cpu)),
        "pairings": digests_of(describe_pairings(boards, rules, cpu)),
    }


# On the Inward ids, `raw` has since got weights of its own.
@pytest.mark.parametrize(
    "case", [each for each in RESULTS["seeded"] if "raw LianLianKan-Inward" not in each]
)
def test_seeded_policies_make_the_same_moves(case):
    name, env_id = case.split()
    policy = make_policy(name, gym.make(env_id), seed=5)
    assert digest(np.array(actions_of(policy, env_id))) == RESULTS["seeded"][case]
