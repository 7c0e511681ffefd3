"""The examples run as a user would run them."""

import ast
import importlib.util
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from llk_env import HIDDEN, Setup
from support import ROOT, needs_torch, needs_unix

SMALL = "LianLianKan-Gravity-6x6-v0"


def run(monkeypatch, capsys, name, *arguments):
    monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
    runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")
    rates = re.findall(r"^([\w -]+): ([\d.]+)", capsys.readouterr().out, re.MULTILINE)
    return {label: float(rate) for label, rate in rates}


@pytest.mark.ecosystem
def test_ppo_from_scratch_learns(monkeypatch, capsys, tmp_path):
    """`random` clears 0.69 of these boards, and `first` 0.85."""
    monkeypatch.chdir(tmp_path)
    assert run(monkeypatch, capsys, "ppo_from_scratch.py", SMALL, 0, 200_000)["mine"] > 0.88


@pytest.mark.ecosystem
def test_from_an_own_network_to_the_table_and_the_curves(tmp_path):
    command = [sys.executable, ROOT / "examples" / "train_your_own.py", "40000", "2"]
    output = subprocess.check_output(command, cwd=tmp_path, text=True, encoding="utf-8")
    rates = dict(re.findall(r"(mine|random|protocol raw) +\| (0\.\d+)", output))
    assert float(rates["mine"]) > float(rates["random"]) + 0.15
    assert "mine: 2 runs of 40,960 steps" in output
    assert (tmp_path / "curves.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.ecosystem
@needs_unix
def test_from_an_own_learner_to_a_papers_table_and_figure(tmp_path):
    """The manual's commands as they stand, but with few ids, steps, seeds and boards."""
    page = (ROOT / "docs" / "protocol.md").read_text("utf-8")
    (commands,) = (
        each for each in re.findall(r"```sh\n(.*?)```", page, re.DOTALL) if "scratch" in each
    )
    commands = commands.replace("1000000", "4000 --episodes 20").replace("0 1 2 3 4", "0 1")
    commands = commands.replace(" LianLianKan-Inward-8x12-v0", "")
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    path = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    subprocess.run(["bash", "-ec", commands], cwd=tmp_path, env=os.environ | path, check=True)
    table = (tmp_path / "table.tex").read_text()
    assert len(re.findall("^(mine|protocol ppo) &", table, re.MULTILINE)) == 2
    assert "mine: 2 runs of 4,000 steps" in table
    assert (tmp_path / "curves.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.ecosystem
def test_the_tour_ends_at_a_proved_mistake():
    import nbclient
    import nbformat

    notebook = nbclient.execute(nbformat.read(ROOT / "examples" / "tour.ipynb", as_version=4))
    shown = [
        each["data"]["text/html"] for cell in notebook.cells for each in cell.get("outputs", ())
    ]
    assert "<table" in shown[1]
    assert re.search(r"Move \d+ lost the game", shown[2])


@needs_torch
def test_memory_is_true_to_the_board():
    setup = Setup("LianLianKan-Hidden-8x8-v0")
    policy = runpy.run_path(str(ROOT / "examples" / "remember_tiles.py"))["Remembering"](
        "ppo", setup
    )
    envs, recalled = setup.make_vec(8), 0
    seen, info = envs.reset(seed=0)
    for move in range(5):
        actions = policy.act_batch(seen, info | {"game": range(8), "move": [move] * 8})
        seen, *_, info = envs.step(actions)
        known, whole = (
            np.array([*policy.memories.values()]),
            np.array([each["board"] for each in envs.get_state()]),
        )
        assert ((known == whole) | (known == HIDDEN)).all()
        recalled += ((seen == HIDDEN) & (known != HIDDEN)).sum()
    assert recalled


def test_the_beam_search_beats_greedy(monkeypatch, capsys):
    rates = run(monkeypatch, capsys, "beam_search.py", 20_000, 30)
    assert rates["beam"] > rates["greedy"] + 0.2


@pytest.mark.ecosystem
def test_prioritised_replay_learns_and_sets_its_weights(monkeypatch, capsys):
    from llk_agents.sb3 import LianLianKanVecEnv

    weights, set_weights = [], LianLianKanVecEnv.set_board_weights
    monkeypatch.setattr(
        LianLianKanVecEnv,
        "set_board_weights",
        lambda *each: (weights.append(each[1]), set_weights(*each)),
    )
    rates = run(monkeypatch, capsys, "prioritised_replay.py", 32_768)
    assert rates["mine"] > rates["random"]
    assert [each.max() > 2 * each.min() for each in weights] == [True] * 4


@pytest.mark.ecosystem
def test_ppo_in_jax_beats_random(monkeypatch, capsys):
    rates = run(monkeypatch, capsys, "ppo_jax.py", 60)
    assert rates["mine"] > rates["random"] + 0.1


@pytest.mark.parametrize(
    "path", sorted((ROOT / "examples").glob("*.py")), ids=lambda path: path.name
)
def test_an_example_imports_only_public_names(path):
    ours = [
        node
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("llk_")
    ]
    assert ours
    for node in ours:
        spec = importlib.util.find_spec(node.module)  # without importing it, as it may need torch
        public = re.search(r"__all__ = (\[.*?\])", Path(spec.origin).read_text("utf-8"), re.DOTALL)
        assert public, f"{node.module} is no public module"
        assert {each.name for each in node.names} <= set(ast.literal_eval(public[1]))
