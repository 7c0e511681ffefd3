"""The extractor that `release-4/ignored.zip` names. That release built it, and never called it."""

import torch
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor


class Flat(BaseFeaturesExtractor):
    def __init__(self, observation_space, features_dim=3):
        super().__init__(observation_space, features_dim)
        self.layer = torch.nn.Linear(36, features_dim)

    def forward(self, boards):
        return self.layer(boards.flatten(1).float())
