"""Wrote `release-2/`. It runs only on commit 38aa8f0, and its output is never written again."""

import gzip
import json
import pickle
import shutil
from pathlib import Path

import gymnasium as gym
import numpy as np
import torch
from llk_agents._networks.inputs import Describer
from llk_agents._networks.pairings import PairingNetwork
from replay import (
    SMALL,
    actions_of,
    digest,
    digests_of,
    midgame,
    play_on,
    predictor,
    public_surface,
    talk_on,
    unpickled,
)
from sb3_contrib import MaskablePPO

from llk_agents import Recipe, evaluate, evaluate_suite, make_policy, train, write_chats
from llk_agents.sb3 import CompactRolloutBuffer, LianLianKanVecEnv, PairPolicy
from llk_cli import _parser
from llk_env import ENV_IDS, Task, load_boards
from llk_env._tasks.arguments import Arguments
from llk_env.planning import Generator, Model
from llk_env.wrappers import DictObservation, Pixels, Planes, Text, TwoClick

FOLDER = Path(__file__).parent / "release-2"
FOLDER.mkdir()
results = {key: {} for key in ("envs", "texts", "policies", "runs", "features", "seeded")}


def store(name, value):
    (FOLDER / f"{name}.pickle.gz").write_bytes(gzip.compress(pickle.dumps(value), mtime=0))
    return unpickled(FOLDER / f"{name}.pickle.gz")


def batch(**arguments):
    return gym.make_vec(SMALL, 3, **arguments)


for name, env in {
    "pixels": Pixels(gym.make(SMALL), 4, labels=True),
    "pixels-clicks": Pixels(TwoClick(gym.make(SMALL, render_mode="ansi")), 4),
    "pixels-batch": Pixels(TwoClick(batch(autoreset_mode="same_step", max_episode_steps=9)), 4),
    "wrapped": DictObservation(Planes(TwoClick(gym.make(SMALL, levels=5))), keys="tianshou"),
    "wrapped-batch": DictObservation(Planes(TwoClick(batch(masks="compact")))),
}.items():
    env.reset(seed=4)
    play_on(env, 5)  # an odd number, so that a first click is waiting
    results["envs"][name] = play_on(store(name, env))

for name, env in {
    "text": Text(gym.make(SMALL, shuffles=1, max_turns=0, symbols=list("stuvwxyz猫"))),
    "text-pixels": Text(Pixels(gym.make(SMALL), 4), list_legal=True),
    "text-batch": Text(batch(masks="compact")),
    "text-pixels-batch": Text(Pixels(batch(autoreset_mode="same_step", max_illegal=4), 4), True),
}.items():
    env.reset(seed=4)
    talk_on(env, 5)  # the last reply cannot be read, so a note is waiting
    results["texts"][name] = talk_on(store(name, env))

for name, settings in {
    "raw": {"network": "raw", "rollout_steps": 8, "beam": 99},  # a setting that PPO never reads
    "expert": {"method": "expert", "beam": 2, "other_envs": ("LianLianKan-Gravity-8x8-v0",)},
}.items():
    recipe = Recipe(SMALL, width=2, steps=256, envs=16, batch_size=64, evaluations=1, **settings)
    train(recipe, folder := FOLDER / name)
    shutil.rmtree(folder / "tensorboard")
    for each in ("curve.png", ".lock"):
        (folder / each).unlink(missing_ok=True)
    results["runs"][name] = actions_of(make_policy(folder, gym.make(SMALL)))

earlier = FOLDER.with_name("release-1")
sources = {name: name for name in ("random", "first", "greedy", "rollout", "solver")}
sources |= {"raw": FOLDER / "raw", "expert": FOLDER / "expert", "search": f"{FOLDER}/expert@300"}
for name, source in (sources | {"ppo": earlier / "ppo", "teach": earlier / "teach"}).items():
    policy = make_policy(source, gym.make(SMALL), seed=2)
    actions_of(policy, seeds=[0])
    results["policies"][name] = actions_of(store(f"policy-{name}", policy))

model, generator = Model(Task.from_id(SMALL).rules), Generator(3)
boards = load_boards(SMALL, "valid")
found = model.expand(boards[:2]), model.play_until_win(boards[:2], 5, generator)
model, generator, *_ = store("planning", (model, generator, *found))
results["planning"] = [model.nodes, digest(model.playouts(boards[:3], 4, generator))]

text = Text(gym.make(SMALL))
text.reset(seed=0)
evaluation = evaluate(["first", "rollout"], SMALL, episodes=3)
suite = evaluate_suite(["first", "ppo"], ENV_IDS[6:8], boards="valid", episodes=2)
task = Task.from_id(SMALL, clear_bonus=2.0)
store("values", [task, task.rewards, text.score(["3 3 3 4"]), recipe, evaluation, suite])
evaluation.write_csv(FOLDER / "games.csv")

options = {"rollout_buffer_class": CompactRolloutBuffer, "n_steps": 16, "seed": 0}
options["policy_kwargs"] = {"width": 2, "network": "raw"}
learner = MaskablePPO(PairPolicy, LianLianKanVecEnv(SMALL, 4), **options)
learner.learn(64).save(FOLDER / "maskable-ppo.zip")
results["zip"] = actions_of(predictor(learner))

write_chats("first", FOLDER / "chats.jsonl", SMALL, episodes=1, list_legal=True)
write_chats("first", FOLDER / "pictures.jsonl", SMALL, episodes=1, image_cell=8, rows=2, cols=2)

for env_id in ENV_IDS:
    boards, legal, rules = midgame(env_id)
    results["features"][env_id] = {
        "tiles": digests_of(Describer(rules)(boards, legal, torch.device("cpu"))),
        "pairings": digests_of(PairingNetwork(rules, 2)._describe(boards)),
    }
    for name in ("greedy", "rollout", "distilled", "raw"):
        policy = make_policy(name, gym.make(env_id), seed=5)
        results["seeded"][f"{name} {env_id}"] = digest(np.array(actions_of(policy, env_id)))

surface = public_surface(_parser()) | {"arguments": list(Arguments.__annotations__)}
for name, content in (("results", results), ("surface", surface)):
    lines = ",\n".join(f"{json.dumps(key)}: {json.dumps(value)}" for key, value in content.items())
    (FOLDER / f"{name}.json").write_text(f"{{\n{lines}\n}}\n")
