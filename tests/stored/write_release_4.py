"""Wrote `release-4/`. It runs only on commit d897050, and its output is never written again."""

import gzip
import json
import pickle
import shutil
from pathlib import Path

import gymnasium as gym
import torch
from flat_extractor import Flat
from replay import SMALL, actions_of, play_on, unpickled
from stable_baselines3 import PPO

from llk_agents import Recipe, evaluate, make_policy, train
from llk_agents.sb3 import LianLianKanVecEnv, PairPolicy
from llk_env.language import write_puzzles
from llk_env.wrappers import Planes, TwoClick

HIDDEN, TINY = "LianLianKan-Hidden-8x8-v0", "LianLianKan-Gravity-4x4-v0"
FOLDER = Path(__file__).parent / "release-4"
FOLDER.mkdir()
results = {key: {} for key in ("envs", "zips", "runs", "folders")}
variant = {"rows": 4, "cols": 6, "gravity": "left"}
gym.register("Gone-v0", entry_point="llk_env:LianLianKanEnv", kwargs=variant)


def click(observation, info):
    return info["action_mask"].argmax()


for name, env in {
    "single": gym.make(SMALL, shuffles=1, boards="valid"),
    "wrapped": Planes(TwoClick(gym.make(HIDDEN))),
    "batch": gym.make_vec(SMALL, 3, gravity="up", levels=5),
}.items():
    env.reset(seed=4)
    play_on(env, 5)
    path = FOLDER / f"{name}.pickle.gz"
    path.write_bytes(gzip.compress(pickle.dumps(env), mtime=0))
    results["envs"][name] = play_on(unpickled(path))

ignored = {"net_arch": [4], "features_extractor_class": Flat, "activation_fn": torch.nn.ReLU}
for name, (env_id, keywords) in {
    "raw-hidden": (HIDDEN, {"network": "raw"}),
    "pairs": (SMALL, {}),
    "ignored": (SMALL, {"network": "raw", **ignored}),
}.items():
    options = {"n_steps": 16, "seed": 0, "policy_kwargs": {"width": 2, **keywords}}
    model = PPO(PairPolicy, LianLianKanVecEnv(env_id, 4), **options)
    model.learn(64).save(FOLDER / f"{name}.zip")
    results["zips"][name] = [env_id, actions_of(make_policy(model, gym.make(env_id)), env_id)]

settings = {"width": 2, "steps": 256, "envs": 16, "rollout_steps": 8, "batch_size": 64}
settings |= {"network": "raw", "evaluations": 1}
train(Recipe(SMALL, env_arguments={"levels": 30}, **settings), FOLDER / "run")
train(Recipe("Gone-v0", **settings), FOLDER / "variant-run")
for name in ("run", "variant-run"):
    shutil.rmtree(FOLDER / name / "tensorboard")
    (FOLDER / name / "curve.png").unlink()
results["runs"]["run"] = [SMALL, actions_of(make_policy(FOLDER / "run", gym.make(SMALL)))]

for name, (policies, env_id, options) in {
    "deals": ({"first": "first", "run": FOLDER / "run"}, SMALL, {"episodes": 53}),
    "hidden": ("greedy", HIDDEN, {"episodes": 4, "boards": "valid"}),
    "clicks": (["first", click], TINY, {"episodes": 4, "wrappers": [TwoClick], "seed": 3}),
    "solvable": ("first", "LianLianKan-Inward-10x12-v0", {"episodes": 12, "deal": "solvable"}),
    "variant": ("solver", "Gone-v0", {"episodes": 4}),
    "kinds": ("first", SMALL, {"episodes": 4, "boards": "valid", "kinds": 12}),
}.items():
    evaluation = evaluate(policies, env_id, out=FOLDER / "results" / name, **options)
    results["folders"][name] = evaluation.results
for lock in FOLDER.rglob(".lock"):
    lock.unlink()

write_puzzles(FOLDER / "puzzles.jsonl", "LianLianKan-Inward-6x6-v0", 4, decisive=True)

lines = ",\n".join(f"{json.dumps(key)}: {json.dumps(value)}" for key, value in results.items())
(FOLDER / "expected.json").write_text(f"{{\n{lines}\n}}\n")
