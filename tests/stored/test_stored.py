"""What each release stored opens whole, unchanged or through `llk migrate`, and plays on."""

import gzip
import json
import pickle
import shutil
import zipfile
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
from stable_baselines3 import PPO

from llk_agents import evaluate, load_results, make_policy, verify, write_chats
from llk_agents.networks.bags import describe_pairings, describe_tiles
from llk_agents.sb3 import LianLianKanVecEnv
from llk_env import LianLianKanEnv, Setup
from llk_env.language import winning_reward

ONE, TWO, THREE, FOUR = (Path(__file__).parent / f"release-{number}" for number in (1, 2, 3, 4))
EXPECTED = {
    folder: json.loads(
        (folder / ("results.json" if folder < THREE else "expected.json")).read_text()
    )
    for folder in (ONE, TWO, THREE, FOUR)
}


def each_of(part, *folders):
    cases = [
        (folder, *case)
        for folder in folders or EXPECTED
        for case in EXPECTED[folder].get(part, {}).items()
    ]
    names = [f"{folder.name} {name}" for folder, name, _ in cases]
    return pytest.mark.parametrize(("folder", "name", "expected"), cases, ids=names)


@pytest.fixture
def migrated(llk, tmp_path):
    def migrate(path):
        before, new = path.read_bytes(), tmp_path / f"{len(list(tmp_path.iterdir()))}-{path.name}"
        assert llk("migrate", path, new)[::2] == (0, "")
        assert path.read_bytes() == before
        return new

    return migrate


@each_of("envs")
def test_pickled_environments_play_on(folder, name, expected, migrated):
    new = migrated(folder / f"{name}.pickle.gz")
    assert play_on(unpickled(new)) == play_on(unpickled(migrated(new))) == expected
    if folder == FOUR or name in ("single", "bare", "boards", "batch", "hidden"):
        assert play_on(unpickled(folder / f"{name}.pickle.gz")) == expected


@each_of("texts")
def test_pickled_text_wrappers_talk_on(folder, name, expected, migrated):
    env = unpickled(migrated(folder / f"{name}.pickle.gz"))
    if name == "text-strict":  # its rule, and so its note on a reply, is now another
        assert env.arguments == {"list_legal": False, "strict": True, "thinking": True}
        assert env.observe()[0].startswith("Your last move was illegal")
        assert env.unwrapped.get_state()["illegal_count"] == 5
    else:
        assert talk_on(env) == expected


def test_an_old_wrapper_names_the_way_on():
    with pytest.raises(ValueError, match="llk migrate"):
        unpickled(THREE / "wrapped.pickle.gz")


def test_a_pickled_vec_env_and_setup(migrated):
    envs = unpickled(migrated(THREE / "sb3-env.pickle.gz"))
    assert envs.step(envs.action_masks().argmax(axis=1))[0].tolist() == EXPECTED[THREE]["sb3-env"]
    assert unpickled(THREE / "setup.pickle.gz").task == Setup(SMALL, shuffles=2).task


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"1 1\n",
        pickle.dumps([1]),
        gzip.compress(b"x", mtime=0),
        b"PK\3\4",
        b"\x80\x04llk_env:LianLianKanEnv",
    ],
)
def test_migrate_refuses_what_it_does_not_know(llk, tmp_path, content):
    (tmp_path / "old").write_bytes(content)
    status, _, errors = llk("migrate", tmp_path / "old", tmp_path / "new")
    assert (status, "is neither" in errors, (tmp_path / "new").exists()) == (2, True, False)


@each_of("states")
def test_states_play_on(folder, name, expected):
    env = LianLianKanEnv(preset=name)
    env.set_state(expected["state"])
    assert play_on(env, 120) == expected["then"]


ZIPS = [(folder / "maskable-ppo.zip", SMALL, EXPECTED[folder]["zip"]) for folder in (ONE, TWO)]
ZIPS += [(THREE / f"{name}.zip", *each) for name, each in EXPECTED[THREE]["zips"].items()]


@pytest.mark.parametrize(("path", "env_id", "actions"), ZIPS, ids=range(len(ZIPS)))
def test_zips_play_and_train(path, env_id, actions, migrated):
    model = MaskablePPO.load(path, LianLianKanVecEnv(env_id, 4))
    assert actions_of(predictor(model), env_id) == actions
    assert model.learn(64, reset_num_timesteps=False).num_timesteps == 128
    assert actions_of(make_policy(path, gym.make(env_id)), env_id) == actions
    new = MaskablePPO.load(path := migrated(path))
    assert actions_of(lambda board, _: new.predict(board, deterministic=True)[0], env_id) == actions
    assert zipfile.ZipFile(path).testzip() is None


