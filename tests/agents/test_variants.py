"""A user's registered id works wherever one of ours does."""

import sys

import gymnasium as gym
import pytest

from llk_agents import Recipe, evaluate, train
from llk_agents.sb3 import LianLianKanVecEnv
from llk_env import Setup

MODULE = """
import gymnasium as gym

arguments = {"rows": 4, "cols": 5, "gravity": "down", "max_turns": 3}
gym.register("Fruit-v0", entry_point="llk_env:LianLianKanEnv", kwargs=arguments)
"""


def forget():
    gym.registry.pop("Fruit-v0", None), sys.modules.pop("mygame", None)


@pytest.fixture(autouse=True)
def module(tmp_path, monkeypatch):
    (tmp_path / "mygame.py").write_text(MODULE)
    monkeypatch.syspath_prepend(tmp_path)
    yield tmp_path / "mygame.py"
    forget()


def test_its_results_verify_without_its_module(llk, module, tmp_path):
    command = ["eval", "--env", "mygame:Fruit-v0", "--policy", "greedy", "--episodes", 3]
    assert llk(*command, "--out", tmp_path / "results")[1].startswith("Fruit-v0, 3 deals")
    assert (Setup("Fruit-v0").deal([3])[0] == gym.make("Fruit-v0").reset(seed=3)[0]).all()
    assert LianLianKanVecEnv("Fruit-v0", 2).reset().shape == (2, 4, 5)
    forget(), module.unlink()
    assert llk("verify", tmp_path / "results")[0] == 0
    assert llk("report", tmp_path / "results")[1].startswith("Fruit-v0")


def test_a_run_on_it_plays_without_its_module(module, tmp_path):
    recipe = Recipe("mygame:Fruit-v0", steps=32, envs=8, rollout_steps=4, evaluations=1)
    train(recipe, tmp_path / "run")
    forget(), module.unlink()
    assert evaluate(tmp_path / "run", episodes=1).replay(tmp_path / "run", 0).board.shape == (4, 5)


def test_a_wrong_id_gets_the_nearest(llk):
    errors = llk("eval", "--env", "LianLianKan-Gravity-8x9-v0")[2]
    assert errors.count("LianLianKan-") == 2
