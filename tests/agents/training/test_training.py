import errno
import json
import os
import pickle
import shutil
import signal
import subprocess
import sys
import time

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from llk_agents import Recipe, evaluate, load_recipe, make_policy, train
from llk_agents.networks import weights
from llk_agents.runs.claims import claim
from llk_agents.runs.recipe import shipped_recipes
from llk_agents.sb3 import LianLianKanVecEnv
from llk_agents.training import loop
from llk_agents.training.distilled import DistilledLearner
from llk_agents.training.validation import validation_boards
from llk_env import LianLianKanEnv, Setup
from llk_env.boards import frozen as board_sets
from llk_env.planning.symmetry import canonical_keys
from support import needs_unix

SMALL = "LianLianKan-Gravity-6x6-v0"
TINY = Recipe(
    SMALL, {"rows": 4, "cols": 4}, steps=256, envs=16, rollout_steps=8, batch_size=64, evaluations=1
)


def steps_saved(folder):
    return weights.load(folder / "checkpoint.json")[1]["progress"]["steps"]


def fill_the_disk(monkeypatch, writes_left):
    successes = iter(range(writes_left))

    def fsync(_):
        if next(successes, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished") / "run"
    train(TINY, folder)
    return folder


@pytest.fixture
def run(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "run")


@pytest.mark.ecosystem
@pytest.mark.parametrize(
    ("method", "steps"), [("ppo", 100_000), ("distilled", 40_000), ("expert", 40_000)]
)
def test_a_short_run_clearly_beats_random(method, steps, tmp_path):
    recipe = Recipe(SMALL, method=method, steps=steps, envs=128, batch_size=256, evaluations=2)
    summary = train(recipe, tmp_path)
    _, trained = evaluate(["random", tmp_path], SMALL, episodes=300, seed=10**6).results
    assert trained["difference_ci"][0] > 0.1
    assert summary["valid_clear_rate"] > summary["baselines"]["random"] + 0.15


def test_what_a_run_leaves(run, llk):
    settings = json.loads((run / "run.json").read_text())
    assert Recipe(**settings["recipe"]) == TINY
    assert {"llk-env", "torch", "gymnasium"} <= set(settings["versions"])
    rates = [float(line.split(",")[2]) for line in (run / "progress.csv").read_text().split()[1:]]
    assert json.loads((run / "policy.json").read_text())["valid_clear_rate"] == max(rates)
    logged = EventAccumulator(str(run / "tensorboard")).Reload().Scalars("valid/clear_rate")
    assert [event.value for event in logged] == pytest.approx(rates)
    assert llk("curves", run, "ppo", "--out", run / "both.png")[0] == 0
    assert all(
        (run / name).read_bytes().startswith(b"\x89PNG") for name in ("curve.png", "both.png")
    )


def test_a_seed_reproduces_a_run(run, tmp_path):
    def tensors(folder):
        return json.loads((folder / "checkpoint.json").read_text())["sha256"]

    train(TINY, tmp_path / "again")
    train(TINY.replace(seed=1), tmp_path / "other")
    assert tensors(run) == tensors(tmp_path / "again") != tensors(tmp_path / "other")


def test_a_run_is_never_overwritten_unasked(run, tmp_path):
    (run / "notes.txt").write_text("mine")
    with pytest.raises(ValueError, match="already holds a run"):
        train(TINY, run)
    with pytest.raises(ValueError, match="not a run"):
        train(TINY, tmp_path, overwrite=True)
    with pytest.raises(ValueError, match=r"cannot resume .* with seed=1"):
        train(TINY.replace(seed=1), run, resume=True)
    with claim(run, TINY, True, False), pytest.raises(ValueError, match="another process"):
        train(TINY, run, resume=True)
    assert steps_saved(run) == 256
    assert train(TINY.replace(steps=128), run, overwrite=True)["steps"] == 128
    assert (run / "notes.txt").read_text() == "mine"


def test_resuming_keeps_the_optimizer_and_the_history(run, llk):
    assert llk("train", "--out", run, "--resume", "--steps", 512)[0] == 0
    tensors, description = weights.load(run / "checkpoint.json")
    assert [row["steps"] for row in description["progress"]["history"]] == [0, 256, 512]
    assert tensors["optimizer/0/step"] == 512 / 64


@pytest.mark.parametrize("writes_left", range(5))
def test_a_full_disk_leaves_a_whole_checkpoint(run, monkeypatch, writes_left):
    with monkeypatch.context() as patch:
        fill_the_disk(patch, writes_left)
        with pytest.raises(OSError, match="No space"):
            train(TINY.replace(steps=512), run, resume=True)
    assert steps_saved(run) in (256, 512)
    assert weights.load(run / "policy.json")[1]["steps"] in (0, 256, 512)
    assert train(TINY.replace(steps=640), run, resume=True)["steps"] == 640


@needs_unix
@pytest.mark.ecosystem
@pytest.mark.parametrize(("stop", "status"), [("SIGINT", 130), ("SIGKILL", -9)])
def test_a_stopped_run_can_be_resumed(tmp_path, stop, status):
    folder, recipe = tmp_path / "run", tmp_path / "recipe.toml"
    recipe.write_text(
        f"env = '{SMALL}'\nmethod = 'teach'\nenvs = 8\nminutes = 3\nevaluations = 9000\n"
        "[env_arguments]\nrows = 2"
    )
    process = subprocess.Popen(
        [sys.executable, "-m", "llk_cli", "train", "--config", recipe, "--out", folder]
    )
    history = folder / "progress.csv"
    while process.poll() is None and not (
        history.exists() and len(history.read_text().split()) > 2
    ):
        time.sleep(0.05)
    process.send_signal(getattr(signal, stop))
    assert process.wait() == status
    reached = steps_saved(folder)
    assert reached > 0
    assert (
        train(load_recipe(recipe).replace(steps=reached + 1), folder, resume=True)["steps"]
        == reached + 256
    )


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda run: next(run.glob("policy.*.safetensors")).write_bytes(b"x"), "damaged.*checksum"),
        (lambda run: next(run.glob("policy.*.safetensors")).unlink(), "damaged"),
        (lambda run: (run / "policy.json").write_text("{"), "damaged"),
        (lambda run: (run / "policy.json").write_text('{"version": 2}'), "upgrade"),
        (lambda run: (run / "policy.json").unlink(), "not a run"),
    ],
)
def test_damaged_weights(run, spoil, message):
    spoil(run)
    with pytest.raises(ValueError, match=message):
        make_policy(run, LianLianKanEnv())


