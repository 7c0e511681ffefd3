"""Learns from labelled moves, in plain torch: python learn_from_labels.py [POSITIONS]."""

import sys
from typing import Any

import torch
from torch import Tensor, nn

from llk_agents import evaluate, evaluate_moves
from llk_env import label_positions, offered_actions
from llk_env.planning import WON

ENV_ID, SIDE, WIDTH, BATCH = "LianLianKan-Gravity-8x8-v0", 8, 32, 128


class Network(nn.Module):
    """Scores each legal pair. It sees which cells share a kind, as kinds' numbers mean nothing."""

    def __init__(self) -> None:
        super().__init__()
        self.cell = nn.Parameter(torch.randn(SIDE**2, WIDTH) * 0.1)
        self.offsets = nn.Parameter(torch.randn(4 * SIDE**2, WIDTH) * 0.1)
        self.near = nn.ModuleList(nn.Conv2d(WIDTH, WIDTH, 3, padding=1) for _ in range(2))
        self.kin = nn.ModuleList(nn.Linear(WIDTH, WIDTH) for _ in range(2))
        self.score = nn.Sequential(nn.Linear(2 * WIDTH, 64), nn.ReLU(), nn.Linear(64, 1))
        place = torch.arange(SIDE**2) // SIDE * 2 * SIDE + torch.arange(SIDE**2) % SIDE
        self.offset_of = place - place[:, None] + place[-1]  # from each cell to each other
        self.cells_of = torch.triu_indices(SIDE**2, SIDE**2, 1)  # of each action

    def forward(self, boards: Tensor, legal: Tensor) -> Tensor:
        kinds = boards.flatten(1)
        tiles = (kinds > 0).float()[..., None]
        alike = (kinds[..., None] == kinds[:, None]) * tiles
        partners = torch.einsum("bij,ijc->bic", alike, self.offsets[self.offset_of])
        cells = (self.cell + partners).relu() * tiles
        for near, kin in zip(self.near, self.kin, strict=True):
            planes = near(cells.unflatten(1, (SIDE, SIDE)).permute(0, 3, 1, 2))
            heard = planes.permute(0, 2, 3, 1).flatten(1, 2) + kin(alike @ cells)
            cells = cells + heard.relu() * tiles
        a, b = cells[torch.arange(len(boards))[:, None], self.cells_of[:, legal]]
        scores: Tensor = self.score(torch.cat([a + b, a * b], dim=2))[..., 0]
        return scores.masked_fill(legal < 0, -1e9)

    @torch.no_grad()
    def act_batch(self, observations: Any, infos: dict[str, Any]) -> Tensor:
        legal = torch.tensor(offered_actions(infos))
        return legal[range(len(legal)), self(torch.tensor(observations), legal).argmax(1)]


if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 100_000
    train = label_positions(ENV_ID, count, threads=2)

    torch.manual_seed(0)
    network = Network()
    optimizer = torch.optim.Adam(network.parameters(), 0.005)
    batches = torch.randperm(count).split(BATCH)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, len(batches))
    for rows in batches:
        batch = train[rows.numpy()]
        scores = network(torch.tensor(batch.boards), torch.tensor(batch.legal))
        wins = scores.masked_fill(torch.tensor(batch.verdicts != WON), -1e9)
        loss = (scores.logsumexp(1) - wins.logsumexp(1)).mean()  # -log P(a winning move)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()

    policies = {"greedy": "greedy", "mine": network}
    by_move = evaluate_moves(policies, ENV_ID, positions="test").results
    by_game = evaluate(policies, ENV_ID, boards="test").results
    for moves, games in zip(by_move, by_game, strict=True):
        print(f"{moves['policy']} accuracy: {moves['accuracy']:.3f}")
        print(f"{games['policy']} clear rate: {games['clear_rate']:.3f}")
