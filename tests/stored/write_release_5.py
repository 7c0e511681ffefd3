"""Wrote `release-5/`. It runs only on commit b3fe218, and its output is never written again."""

import gzip
import json
import pickle
import shutil
from pathlib import Path

import gymnasium as gym
from cell_extractor import Cells
from replay import SMALL, actions_of, play_on, unpickled
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecNormalize

import llk_env
from llk_agents import Recipe, evaluate, make_policy, train
from llk_agents.sb3 import LianLianKanVecEnv, PairDQN, PairPolicy, ValidCallback
from llk_env.language import write_puzzles
from llk_env.wrappers import Planes, TwoClick

TINY = "LianLianKan-Gravity-4x4-v0"
FOLDER = Path(__file__).parent / "release-5"
FOLDER.mkdir()
results = {key: {} for key in ("envs", "zips", "runs", "folders", "callbacks")}
shaped = llk_env.Setup(TINY, layout=[[0, 1, 1, 0], *[[1] * 4] * 2, [0, 1, 1, 0]]).deal(range(20))
llk_env.register("Gone-v0", rows=4, cols=6, gravity="left")
llk_env.register("Levels-v0", rows=3, cols=4, gravity="down", levels=30)
llk_env.register("Shaped-v0", boards=shaped, gravity="down")


def store(name, env):
    path = FOLDER / f"{name}.pickle.gz"
    path.write_bytes(gzip.compress(pickle.dumps(env), mtime=0))
    return unpickled(path)


for name, env in {
    "single": gym.make("Gone-v0", shuffles=1),
    "wrapped": Planes(TwoClick(gym.make(SMALL, levels=3))),
    "batch": gym.make_vec(TINY, 3, levels=5),
    "levels": gym.make_vec("Levels-v0", 3),
}.items():
    env.reset(seed=4)
    play_on(env, 5)
    results["envs"][name] = play_on(store(name, env))

envs = LianLianKanVecEnv(SMALL, 2)
envs.seed(0), envs.reset(), envs.set_attr("note", 7, indices=1)
envs = store("sb3-env", envs)
results["sb3-env"] = envs.step(envs.action_masks().argmax(axis=1))[0].tolist()

own = {"features_extractor_class": Cells, "net_arch": [2]}
raw = {"network": "raw", "width": 2}
for name, model in {
    "extractor": PPO(PairPolicy, LianLianKanVecEnv(SMALL, 4), n_steps=16, policy_kwargs=own),
    "dqn": PairDQN(PairPolicy, LianLianKanVecEnv(SMALL, 4), train_freq=4, policy_kwargs=own),
}.items():
    model.learn(64).save(FOLDER / f"{name}.zip")
    results["zips"][name] = [SMALL, actions_of(make_policy(model, gym.make(SMALL)))]

for name, env_id in (("seeds/seed-0", SMALL), ("seeds/seed-1", SMALL), ("variant", "Gone-v0")):
    envs = LianLianKanVecEnv(env_id, 4)
    model = PPO(PairPolicy, envs, n_steps=16, seed=int("1" in name), policy_kwargs=own)
    model.learn(128, ValidCallback(FOLDER / "callback" / name, env_id, every=64, episodes=10))
size = {"rows": 3, "cols": 4}
envs = VecNormalize(LianLianKanVecEnv(TINY, 4, **size))
model = MaskablePPO("MlpPolicy", envs, n_steps=16, seed=0, policy_kwargs={"net_arch": [2]})
model.learn(128, ValidCallback(FOLDER / "callback" / "scaled", TINY, episodes=3, **size))
for name, (env_id, arguments) in {
    "seeds": (SMALL, {}),
    "variant": ("LianLianKan-v0", {"rows": 4, "cols": 6, "gravity": "left"}),
    "scaled": (TINY, size),
}.items():
    played = evaluate({name: FOLDER / "callback" / name}, env_id, episodes=5, **arguments)
    steps = [game["steps"] for game in played.episodes]
    results["callbacks"][name] = [env_id, arguments, steps, played.results[0]]

settings = {"steps": 256, "envs": 16, "rollout_steps": 8, "batch_size": 64, "evaluations": 1, **raw}
for name, recipe in {
    "run": Recipe(SMALL, **settings),
    "levels-run": Recipe("Levels-v0", **settings),
    "registered-boards-run": Recipe("Shaped-v0", **settings),
    "given-boards-run": Recipe(TINY, {"boards": shaped.tolist()}, **settings),
}.items():
    train(recipe, FOLDER / name)
    shutil.rmtree(FOLDER / name / "tensorboard")
    (FOLDER / name / "curve.png").unlink(missing_ok=True)
results["runs"]["run"] = [SMALL, actions_of(make_policy(FOLDER / "run", gym.make(SMALL)))]

models = {"zip": FOLDER / "extractor.zip", "seeds": FOLDER / "callback" / "seeds"}
for name, (policies, env_id, options) in {
    "models": (models, SMALL, {"episodes": 4}),
    "levels": ("first", "Levels-v0", {}),
    "small-levels": ("first", TINY, {"levels": 300, "episodes": 200, "max_turns": 1}),
    "built": ("greedy", "Gone-v0", {"episodes": 4, "boards": "unfiltered", "blunders": True}),
    "registered-boards": ("first", "Shaped-v0", {"episodes": 4, "boards": "test"}),
}.items():
    evaluation = evaluate(policies, env_id, out=FOLDER / "results" / name, **options)
    results["folders"][name] = evaluation.results
for lock in FOLDER.rglob(".lock"):
    lock.unlink()

write_puzzles(FOLDER / "puzzles.jsonl", "LianLianKan-Inward-4x6-v0", 4)
lines = ",\n".join(f"{json.dumps(key)}: {json.dumps(value)}" for key, value in results.items())
(FOLDER / "expected.json").write_text(f"{{\n{lines}\n}}\n")
