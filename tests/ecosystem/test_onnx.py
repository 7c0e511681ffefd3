"""A user's whole way: seeds that stop early, a killed one, the table, a search and ONNX."""

import signal
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
import torch
from stable_baselines3 import PPO

from llk_agents import evaluate
from llk_agents.sb3 import LianLianKanVecEnv, PairPolicy
from support import ROOT, needs_unix

pytestmark = pytest.mark.ecosystem
TRAINING = """
import os, signal, sys
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import ConvertCallback, StopTrainingOnNoModelImprovement
import llk_env
from llk_agents.sb3 import LianLianKanVecEnv, PairPolicy, ValidCallback
from parts import Cells

llk_env.register("Fruit-v0", rows=4, cols=6, gravity="left")

def train(seed, model=None, more=()):
    envs = LianLianKanVecEnv("Fruit-v0", 32)
    own = {"features_extractor_class": Cells}
    new = PPO(PairPolicy, envs, n_steps=8, n_epochs=1, seed=seed, policy_kwargs=own)
    model = PPO.load(model, envs) if model else new
    stop = StopTrainingOnNoModelImprovement(2)
    folder = f"runs/mine/seed-{seed}"
    valid = ValidCallback(folder, "Fruit-v0", 256, callback_after_eval=stop, episodes=50)
    model.learn(10**6, [valid, *more])
    print(model.num_timesteps, flush=True)

def kill(seen, _):
    return seen["self"].num_timesteps < 300 or os.kill(os.getpid(), signal.SIGKILL)

if sys.argv[1:]:
    train(2, "runs/mine/seed-2/last.zip")
else:
    train(0), train(1), train(2, more=[ConvertCallback(kill)])
"""


def assert_onnxruntime_plays_alike(model, env_id, path, episodes, **arguments):
    import onnxruntime

    boards, info = gym.make_vec(env_id, 2, masks="compact", **arguments).reset(seed=0)
    example = torch.tensor(boards), torch.tensor(info["legal_actions"])
    network = model.policy.network.eval()
    torch.onnx.export(network, example, path, dynamic_shapes=[{0: "n"}, {0: "n", 1: "width"}])
    session = onnxruntime.InferenceSession(path)

    def logits_of(boards, legal):
        """Two builds round otherwise, so pairs that tie may swap. No logit may really differ."""
        logits, values = session.run(None, {"boards": boards, "legal": legal})
        with torch.no_grad():
            expected = network(torch.tensor(boards), torch.tensor(legal))
        assert np.allclose(logits, expected[0], atol=1e-5)
        assert np.allclose(values, expected[1], atol=1e-5)
        return logits

    class Exported:
        def act_batch(self, boards, infos):
            legal = infos["legal_actions"]
            return legal[np.arange(len(legal)), logits_of(boards, legal).argmax(axis=1)]

    boards, info = gym.make_vec(env_id, 2000, masks="compact", **arguments).reset(seed=0)
    for count in (1, *[2000] * 5):  # a large batch is shared among onnxruntime's threads
        logits_of(boards[:count], info["legal_actions"][:count])
    played = evaluate([model, Exported()], env_id, episodes=episodes, masks="compact", **arguments)
    assert abs(played.results[1]["difference"]) < 0.02


@needs_unix
def test_from_three_seeds_to_the_table_a_search_and_onnx(tmp_path, llk, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "parts.py").write_text((ROOT / "tests/stored/cell_extractor.py").read_text())
    first = subprocess.run([sys.executable, "-c", TRAINING], capture_output=True, text=True)
    assert first.returncode == -signal.SIGKILL
    command = ["eval", "--policy", "mine=runs/mine", "--boards", "test", "--episodes", 50]
    assert "seed-2 is unfinished" in llk(*command)[2]
    later = int(subprocess.check_output([sys.executable, "-c", TRAINING, "on"]))
    steps = [*map(int, first.stdout.split()), 256 + later]
    table = llk(*command)[1]
    assert table.startswith("Fruit-v0")
    assert "; ".join(f"{each:,}" for each in (steps if len(set(steps)) > 1 else steps[:1])) in table

    best = "runs/mine/seed-0/best.zip"
    plain, search = evaluate([best, f"{best}@2000"], boards="valid", episodes=50).results
    assert search["clear_rate"] == 1 > plain["clear_rate"]
    game = {"rows": 4, "cols": 6, "gravity": "left"}
    assert_onnxruntime_plays_alike(PPO.load(best), "LianLianKan-v0", "mine.onnx", 1000, **game)
    del sys.modules["parts"]


def test_raw_plays_alike_in_onnxruntime(tmp_path):
    env_id = "LianLianKan-Hidden-8x8-v0"
    envs = LianLianKanVecEnv(env_id, 4)
    model = PPO(PairPolicy, envs, n_steps=16, seed=0, policy_kwargs={"network": "raw"}).learn(64)
    assert_onnxruntime_plays_alike(model, env_id, str(tmp_path / "raw.onnx"), 200)
