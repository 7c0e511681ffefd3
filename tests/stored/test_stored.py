"""What each release stored opens whole, unchanged or through `llk migrate`, and plays on."""

import gzip
import json
import pickle
import shutil

import gymnasium as gym
import numpy as np
import pytest
from PIL import Image
from releases import FIVE, FOUR, NETWORKS, THREE, TWO, each_of
from replay import (
    SMALL,
    actions_of,
    digest,
    play_on,
    talk_on,
    unpickled,
)

from llk_agents import evaluate, load_results, make_policy, verify, write_chats
from llk_env import LianLianKanEnv
from llk_env.language import winning_reward, write_puzzles
from support import games_of


@each_of("envs")
def test_pickled_environments_play_on(folder, name, expected, migrated):
    new = migrated(folder / f"{name}.pickle.gz")
    assert play_on(unpickled(new)) == play_on(unpickled(migrated(new))) == expected
    if folder >= FOUR or name in ("single", "bare", "boards", "batch", "hidden"):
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


def test_an_old_folder_resumes_on_the_levels_that_it_played(tmp_path):
    out = shutil.copytree(FIVE / "results" / "small-levels", tmp_path / "results")
    before, options = load_results(out), {"levels": 300, "episodes": 200, "max_turns": 1}
    next(out.glob("first*.jsonl")).unlink()
    after = evaluate("first", before.env, out=out, resume=True, **options)
    assert games_of(after) == games_of(before) != games_of(evaluate("first", before.env, **options))
    assert verify(out) == 200


@pytest.mark.parametrize("folder", [THREE, FOUR, FIVE])
def test_puzzles_are_still_paid(folder):
    rows = [json.loads(line) for line in (folder / "puzzles.jsonl").read_text().splitlines()]
    columns = {key: [row[key] for row in rows] for key in rows[0]}
    assert winning_reward(columns["completion"], **columns) == [1] * 4


def test_puzzles_are_written_as_before(tmp_path):
    write_puzzles(tmp_path / "puzzles.jsonl", "LianLianKan-Inward-6x6-v0", 4, decisive=True)
    assert (tmp_path / "puzzles.jsonl").read_bytes() == (FOUR / "puzzles.jsonl").read_bytes()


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


@each_of("seeded", only=lambda name: not name.startswith(NETWORKS))
def test_seeded_policies_make_the_same_moves(folder, name, expected):
    policy, env_id = name.split()
    actions = actions_of(make_policy(policy, gym.make(env_id), seed=5), env_id)
    assert digest(np.array(actions)) == expected
