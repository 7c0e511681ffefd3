"""Train our network in your own stable-baselines3 code: python train_your_own.py [STEPS].

It saves mine.zip, which `llk eval` and `llk watch` take as a policy.
"""

import sys

from stable_baselines3 import PPO

from llk_agents import evaluate, write_report
from llk_agents.sb3 import LianLianKanVecEnv, PairPolicy

ENV_ID = "LianLianKan-Gravity-6x6-v0"
steps = int(sys.argv[1]) if len(sys.argv) > 1 else 300_000

envs = LianLianKanVecEnv(ENV_ID, 128, pair_reward=1 / 18, clear_bonus=2.0)
model = PPO(
    PairPolicy,  # type: ignore[arg-type]
    envs,
    n_steps=32,
    batch_size=512,
    n_epochs=1,
    gamma=1.0,
    gae_lambda=0.8,
    learning_rate=3e-3,
    seed=0,
)
model.learn(steps).save("mine.zip")

evaluation = evaluate({"random": "random", "mine": model}, ENV_ID, boards="valid", episodes=100)
for result in evaluation.results:
    print(f"{result['policy']}: {result['clear_rate']:.2f}")
write_report(evaluation, "report.html")
