"""Prioritised level replay as a callback: python prioritised_replay.py [STEPS].

After each rollout, a level's score is the mean size of its advantages, which is large where the
critic was surprised. Levels are then drawn by the rank of their score, and partly by how long ago
they were played (Jiang, Grefenstette and Rocktäschel, 2021).
"""

import sys
from typing import Any

import numpy as np
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback

from llk_agents import evaluate
from llk_agents.sb3 import LianLianKanVecEnv, PairPolicy

ENV_ID, LEVELS = "LianLianKan-Gravity-8x8-v0", 10_000


class LevelReplay(BaseCallback):
    def __init__(self, levels: int, temperature: float = 1.0, staleness: float = 0.3) -> None:
        super().__init__()
        self.temperature, self.staleness = temperature, staleness
        self.scores = np.full(levels, np.inf)  # so that levels not yet played come first
        self.last_played = np.zeros(levels)
        self.played: list[list[int]] = []

    def _on_step(self) -> bool:
        self.played.append([info["board_index"] for info in self.locals["infos"]])
        return True

    def _on_rollout_end(self) -> None:
        levels, self.played = np.ravel(self.played), []
        surprises = np.abs(self.locals["rollout_buffer"].advantages).ravel()
        steps = np.bincount(levels, minlength=len(self.scores))
        totals, met = np.bincount(levels, surprises, len(self.scores)), steps > 0
        self.scores[met], self.last_played[met] = totals[met] / steps[met], self.num_timesteps

        # Equal scores share a rank, so all the levels not yet played have the first.
        ranks = 1 + np.sort(-self.scores).searchsorted(-self.scores)
        by_rank = ranks ** (-1 / self.temperature)
        by_age = self.num_timesteps - self.last_played + 1
        weights = (1 - self.staleness) * by_rank / by_rank.sum()
        weights += self.staleness * by_age / by_age.sum()
        self.training_env.env_method("set_board_weights", weights)


if __name__ == "__main__":
    envs = LianLianKanVecEnv(ENV_ID, 256, levels=LEVELS, pair_reward=0.02, clear_bonus=2)
    settings: Any = {"n_steps": 32, "batch_size": 512, "n_epochs": 1, "gamma": 1, "gae_lambda": 0.8}
    model = PPO(PairPolicy, envs, learning_rate=0.003, seed=0, **settings)  # type: ignore[arg-type]
    model.learn(int(sys.argv[1]) if len(sys.argv) > 1 else 200_000, LevelReplay(LEVELS))
    for result in evaluate({"random": "random", "mine": model}, ENV_ID, boards="valid").results:
        print(f"{result['policy']}: {result['clear_rate']:.3f}")
