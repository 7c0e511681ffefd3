"""Wrote `release-1/`. It runs only on commit 00a026e, and its output is never written again."""

import gzip
import json
import pickle
import shutil
from pathlib import Path

import gymnasium as gym
import numpy as np
import torch
from llk_agents._learning.inputs import Describer
from llk_env._config import Arguments
from replay import SMALL, actions_of, digest, play_on, predictor, public_surface, unpickled
from sb3_contrib import MaskablePPO

from llk_agents import Recipe, evaluate, make_policy, train
from llk_agents.sb3 import CompactRolloutBuffer, LianLianKanVecEnv, PairPolicy
from llk_cli import _parser
from llk_env import ENV_IDS, LianLianKanEnv, Rules, solve
from llk_env.wrappers import DictObservation, Planes, TwoClick

FOLDER = Path(__file__).parent / "release-1"
FOLDER.mkdir()
results = {key: {} for key in ("envs", "states", "policies", "runs", "features", "seeded")}


def store(name, value):
    (FOLDER / f"{name}.pickle.gz").write_bytes(gzip.compress(pickle.dumps(value), mtime=0))
    return unpickled(FOLDER / f"{name}.pickle.gz")


def wrapped(env):
    return DictObservation(Planes(TwoClick(env)))


for name, env in {
    "single": gym.make(SMALL, shuffles=1, render_mode="ansi", symbols=list("abcdefghi")),
    "bare": LianLianKanEnv(preset="LianLianKan-Shapes-v0", masks="both", max_illegal=5),
    "boards": gym.make(SMALL, boards="valid"),
    "batch": gym.make_vec(SMALL, 3, threads=2, autoreset_mode="same_step", deal="constructed"),
    "wrapped": wrapped(gym.make(SMALL)),
    "wrapped-batch": wrapped(gym.make_vec(SMALL, 3, masks="compact")),
}.items():
    env.reset(seed=4)
    play_on(env, 5)  # an odd number, so that a first click is waiting
    results["envs"][name] = play_on(store(name, env))

for env_id in ENV_IDS:
    env = LianLianKanEnv(preset=env_id)
    env.reset(seed=6)
    play_on(env, 9)
    results["states"][env_id] = {"state": env.get_state(), "then": play_on(env, 120)}

for method in ("ppo", "teach"):
    settings = {"width": 2, "steps": 256, "envs": 16, "rollout_steps": 8, "evaluations": 1}
    recipe, folder = Recipe(SMALL, method=method, batch_size=64, **settings), FOLDER / method
    train(recipe, folder)
    shutil.rmtree(folder / "tensorboard")
    for name in ("curve.png", ".lock"):
        (folder / name).unlink(missing_ok=True)
    policy = make_policy(folder, gym.make(SMALL))
    results["runs"][method] = actions_of(policy)
    for lookahead in policy._network.describe._lookaheads.values():
        lookahead.boards.scratch.fill(0)
    results["policies"][f"network-{method}"] = actions_of(store(f"network-{method}", policy))

for name in ("random", "first", "greedy", "rollout", "solver"):
    policy = make_policy(name, gym.make(SMALL, gravity="inward"), seed=2)
    actions_of(policy, seeds=[0], gravity="inward")
    if hasattr(policy, "_lookahead"):
        policy._lookahead.boards.scratch.fill(0)  # it is not initialised, and would not compress
    results["policies"][name] = actions_of(store(name, policy), gravity="inward")

store("values", [Rules(1, False, "up"), solve([[1, 1]]), recipe, evaluate("first", episodes=2)])

options = {"rollout_buffer_class": CompactRolloutBuffer, "policy_kwargs": {"width": 2}}
model = MaskablePPO(PairPolicy, LianLianKanVecEnv(SMALL, 4), n_steps=16, seed=0, **options)
model.learn(64).save(FOLDER / "maskable-ppo.zip")
results["zip"] = actions_of(predictor(model))

for env_id in ENV_IDS:
    envs = gym.make_vec(env_id, 4, masks="compact")
    envs.reset(seed=0)
    play_on(envs, 10)
    boards, info = envs.set_state([None] * 4)
    inputs = Describer(envs.rules)(boards, info["legal_actions"], torch.device("cpu"))
    parts = [part for each in inputs for part in (each if isinstance(each, tuple) else [each])]
    results["features"][env_id] = [digest(part.numpy().astype(np.int64)) for part in parts]
    for name in ("random", "first", "greedy", "rollout", "ppo", "distilled"):
        policy = make_policy(name, gym.make(env_id), seed=5)
        results["seeded"][f"{name} {env_id}"] = digest(np.array(actions_of(policy, env_id)))

surface = public_surface(_parser()) | {"arguments": list(Arguments.__annotations__)}
for name, content in (("results", results), ("surface", surface)):
    lines = ",\n".join(f"{json.dumps(key)}: {json.dumps(value)}" for key, value in content.items())
    (FOLDER / f"{name}.json").write_text(f"{{\n{lines}\n}}\n")
