"""The examples run as a user would run them."""

import re
import runpy
import sys

import pytest

from support import ROOT


def run(monkeypatch, capsys, name, *arguments):
    monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
    runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")
    rates = re.findall(r"^([\w -]+): ([\d.]+)", capsys.readouterr().out, re.MULTILINE)
    return {label: float(rate) for label, rate in rates}


@pytest.mark.parametrize(
    ("name", "length"), [("train_your_own.py", 4000), ("ppo_from_scratch.py", 1)]
)
def test_the_torch_examples_play_whole_games(monkeypatch, capsys, name, length):
    assert run(monkeypatch, capsys, name, length)["mine"] > 0.3


def test_the_beam_search_beats_greedy(monkeypatch, capsys):
    rates = run(monkeypatch, capsys, "beam_search.py", 20_000, 30)
    assert rates["beam"] > rates["greedy"] + 0.2


@pytest.mark.ecosystem
def test_ppo_in_jax_beats_random(monkeypatch, capsys):
    rates = run(monkeypatch, capsys, "ppo_jax.py", 60)
    assert rates["mine"] > rates["random"] + 0.1


@pytest.mark.ecosystem
def test_a_real_language_model_plays(monkeypatch, capsys):
    rates = run(monkeypatch, capsys, "language_model.py", "google/flan-t5-small", "--episodes", 1)
    assert set(rates) == {"legal-move rate", "cleared_share"}


def test_the_beam_search_uses_only_public_names():
    assert not re.search(r"\._|toolkit", (ROOT / "examples" / "beam_search.py").read_text())