@each_of("zips", FOUR)
def test_zips_of_stock_ppo_play_and_train(folder, name, expected, migrated):
    (env_id, actions), path = expected, folder / f"{name}.zip"
    if name == "ignored":
        for load in (PPO.load, lambda path: evaluate(path, env_id)):
            with pytest.raises(ValueError, match="llk migrate"):
                load(path)
        path = migrated(path)
    assert actions_of(make_policy(path, gym.make(env_id)), env_id) == actions
    model = PPO.load(path, LianLianKanVecEnv(env_id, 4))
    for weights, moments in model.policy.optimizer.state.items():
        assert moments["exp_avg"].shape == weights.shape
    assert model.learn(64, reset_num_timesteps=False).num_timesteps == 128


@each_of("runs")
def test_runs_play_and_resume(folder, name, expected, tmp_path, llk):
    env_id, actions = expected if folder >= THREE else (SMALL, expected)
    run = shutil.copytree(folder / name, tmp_path / "run")
    assert actions_of(make_policy(run, gym.make(env_id)), env_id) == actions
    assert evaluate(run, episodes=1).env == env_id
    before = (run / "progress.csv").read_text()
    steps = int(before.split()[-1].split(",")[0])
    assert llk("train", "--out", run, "--resume", "--steps", steps + 1)[0] == 0
    after = (run / "progress.csv").read_text()
    assert after.startswith(before)
    assert after != before


@each_of("folders")
def test_results_open_and_verify(folder, name, expected):
    evaluation = load_results(folder / "results" / name)
    assert verify(folder / "results" / name) == len(evaluation.episodes)
    for old, new in zip(expected, evaluation.results, strict=True):
        keys = old.keys() - ({"clear_rate_ci"} if "clear_rate_by_run" in old else set())
        for key in keys:  # `sum` rounds floats in another way from Python 3.12 on
            assert new[key] == pytest.approx(old[key]), key
    for game in evaluation.episodes[:8]:
        replay = evaluation.replay(game["policy"], game["game"])
        assert (replay.cleared, replay.steps[-1].number) == (game["cleared"], game["steps"])
        assert game.get("blunder_move", None) in (None, replay.proof.losing_move)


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


@pytest.mark.parametrize(
    ("name", "env_id", "options"),
    [
        ("deals", SMALL, {"episodes": 53}),
        ("solvable", "LianLianKan-Inward-10x12-v0", {"episodes": 12, "deal": "solvable"}),
        ("kinds", SMALL, {"episodes": 4, "boards": "valid", "kinds": 12}),
    ],
)
def test_an_old_folder_resumes_on_its_own_boards(name, env_id, options, tmp_path):
    out = shutil.copytree(FOUR / "results" / name, tmp_path / "results")
    before = load_results(out).games["first"][0]
    next(out.glob("first*.jsonl")).unlink()
    after = evaluate("first", env_id, out=out, resume=True, **options).games["first"][0]
    assert [after.moves_of(game) for game in after.episodes] == list(
        map(before.moves_of, before.episodes)
    )
    assert verify(out) >= options["episodes"]


@pytest.mark.parametrize("folder", [THREE, FOUR])
def test_puzzles_are_still_paid(folder):
    rows = [json.loads(line) for line in (folder / "puzzles.jsonl").read_text().splitlines()]
    columns = {key: [row[key] for row in rows] for key in rows[0]}
    assert winning_reward(columns["completion"], **columns) == [1] * 4


def test_chats_are_written_as_before(tmp_path):
    write_chats("first", tmp_path / "chats.jsonl", SMALL, episodes=1, list_legal=True)
    options = {"episodes": 1, "image_cell": 8, "rows": 2, "cols": 2}
    write_chats("first", tmp_path / "pictures.jsonl", SMALL, **options)
    assert (tmp_path / "chats.jsonl").read_bytes() == (TWO / "chats.jsonl").read_bytes()
    old, new = (
        json.loads((folder / "pictures.jsonl").read_text().splitlines()[0])
        for folder in (TWO, tmp_path)
    )
    assert old["messages"] == new["messages"]
    # The margin's numbers are in pygame's font, which may change.
    pictures = (Image.open(TWO / old["images"][0]), Image.open(tmp_path / new["images"][0]))
    assert np.array_equal(*(np.asarray(each)[8:, 8:] for each in pictures))


@each_of("features")
def test_the_features_that_stored_weights_depend_on(folder, name, expected):
    (boards, legal, rules), cpu = midgame(name), torch.device("cpu")
    tiles = digests_of(describe_tiles(boards, legal, rules, cpu)._replace(written=None))
    both = {"tiles": tiles, "pairings": digests_of(describe_pairings(boards, rules, cpu))}
    assert expected == (tiles if folder == ONE else both)


@pytest.mark.filterwarnings("ignore:.* plays another game")
@each_of("seeded")
def test_seeded_policies_make_the_same_moves(folder, name, expected):
    policy, env_id = name.split()
    if policy == "raw" and "Inward" in env_id:
        pytest.skip("it has since got weights of its own")
    assert (
        digest(np.array(actions_of(make_policy(policy, gym.make(env_id), seed=5), env_id)))
        == expected
    )
