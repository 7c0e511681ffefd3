"""A user's game works wherever one of our ids does, and no run is scored on its own boards."""

import json
import shutil
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from llk_agents import Recipe, evaluate, load_results, train, train_seeds, verify
from llk_agents.training.validation import for_training, validation_boards
from llk_env import Setup, load_boards, load_verdicts
from llk_env.boards import built, sets
from llk_env.planning.symmetry import canonical_keys
from support import games_of, needs_torch

pytestmark = pytest.mark.usefixtures("brief_validation")
SMALL = "LianLianKan-Gravity-4x4-v0"
SHORT = {"steps": 32, "envs": 8, "rollout_steps": 4, "evaluations": 1}
MODULE = """
import llk_env

llk_env.register("Fruit-v0", rows=4, cols=5, gravity="down", max_turns=1)
"""


def forget():
    gym.registry.pop("Fruit-v0", None), sys.modules.pop("mygame", None)


@pytest.fixture(autouse=True)
def module(tmp_path, monkeypatch):
    (tmp_path / "mygame.py").write_text(MODULE)
    monkeypatch.syspath_prepend(tmp_path)
    # Cached bytecode would hide an edit that is made within a second.
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield tmp_path / "mygame.py"
    forget()


def test_its_results_keep_their_boards_and_need_no_module(llk, module, tmp_path, monkeypatch):
    out, options = tmp_path / "results", {"boards": "unfiltered", "episodes": 60}
    command = ["eval", "--env", "mygame:Fruit-v0", "--policy", "greedy", "--out", out]
    output = llk(*command, "--boards", "unfiltered", "--episodes", 60, "--shard", "0/2")[1]
    assert output.startswith("Fruit-v0, 50 boards")
    expected = evaluate("greedy", "Fruit-v0", **options)
    assert expected.perfect_play == (load_verdicts("Fruit-v0")[:60].count("solved") / 60,) * 2

    # A later release builds other boards.
    monkeypatch.setattr(built, "BUILT_SETS", 12345)
    monkeypatch.setattr(sets, "_sets_of", sets._sets_of.__wrapped__)
    evaluate("greedy", "Fruit-v0", out=out, shard=(1, 2), **options)
    evaluate("first", "Fruit-v0", out=tmp_path / "later", **options)
    forget(), module.unlink()
    stored = load_results(out)
    assert (games_of(stored), stored.perfect_play) == (games_of(expected), expected.perfect_play)
    assert verify(out) == 60
    assert llk("report", out, "--html", tmp_path / "page.html")[1].startswith("Fruit-v0")
    with pytest.raises(ValueError, match="cannot be joined"):
        load_results(out, tmp_path / "later")


@pytest.mark.parametrize("seeds", [None, 2])
@needs_torch
def test_a_run_on_it_plays_and_resumes_without_its_module(llk, module, tmp_path, seeds):
    recipe, run = Recipe("mygame:Fruit-v0", **SHORT), tmp_path / "run"
    train_seeds(recipe, run, seeds) if seeds else train(recipe, run)
    forget(), module.unlink()
    assert llk("train", "--out", run, "--resume", "--steps", 64)[0] == 0
    evaluation = evaluate(run, boards="test", episodes=1)
    assert (evaluation.env, set(evaluation.results[0]["steps_by_run"])) == ("Fruit-v0", {64})
    assert evaluation.replay(run, 0).board.shape == (4, 5)
    module.write_text(MODULE.replace("max_turns=1", "max_turns=3"))
    assert "cannot resume" in llk("train", "--out", run, "--resume", "--gravity", "up")[2]
    if not seeds:
        with pytest.raises(ValueError, match="cannot resume"):
            train(Recipe("mygame:Fruit-v0", **SHORT), run, resume=True)


@needs_torch
def test_a_run_of_the_old_rule_scores_its_best_weights_again(llk, tmp_path):
    run = shutil.copytree(
        Path(__file__).parents[1] / "stored/release-4/variant-run", tmp_path / "r"
    )
    checkpoint = json.loads((run / "checkpoint.json").read_text())
    checkpoint["progress"]["history"][0]["valid_clear_rate"] = 1.5
    (run / "checkpoint.json").write_text(json.dumps(checkpoint))
    summary = json.loads(llk("train", "--out", run, "--resume", "--steps", 257, "--json")[1])
    best, first = evaluate([run, "first"], boards="valid", episodes=20).results
    assert summary["valid_clear_rate"] == best["clear_rate"]
    assert summary["baselines"]["first"] == first["clear_rate"]


def test_training_on_its_test_boards_is_refused():
    with pytest.raises(ValueError, match="never train on it"):
        Recipe("mygame:Fruit-v0", {"boards": "test"})


@needs_torch
def test_a_run_on_levels_is_scored_on_new_deals(tmp_path):
    train(Recipe(SMALL, {"levels": 3}, **SHORT), tmp_path / "run")
    assert evaluate(tmp_path / "run", episodes=9).arguments == {}
    assert evaluate(tmp_path / "run", levels=3).results[0]["episodes"] == 3


def test_a_tenth_of_the_users_boards_is_held_out_with_their_copies():
    boards = Setup(rows=4, cols=6).deal(range(50))
    setup = Setup(boards=np.concatenate([boards, boards[:, ::-1], 7 - boards]))
    learned, held_out = for_training(setup).boards, validation_boards(setup)
    assert (len(learned), len(held_out)) == (135, 15)
    assert not np.isin(canonical_keys(held_out), canonical_keys(learned)).any()


@needs_torch
def test_a_run_on_own_boards_asks_which_to_play(tmp_path):
    boards, run = Setup(rows=4, cols=6).deal(range(3)), tmp_path / "run"
    with pytest.warns(UserWarning, match="keeps its last weights"):
        summary = train(Recipe(env_arguments={"boards": boards}, **SHORT), run)
    assert summary["valid_clear_rate"] is None
    with pytest.raises(ValueError, match="--boards"):
        evaluate(run)
    assert evaluate(run, boards=boards).results[0]["checkpoint_by_run"] == [32]
    board = evaluate(run, boards="test", episodes=1).replay(run, 0).board
    assert np.array_equal(board, load_boards("LianLianKan-v0", rows=4, cols=6)[0])


def test_ids_may_be_short_and_a_wrong_one_gets_the_nearest(llk):
    for short, full in (("Gravity-4x4", SMALL), ("v0", "LianLianKan-v0")):
        assert llk("eval", "--env", short, "--episodes", 1)[1].startswith(full)
    errors = llk("eval", "--env", "LianLianKan-Gravity-8x9-v0")[2]
    assert errors.count("LianLianKan-") == 2
