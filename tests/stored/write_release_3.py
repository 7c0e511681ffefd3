"""Wrote `release-3/`. It runs only on commit d51bfc3, and its output is never written again."""

import gzip
import json
import pickle
import shutil
from pathlib import Path

import gymnasium as gym
from replay import SMALL, actions_of, play_on, predictor, talk_on, unpickled
from sb3_contrib import MaskablePPO

from llk_agents import Recipe, evaluate, make_policy, train, train_seeds
from llk_agents.sb3 import CompactRolloutBuffer, LianLianKanVecEnv, PairPolicy
from llk_env import LianLianKanEnv, Setup
from llk_env.language import write_puzzles
from llk_env.wrappers import DictObservation, Pixels, Planes, Text, TwoClick

HIDDEN, TINY = "LianLianKan-Hidden-8x8-v0", "LianLianKan-Gravity-4x4-v0"
FOLDER = Path(__file__).parent / "release-3"
FOLDER.mkdir()
results = {key: {} for key in ("envs", "texts", "zips", "runs", "folders")}


def store(name, value):
    (FOLDER / f"{name}.pickle.gz").write_bytes(gzip.compress(pickle.dumps(value), mtime=0))
    return unpickled(FOLDER / f"{name}.pickle.gz")


def batch(env_id=SMALL, **arguments):
    return gym.make_vec(env_id, 3, **arguments)


def talk(text, info):
    """Only the lenient reading understands its first reply."""
    pair = text.split("Legal pairs: ")[1].split(";")[0]
    return {0: f"I take {pair}, I think", 1: "pass"}.get(info["move"], f"<answer>{pair}</answer>")


for name, env in {
    "single": gym.make(SMALL, shuffles=1, render_mode="ansi", symbols=list("abcdefghi")),
    "bare": LianLianKanEnv(preset="LianLianKan-Shapes-v0", masks="both", max_illegal=5),
    "hidden": gym.make(HIDDEN, boards="valid"),
    "batch": batch(threads=2, autoreset_mode="same_step", max_episode_steps=9),
    "wrapped": DictObservation(Planes(TwoClick(gym.make(HIDDEN))), keys="tianshou"),
    "wrapped-batch": DictObservation(Planes(TwoClick(batch(masks="compact")))),
    "pixels": Pixels(TwoClick(gym.make(SMALL)), 4, labels=True),
    "pixels-batch": Pixels(batch(HIDDEN), 4),
}.items():
    env.reset(seed=4)
    play_on(env, 5)  # an odd number, so that a first click is waiting
    results["envs"][name] = play_on(store(name, env))

for name, env in {
    "text": Text(gym.make(SMALL, shuffles=1)),
    "text-strict": Text(gym.make(HIDDEN), strict=True, thinking=True),
    "text-pixels-batch": Text(Pixels(batch(autoreset_mode="same_step", max_illegal=4), 4), True),
}.items():
    env.reset(seed=4)
    talk_on(env, 5)  # the last reply cannot be read, so a note is waiting
    results["texts"][name] = talk_on(store(name, env))

envs = LianLianKanVecEnv(SMALL, 2, wrappers=[TwoClick])
envs.seed(1)
envs.reset()
store("sb3-env", envs)
results["sb3-env"] = envs.step(envs.action_masks().argmax(axis=1))[0].tolist()
store("setup", Setup(SMALL, shuffles=2))

for name, (env_id, network) in {
    "pairs": (SMALL, "pairs"),
    "raw": (SMALL, "raw"),
    "pairs-hidden": (HIDDEN, "pairs"),
    "raw-hidden": (HIDDEN, "raw"),
}.items():
    options = {"rollout_buffer_class": CompactRolloutBuffer, "n_steps": 16, "seed": 0}
    options["policy_kwargs"] = {"width": 2, "network": network}
    model = MaskablePPO(PairPolicy, LianLianKanVecEnv(env_id, 4), **options)
    model.learn(64).save(FOLDER / f"{name}.zip")
    results["zips"][name] = [env_id, actions_of(predictor(model), env_id)]

settings = {"width": 2, "steps": 256, "envs": 16, "rollout_steps": 8, "batch_size": 64}
train(Recipe(HIDDEN, evaluations=1, **settings), FOLDER / "run")
train_seeds(Recipe(SMALL, network="raw", evaluations=1, **settings), FOLDER / "seeds", 2)
for name, env_id in (("run", HIDDEN), ("seeds/seed-0", SMALL), ("seeds/seed-1", SMALL)):
    shutil.rmtree(FOLDER / name / "tensorboard")
    (FOLDER / name / "curve.png").unlink()
    policy = make_policy(FOLDER / name, gym.make(env_id))
    results["runs"][name] = [env_id, actions_of(policy, env_id)]

for name, (policies, env_id, options) in {
    "in-view": (
        {"random": "random", "rollout@4": "rollout@4", "seeds": FOLDER / "seeds"},
        SMALL,
        {"episodes": 53, "seed": 7, "masks": "compact"},
    ),
    "hidden": (["random", "greedy"], HIDDEN, {"episodes": 4, "boards": "valid"}),
    "text": (talk, TINY, {"episodes": 4, "wrappers": [lambda env: Text(env, True)]}),
    "solvable": ("random", TINY, {"episodes": 4, "deal": "solvable", "shuffles": 1, "seed": 2}),
    "blunders": ("first", "LianLianKan-v0", {"episodes": 8, "blunders": True}),
}.items():
    evaluation = evaluate(policies, env_id, out=FOLDER / "results" / name, **options)
    results["folders"][name] = evaluation.results
for lock in FOLDER.rglob(".lock"):
    lock.unlink()

write_puzzles(FOLDER / "puzzles.jsonl", "LianLianKan-Inward-4x6-v0", 4, decisive=True)

lines = ",\n".join(f"{json.dumps(key)}: {json.dumps(value)}" for key, value in results.items())
(FOLDER / "expected.json").write_text(f"{{\n{lines}\n}}\n")
