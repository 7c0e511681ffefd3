"""Train our network in your own MaskablePPO code: python train_your_own.py [STEPS]."""

import sys
from typing import Any

from sb3_contrib import MaskablePPO

from llk_agents import evaluate
from llk_agents.sb3 import CompactRolloutBuffer, LianLianKanVecEnv, PairPolicy

ENV_ID = "LianLianKan-Gravity-6x6-v0"
steps = int(sys.argv[1]) if len(sys.argv) > 1 else 300_000

envs = LianLianKanVecEnv(ENV_ID, 128, pair_reward=1 / 18, clear_bonus=2.0)
model = MaskablePPO(
    PairPolicy,
    envs,
    rollout_buffer_class=CompactRolloutBuffer,
    n_steps=32,
    batch_size=512,
    n_epochs=1,
    gamma=1.0,
    gae_lambda=0.8,
    learning_rate=3e-3,
    seed=0,
)
model.learn(steps)


def mine(observation: Any, info: dict[str, Any]) -> int:
    action, _ = model.predict(observation, action_masks=info["action_mask"], deterministic=True)
    return int(action)


for result in evaluate(["random", mine], ENV_ID, boards="valid", episodes=100).results:
    print(f"{result['policy']}: {result['clear_rate']:.2f}")
