"""PPO on the bare board, in plain torch, by the learning protocol.

python ppo_from_scratch.py LianLianKan-Gravity-8x8-v0 SEED STEPS

It adds its learning curve to mine.csv, and its games on the test boards to results/ID.
"""

import argparse
import copy
import csv
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.distributions import Categorical

from llk_agents import evaluate
from llk_env import Setup

BOARDS, STEPS, BATCH, WIDTH = 250, 16, 250, 32
RATE, LAMBDA, CLIP, ENTROPY = 2e-3, 0.8, 0.2, 0.003


class Network(nn.Module):
    """Scores the legal pairs from which cells share a kind. The kinds' numbers mean nothing."""

    track = "no lookahead"

    training_steps: int
    checkpoint_steps: int

    def __init__(self, rows: int, cols: int) -> None:
        super().__init__()
        self.shape, cells, span = (rows, cols), rows * cols, 2 * cols - 1
        self.first = nn.Conv2d(3, WIDTH, 3, padding=1)
        self.second = nn.Conv2d(WIDTH, WIDTH, 3, padding=1)
        self.offsets = nn.Parameter(torch.randn((2 * rows - 1) * span, WIDTH) * 0.1)
        self.kin = nn.Linear(WIDTH, WIDTH)
        self.score = nn.Sequential(nn.Linear(2 * WIDTH, 64), nn.ReLU(), nn.Linear(64, 1))
        self.value = nn.Sequential(nn.Linear(WIDTH, 64), nn.ReLU(), nn.Linear(64, 1))
        place = torch.arange(cells) // cols * span + torch.arange(cells) % cols
        self.offset_of = place - place[:, None] + place[-1]  # from each cell to each other
        self.cells_of = torch.triu_indices(cells, cells, 1)  # of each action

    def forward(self, boards: Tensor, legal: Tensor) -> tuple[Categorical, Tensor]:
        """A distribution over the places of `legal`, which is padded with -1, and the values."""
        kinds = boards.flatten(1)
        tiles, filled = (kinds > 0).float()[..., None], (kinds != 0).float()[..., None]
        alike = (kinds[..., None] == kinds[:, None]) * tiles
        cells = self.convolve(
            self.first, torch.cat([tiles, filled, alike.sum(2, keepdim=True) / 4], 2)
        )
        partners = torch.einsum("bij,ijc->bic", alike, self.offsets[self.offset_of])
        cells = (cells + partners).relu() * filled
        cells = (
            cells + self.convolve(self.second, cells) + self.kin(alike @ cells)
        ).relu() * filled
        a, b = cells[torch.arange(len(boards))[:, None], self.cells_of[:, legal]]
        logits = self.score(torch.cat([a + b, a * b], dim=2))[..., 0].masked_fill(legal < 0, -1e9)
        return Categorical(logits=logits, validate_args=False), self.value(cells.mean(1))[:, 0]

    @torch.no_grad()
    def act_batch(self, observations: Any, infos: dict[str, Any]) -> Tensor:
        boards, legal = as_tensors(observations, infos)
        return legal[range(len(legal)), self(boards, trimmed(legal))[0].logits.argmax(1)]

    def convolve(self, layer: nn.Conv2d, cells: Tensor) -> Tensor:
        planes: Tensor = layer(cells.unflatten(1, self.shape).permute(0, 3, 1, 2))
        return planes.permute(0, 2, 3, 1).flatten(1, 2)


def as_tensors(boards: Any, info: dict[str, Any]) -> tuple[Tensor, Tensor]:
    return torch.from_numpy(boards), torch.from_numpy(info["legal_actions"]).long()


def trimmed(legal: Tensor) -> Tensor:
    return legal[:, : int((legal >= 0).sum(1).max())]


def train(
    env_id: str, seed: int, budget: int, episodes: int | None
) -> tuple[Network, dict[int, float]]:
    """The network that did best on the valid boards, and its clear rate there by steps."""
    setup = Setup(env_id, masks="compact")
    envs = setup.make_vec(BOARDS, autoreset_mode="same_step", pair_reward=0.02, clear_bonus=2)
    network, rounds, curve = (
        Network(*setup.task.shape),
        budget // (BOARDS * STEPS),
        dict[int, float](),
    )
    optimizer = torch.optim.Adam(network.parameters(), RATE)
    boards, legal = as_tensors(*envs.reset(seed=seed * BOARDS))  # board i gets that seed + i
    for done in range(rounds + 1):
        if done % max(rounds // 10, 1) == 0 or done == rounds:
            (result,) = evaluate(
                network, env_id, boards="valid", episodes=episodes, masks="compact"
            ).results
            if result["clear_rate"] >= max(curve.values(), default=0):
                best = copy.deepcopy(network)
            curve[done * BOARDS * STEPS] = result["clear_rate"]
        if done == rounds:
            break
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
        optimizer.param_groups[0]["lr"] = RATE * (1 - done / rounds)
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
    return best, curve


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("env", nargs="?", default="LianLianKan-Gravity-6x6-v0")
    parser.add_argument("seed", nargs="?", type=int, default=0)
    parser.add_argument("steps", nargs="?", type=int, default=1_000_000)
    parser.add_argument("--episodes", type=int, help="play only so many boards, for a quick try")
    options = parser.parse_args()
    torch.manual_seed(options.seed)
    torch.set_num_threads(1)
    network, curve = train(options.env, options.seed, options.steps, options.episodes)

    # For the table: how long it trained, and which checkpoint did best on `valid`.
    network.training_steps = max(curve)
    network.checkpoint_steps = max(reversed(curve), key=lambda steps: curve[steps])
    # Under one label, each seed is a run of the same method.
    runs, out = {"mine": {options.seed: network}}, Path("results", options.env)
    (result,) = evaluate(
        runs, options.env, boards="test", episodes=options.episodes, masks="compact", out=out
    ).results
    print(f"mine: {result['clear_rate']:.3f}")
    with Path("mine.csv").open("a", newline="") as file:
        header = [] if file.tell() else [("env", "seed", "steps", "clear_rate")]
        csv.writer(file).writerows(
            header + [(options.env, options.seed, *each) for each in curve.items()]
        )
