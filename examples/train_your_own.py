"""From a network of your own to a paper's table: python train_your_own.py [STEPS [SEEDS]].

It trains the network under PPO with several seeds, as our protocol does. Then it scores the best
checkpoints on the `test` boards, and shows them beside our baselines: as a table, and in
curves.png. The runs go to runs/mine, and their games to results/mine.
"""

import subprocess
import sys

import torch
from gymnasium import spaces
from stable_baselines3 import PPO
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import Tensor, nn

from llk_agents import evaluate, plot_curves
from llk_agents.sb3 import LianLianKanVecEnv, PairPolicy, ValidCallback

ENV_ID = "LianLianKan-Gravity-8x8-v0"


class Mine(BaseFeaturesExtractor):
    """Two convolutions over three planes: the tiles, the last two of a kind, and their depths."""

    def __init__(self, observation_space: spaces.Box, features_dim: int = 16) -> None:
        super().__init__(observation_space, features_dim)
        self.first = nn.Conv2d(3, features_dim, 3, padding=1)
        self.second = nn.Conv2d(features_dim, features_dim, 3, padding=1)

    def forward(self, boards: Tensor) -> Tensor:
        cells = boards.flatten(1)
        alike = (cells[:, :, None] == cells[:, None]).sum(2).view_as(boards)
        tiles, last = (boards != 0).float(), ((boards > 0) & (alike == 2)).float()
        planes = torch.stack([tiles, last, tiles.cumsum(1) / 4], dim=1)
        return self.second(self.first(planes).relu()).relu().permute(0, 2, 3, 1)


def train(seed: int, steps: int) -> None:
    """Trains one run, in a folder of its own."""
    envs = LianLianKanVecEnv(ENV_ID, 256, pair_reward=0.02, clear_bonus=2)
    model = PPO(
        PairPolicy,  # type: ignore[arg-type]
        envs,
        learning_rate=0.003,
        n_steps=32,
        batch_size=512,
        n_epochs=1,
        gamma=1,
        gae_lambda=0.8,
        policy_kwargs={"features_extractor_class": Mine},
        seed=seed,
    )
    model.learn(steps, ValidCallback(f"runs/mine/seed-{seed}", ENV_ID, every=50_000, verbose=1))


if __name__ == "__main__":
    steps = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000
    seeds = int(sys.argv[2]) if len(sys.argv) > 2 else 5
    for seed in range(seeds):
        train(seed, steps)
    evaluate({"mine": "runs/mine"}, boards="test", out="results/mine")
    report = ["report", "results/mine", "--baselines", "--grid"]
    subprocess.run([sys.executable, "-m", "llk_cli", *report], check=True)
    plot_curves({"mine": "runs/mine"}, "curves.png", baselines=True)