def test_playing_a_run_unpickles_nothing(run, monkeypatch):
    make_policy(run, env := LianLianKanEnv())(*env.reset())  # numba's own cache is a pickle
    for name in ("load", "loads", "Unpickler"):
        monkeypatch.delattr(pickle, name)
    assert make_policy(run, env)(*env.reset()) in env.legal_actions()


def test_starting_from_other_weights(tmp_path):
    recipe = Recipe(
        SMALL, method="distilled", start_from="distilled", steps=1, envs=2, evaluations=1
    )
    assert train(recipe, tmp_path / "run")["valid_clear_rate"] > 0.95
    with pytest.raises(ValueError, match="start_from"):
        train(recipe.replace(method="ppo"), tmp_path / "other")


def test_the_stock_mlp_fits_one_size(tmp_path):
    recipe = TINY.replace(network="mlp", env_arguments={"rows": 4, "cols": 4, "kinds": 8})
    best = train(recipe, tmp_path)["valid_clear_rate"]
    again = evaluate(tmp_path, boards="valid")
    assert again.results[0]["clear_rate"] == best < 1
    with pytest.raises(ValueError, match=r"MLP.*made for shape"):
        evaluate(tmp_path, SMALL)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("learning_rat = 0.1", "learning_rat.*did you mean"),
        ("envs = 'many'", "envs"),
        ("entropy = -1", "entropy"),
        ("minutes = 0", "minutes"),
        ("steps = 5\nminutes = 5", "not both"),
        ("method = 'dqn'", "method"),
        ("version = 2", "version"),
        ("[env_arguments]\ngravity = 'sideways'", "gravity"),
        ("[env_arguments]\nboards = 'test'", "never train"),
        ("[env_arguments]\nboards = 'open'", "never train"),
        ("[env_arguments]\nboards = 'unfiltered'", "never train"),
        ("[ppo]\nbeam = 3", "beam belongs above"),
        ("envs = 1048576", "limit"),
        ("rollout_steps = 1048576", "limit"),
        ("envs = 1048576\nrollout_steps = 2\nwidth = 1024", "memory"),
        ("method = 'teach'\nnetwork = 'raw'", "does not go with"),
        ("other_envs = ['LianLianKan-8x18-v0']", "expert"),
        ("steps = ", "end of document"),
    ],
)
def test_a_bad_recipe_is_named_before_training(llk, tmp_path, text, message):
    (tmp_path / "bad.toml").write_text(text, "utf-8-sig")
    with pytest.raises(ValueError, match=message):
        load_recipe(tmp_path / "bad.toml")
    assert llk("train", "--config", tmp_path / "bad.toml", "--out", tmp_path / "run")[0] == 2
    assert not (tmp_path / "run").exists()


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}


@pytest.mark.parametrize(
    "spoil",
    [
        lambda run: (run / "checkpoint.json").unlink(),
        lambda run: (run / "policy.json").unlink(),
        lambda run: (run / "policy.json").write_text('{"vers'),
        lambda run: next(run.glob("checkpoint.*.safetensors")).unlink(),
    ],
)
def test_resuming_a_damaged_run_is_refused_and_changes_nothing(run, spoil):
    spoil(run)
    before = contents(run)
    with pytest.raises(ValueError, match=r"missing|damaged"):
        train(TINY.replace(steps=1), run, resume=True)
    assert contents(run) == before


