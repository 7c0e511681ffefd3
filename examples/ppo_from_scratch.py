"""PPO on the bare board, in plain torch: python ppo_from_scratch.py [SECONDS]."""

import sys
import time
from typing import Any

import gymnasium as gym
import torch
from torch import Tensor, nn
from torch.distributions import Categorical

from llk_agents import evaluate

ENV_ID = "llk_env:LianLianKan-Gravity-6x6-v0"
BOARDS, STEPS, BATCH, WIDTH = 256, 18, 256, 32
RATE, LAMBDA, CLIP, ENTROPY = 2e-3, 0.8, 0.2, 0.003


class Network(nn.Module):
    """It must see which cells share a kind. The kinds' numbers mean nothing."""

    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Conv2d(2, WIDTH, 3, padding=1)
        self.second = nn.Conv2d(WIDTH, WIDTH, 3, padding=1)
        self.offsets = nn.Parameter(torch.randn(11 * 11, WIDTH) * 0.1)
        self.kin = nn.Linear(WIDTH, WIDTH)
        self.score = nn.Sequential(nn.Linear(2 * WIDTH, 64), nn.ReLU(), nn.Linear(64, 1))
        self.value = nn.Sequential(nn.Linear(WIDTH, 64), nn.ReLU(), nn.Linear(64, 1))
        place = torch.arange(36) // 6 * 11 + torch.arange(36) % 6
        self.offset_of = place - place[:, None] + 60  # from each cell to each other
        self.cells_of = torch.triu_indices(36, 36, 1)  # of each action

    def forward(self, boards: Tensor, legal: Tensor) -> tuple[Categorical, Tensor]:
        """A distribution over the places of `legal`, which is padded with -1, and the values."""
        kinds = boards.flatten(1)
        tiles = (kinds > 0).float()[..., None]
        alike = (kinds[..., None] == kinds[:, None]) * tiles
        cells = convolve(self.first, torch.cat([tiles, alike.sum(2, keepdim=True) / 4], dim=2))
        partners = torch.einsum("bij,ijc->bic", alike, self.offsets[self.offset_of])
        cells = (cells + partners).relu() * tiles
        cells = (cells + convolve(self.second, cells) + self.kin(alike @ cells)).relu() * tiles
        a, b = cells[torch.arange(len(boards))[:, None], self.cells_of[:, legal]]
        logits = self.score(torch.cat([a + b, a * b], dim=2))[..., 0].masked_fill(legal < 0, -1e9)
        return Categorical(logits=logits, validate_args=False), self.value(cells.mean(1))[:, 0]

    @torch.no_grad()
    def act_batch(self, observations: Any, infos: dict[str, Any]) -> Tensor:
        boards, legal = as_tensors(observations, infos)
        return legal[range(len(legal)), self(boards, legal)[0].logits.argmax(1)]


def convolve(layer: nn.Conv2d, cells: Tensor) -> Tensor:
    planes: Tensor = layer(cells.unflatten(1, (6, 6)).permute(0, 3, 1, 2))
    return planes.permute(0, 2, 3, 1).flatten(1, 2)


def as_tensors(boards: Any, info: dict[str, Any]) -> tuple[Tensor, Tensor]:
    return torch.from_numpy(boards), torch.from_numpy(info["legal_actions"]).long()


def trimmed(legal: Tensor) -> Tensor:
    return legal[:, : int((legal >= 0).sum(1).max())]


def train(seconds: float) -> Network:
    rewards = {"pair_reward": 1 / 18, "clear_bonus": 1.0}
    options: dict[str, Any] = {"masks": "compact", "autoreset_mode": "same_step", **rewards}
    envs, network = gym.make_vec(ENV_ID, BOARDS, **options), Network()
    optimizer = torch.optim.Adam(network.parameters(), RATE)
    boards, legal = as_tensors(*envs.reset(seed=0))
    began = time.monotonic()
    while (progress := (time.monotonic() - began) / seconds) < 1:
        steps, outcomes = [], []
        with torch.no_grad():
            for _ in range(STEPS):
                choices, value = network(boards, trimmed(legal))
                place = choices.sample()
                seen, reward, ended, _, info = envs.step(legal[range(BOARDS), place].numpy())
                steps.append([boards, legal, place, choices.log_prob(place), value])
                outcomes.append((torch.tensor(reward).float(), torch.tensor(~ended)))
                boards, legal = as_tensors(seen, info)
            later_value, advantage = network(boards, legal)[1], torch.zeros(BOARDS)
        for step, (paid, goes_on) in zip(steps[::-1], outcomes[::-1], strict=True):
            advantage = paid + goes_on * (later_value + LAMBDA * advantage) - step[4]
            later_value = step[4]
            step.append(advantage)

        columns = [torch.cat(column) for column in zip(*steps, strict=True)]
        optimizer.param_groups[0]["lr"] = RATE * (1 - progress)
        for rows in torch.randperm(BOARDS * STEPS).split(BATCH):
            board, offered, place, log_prob, old_value, gain = (each[rows] for each in columns)
            choices, value = network(board, trimmed(offered))
            ratio = (choices.log_prob(place) - log_prob).exp()
            scaled = (gain - gain.mean()) / (gain.std() + 1e-8)
            policy_loss = -torch.min(ratio * scaled, ratio.clamp(1 - CLIP, 1 + CLIP) * scaled)
            value_loss = (value - old_value - gain) ** 2
            optimizer.zero_grad()
            (policy_loss + value_loss - ENTROPY * choices.entropy()).mean().backward()
            optimizer.step()
    return network


if __name__ == "__main__":
    torch.manual_seed(0)
    torch.set_num_threads(1)
    policies: dict[str, Any] = {"random": "random"}
    policies["mine"] = train(float(sys.argv[1]) if len(sys.argv) > 1 else 170)
    for result in evaluate(policies, ENV_ID, boards="valid", masks="compact").results:
        print(f"{result['policy']}: {result['clear_rate']:.3f}")
