"""Training loses no file, and a folder holds one method whenever it is killed."""

import shutil

import pytest

from llk_agents import Recipe, evaluate, train, train_seeds
from llk_agents.runs import folder as run_folder
from llk_agents.training import loop
from support import contents_of

pytestmark = pytest.mark.usefixtures("brief_validation")
SMALL = "LianLianKan-Gravity-4x4-v0"
TINY = Recipe(SMALL, {"max_turns": 3}, steps=32, envs=8, rollout_steps=4, evaluations=1, width=8)


@pytest.fixture(scope="module")
def _trained(tmp_path_factory, brief_validation):
    train_seeds(TINY, folder := tmp_path_factory.mktemp("seeds"), 3)
    return folder


@pytest.fixture
def seeds(_trained, tmp_path):
    return shutil.copytree(_trained, tmp_path / "seeds")


@pytest.fixture
def killed_at_seed_1(monkeypatch):
    until_done = loop._Run.until_done

    def stopping(run, *arguments):
        if run.recipe.seed == 1:
            monkeypatch.setattr(loop._Run, "until_done", until_done)
            raise KeyboardInterrupt
        until_done(run, *arguments)

    monkeypatch.setattr(loop._Run, "until_done", stopping)


def test_a_run_knows_its_game(llk, seeds, tmp_path):
    evaluation = evaluate(seeds / "seed-0", episodes=1)
    assert (evaluation.env, evaluation.arguments) == (SMALL, {"max_turns": 3})
    assert llk("watch", "--policy", seeds / "seed-0", "--record", tmp_path / "game.html")[0] == 0
    assert SMALL in (tmp_path / "game.html").read_text("utf-8")
    train(TINY.replace(env="LianLianKan-Inward-4x6-v0"), tmp_path / "other")
    assert "--env" in llk("eval", "--policy", seeds, "--policy", tmp_path / "other")[2]


def test_a_table_says_the_steps_and_the_checkpoint(llk, seeds, tmp_path):
    evaluate({"mine": seeds}, episodes=2, out=tmp_path / "results")
    output = llk("report", tmp_path / "results", "--grid")[1]
    assert "mine: 3 runs of 32 steps; checkpoint at step" in output


@pytest.mark.usefixtures("killed_at_seed_1")
def test_an_unfinished_seed_is_no_run(llk, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        train_seeds(TINY, tmp_path / "seeds", 2)
    with pytest.raises(ValueError, match="seed-1 is unfinished"):
        evaluate(tmp_path / "seeds", episodes=1)
    assert llk("train", "--out", tmp_path / "seeds", "--resume")[0] == 0
    assert len(evaluate(tmp_path / "seeds", episodes=1).results[0]["clear_rate_by_run"]) == 2


def test_overwritten_seeds_stay_until_all_the_new_ones_end(seeds, killed_at_seed_1):
    (seeds / "seed-0" / "policy.backup.safetensors").write_text("mine")
    before, other = contents_of(seeds), TINY.replace(network="raw")
    with pytest.raises(KeyboardInterrupt):
        train_seeds(other, seeds, 2, overwrite=True)
    assert before.items() <= contents_of(seeds).items()
    train_seeds(other, seeds, 2, resume=True)
    assert [path.name for path in sorted(seeds.iterdir())] == ["seed-0", "seed-1"]
    assert run_folder.read_recipe(seeds / "seed-0").network == "raw"
    assert (seeds / "seed-0" / "policy.backup.safetensors").read_text() == "mine"


def test_resuming_keeps_the_users_copy_and_outlasts_a_locked_file(seeds, monkeypatch):
    def refuse(*_):
        raise PermissionError(13, "in use", "progress.csv")

    (backup := seeds / "seed-0" / "policy.backup.safetensors").write_text("mine")
    monkeypatch.setattr(run_folder, "write_history", refuse)
    with pytest.warns(UserWarning, match=r"progress\.csv"):
        assert train(TINY.replace(steps=64), seeds / "seed-0", resume=True)["steps"] == 64
    assert backup.read_text() == "mine"


@pytest.mark.parametrize("overwrite", [False, True])
def test_another_programs_files_are_no_run(tmp_path, overwrite):
    (tmp_path / "run.json").write_text('{"lr": 0.1}')
    (tmp_path / "progress.csv").write_text("step,loss\n")
    before = contents_of(tmp_path)
    with pytest.raises(ValueError, match="holds files that are not a run"):
        train(TINY, tmp_path, overwrite=overwrite)
    assert contents_of(tmp_path) == before


def test_a_run_is_not_taken_for_a_shipped_network(llk, seeds, monkeypatch):
    monkeypatch.chdir(seeds.rename(seeds.with_name("ppo")).parent)
    assert "./ppo" in llk("eval", "--policy", "ppo")[2]
    assert "./ppo" in llk("curves", "ppo", "--out", "curves.png")[2]
    assert "| 3 " in llk("eval", "--policy", "./ppo", "--episodes", 1)[1]
