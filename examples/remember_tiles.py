"""A policy that remembers every tile that it has seen: python remember_tiles.py [ID] [BOARDS].

Under gravity a tile can be covered again. This follows such tiles as they fall, and shows them to
a shipped network, which then has fewer to guess.
"""

import sys
from typing import Any

import numpy as np

from llk_agents import evaluate, make_policy
from llk_env import HIDDEN, Setup
from llk_env.planning import Model


class Remembering:
    def __init__(self, name: str, setup: Setup) -> None:
        self.policy: Any = make_policy(name, setup.make())
        self.model = Model(setup.task.rules)
        self.memories: dict[int, Any] = {}  # by game: the board after its last move

    def act_batch(self, observations: Any, infos: dict[str, Any]) -> Any:
        known, counts = observations.copy(), infos["hidden_counts"].copy()
        for row, (game, move) in enumerate(zip(infos["game"], infos["move"], strict=True)):
            if move:  # these ids have no shuffle, which would make the memory worthless
                recalled = (known[row] == HIDDEN) & (self.memories[game] != HIDDEN)
                known[row][recalled] = kinds = self.memories[game][recalled]
                np.subtract.at(counts[row], kinds, 1)
        actions = self.policy.act_batch(known, infos | {"hidden_counts": counts})
        after = self.model.expand_seen(known, among=actions[:, None]).board
        self.memories = dict(zip(infos["game"], after, strict=True))
        return actions


if __name__ == "__main__":
    env_id = sys.argv[1] if len(sys.argv) > 1 else "LianLianKan-Hidden-8x18-v0"
    boards = int(sys.argv[2]) if len(sys.argv) > 2 else 1000
    for name in ("ppo", "distilled"):
        policies: dict[str, Any] = {name: name, "memory": Remembering(name, Setup(env_id))}
        plain, better = evaluate(policies, env_id, boards="valid", episodes=boards).results
        low, high = better["difference_ci"] or (0.0, 0.0)
        print(f"{name}: {plain['clear_rate']:.3f}")
        print(
            f"{name} with memory: {better['clear_rate']:.3f}, a gain of {low:+.3f} to {high:+.3f}"
        )
