"""A complete beam search on the planning model: python beam_search.py [WIDTH] [BOARDS]."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from llk_agents import evaluate
from llk_env import Task
from llk_env.planning import Model

ENV_ID = "LianLianKan-Inward-8x12-v0"


def beam_search(model: Model, board: NDArray[np.int8], width: int) -> list[int]:
    """The actions of a win; or, if none is found, of the line that went furthest."""
    beam, levels = board[None], []
    while len(beam):
        children = model.expand(beam, distinct=True)
        # The more legal pairs, the better. This is the line to improve.
        best = children.rows(np.argsort(-children.legal_count, kind="stable")[:width])
        levels.append(best)
        beam = best.board[best.legal_count > 0]  # dead ends come last, so rows keep their numbers
    actions, row = [], 0
    for level in reversed(levels):
        actions.append(int(level.action[row]))
        row = level.parent[row]
    return actions[::-1]


class BeamPolicy:
    track = "search"

    def __init__(self, width: int) -> None:
        self.model, self.width = Model(Task.from_id(ENV_ID).rules), width
        self.plan: list[int] = []

    @property
    def nodes(self) -> int:
        return self.model.nodes

    def __call__(self, observation: NDArray[np.int8], info: dict[str, Any]) -> int:
        # A plan lasts to the end of its game, as this id has no shuffles.
        self.plan = self.plan or beam_search(self.model, observation, self.width)
        return self.plan.pop(0)


if __name__ == "__main__":
    width = int(sys.argv[1]) if len(sys.argv) > 1 else 256
    boards = int(sys.argv[2]) if len(sys.argv) > 2 else 200
    policies: dict[str, Any] = {"greedy": "greedy", "beam": BeamPolicy(width)}
    for result in evaluate(policies, ENV_ID, boards="valid", episodes=boards).results:
        rate, nodes = result["clear_rate"], result["nodes_per_game"]
        print(f"{result['policy']}: {rate:.3f} with {nodes:,.0f} nodes a game")