@pytest.mark.parametrize("writes_left", range(5))
def test_an_old_run_stays_until_the_new_one_has_ended(run, monkeypatch, writes_left):
    before = contents(run)
    with monkeypatch.context() as patch:
        fill_the_disk(patch, 2 * writes_left)
        with pytest.raises(OSError, match="No space"):
            train(TINY.replace(seed=1), run, overwrite=True)
    assert contents(run).items() >= before.items()


def test_a_damaged_set_stops_training(tmp_path, monkeypatch):
    monkeypatch.setattr(board_sets, "checksum", lambda _: "damaged")
    board_sets._load.cache_clear()
    with pytest.raises(ValueError, match="checksum"):
        train(Recipe(SMALL, steps=1), tmp_path / "run")


def test_a_recipe_takes_the_id_that_imports_the_package():
    assert Recipe(env=f"llk_env:{SMALL}") == Recipe(env=SMALL)


@pytest.mark.parametrize("shuffles", [0, 1])
def test_a_dead_end_is_labelled_lost_only_without_a_shuffle(shuffles):
    trap = {"boards": [[3, 3, -1, 1, 2, 1, 2]], "border": False, "shuffles": shuffles}
    learner = DistilledLearner(Recipe(env_arguments=trap, method="distilled", envs=8), seed=0)
    positions, labels, _ = learner.play()
    assert set(labels[positions[:, 0, 0] == 3] > 0) == {bool(shuffles)}


@pytest.mark.parametrize("name", ["raw-gravity-8x8", "distilled-inward"])
def test_the_new_recipes_run_resume_and_play(name, tmp_path, llk):
    recipe = load_recipe(name).replace(
        steps=1, envs=4, width=2, env_arguments={"rows": 4, "cols": 4}
    )
    steps = train(recipe, tmp_path)["steps"]
    assert llk("train", "--out", tmp_path, "--resume", "--steps", steps + 1)[0] == 0
    assert steps_saved(tmp_path) > steps
    assert evaluate(f"{tmp_path}@50", episodes=1).results[0]["track"] == "search"


def test_an_empty_recipe_gets_a_warning(tmp_path):
    (tmp_path / "empty.toml").touch()
    with pytest.warns(UserWarning, match="empty"):
        assert load_recipe(tmp_path / "empty.toml") == Recipe()


def test_a_setting_that_the_method_never_reads_gets_a_warning(recwarn):
    (
        Recipe(method="expert", beam=99),
        Recipe(backend="rllib", workers=3),
        *map(load_recipe, shipped_recipes()),
    )
    assert not recwarn
    with pytest.warns(UserWarning, match="beam is set"):
        assert Recipe(beam=99).beam == 99


def test_a_method_may_be_resumed_under_its_new_name(tmp_path):
    train(TINY.replace(method="distilled"), tmp_path)
    settings = tmp_path / "run.json"
    settings.write_text(settings.read_text().replace('"distilled"', '"teach"'))
    recipe = TINY.replace(method="distilled", network="tiles", steps=300)
    assert train(recipe, tmp_path, resume=True)["steps"] == 384


def test_after_a_full_disk_the_reported_rate_is_that_of_the_kept_weights(tmp_path, monkeypatch):
    """The best weights are written, their checkpoint is not, and no later weights are as good."""
    save, rates = loop._Run._save_checkpoint, iter([0.1, 0.9, None, 0.5, 0.5])
    measure, kept = loop._Run._clear_rate, []

    def clear_rate(run, policy):
        if not hasattr(policy, "network"):
            return measure(run, policy)
        return next(rates) or 0.9

    def fail_once(run, folder):
        kept.append(run.progress.best_rate)
        if kept == [0.1, 0.9]:
            raise OSError(errno.ENOSPC, "No space left on device")
        save(run, folder)

    monkeypatch.setattr(loop._Run, "_clear_rate", clear_rate)
    monkeypatch.setattr(loop._Run, "_save_checkpoint", fail_once)
    with pytest.raises(OSError, match="No space"):
        train(TINY.replace(evaluations=2), tmp_path)
    assert train(TINY.replace(evaluations=2), tmp_path, resume=True)["valid_clear_rate"] == 0.9
    assert weights.load(tmp_path / "policy.json")[1]["valid_clear_rate"] == 0.9


def test_training_never_starts_a_game_on_a_board_that_it_holds_out(tmp_path, monkeypatch):
    boards, step, met = Setup(rows=4, cols=6).deal(range(20)), LianLianKanVecEnv.step_wait, set()

    def noted(envs):
        result = step(envs)
        met.update(canonical_keys(result[0]).tolist())
        return result

    monkeypatch.setattr(LianLianKanVecEnv, "step_wait", noted)
    recipe = TINY.replace(env_arguments={"boards": boards}, steps=4096, envs=128, rollout_steps=32)
    train(recipe.replace(batch_size=4096, width=2), tmp_path)
    held_out = set(canonical_keys(validation_boards(recipe.setup)).tolist())
    assert (len(held_out), set(canonical_keys(boards).tolist()) - met) == (2, held_out)
