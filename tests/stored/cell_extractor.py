"""The extractor that zips in `release-5` name."""

import torch
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor


class Cells(BaseFeaturesExtractor):
    def __init__(self, observation_space, features_dim=2):
        super().__init__(observation_space, features_dim)
        self.layer = torch.nn.Conv2d(1, features_dim, 3, padding=1)

    def forward(self, boards):
        return self.layer(boards.sign()[:, None].float()).permute(0, 2, 3, 1)
