"""Your own rating of positions, in our search: python beam_search.py [NODES] [BOARDS]."""

import sys
from typing import Any

from numpy.typing import ArrayLike

from llk_agents import SearchPolicy, evaluate
from llk_env import Task
from llk_env.planning import Children

ENV_ID = "LianLianKan-Inward-8x12-v0"


def rate(children: Children) -> ArrayLike:
    """Rates each child by its number of legal pairs. This is the line to improve."""
    return children.legal_count


if __name__ == "__main__":
    nodes = int(sys.argv[1]) if len(sys.argv) > 1 else 50_000
    boards = int(sys.argv[2]) if len(sys.argv) > 2 else 200
    mine = SearchPolicy(Task.from_id(ENV_ID), rate, nodes)
    policies: dict[str, Any] = {"greedy": "greedy", "beam": mine}
    for result in evaluate(policies, ENV_ID, boards="valid", episodes=boards).results:
        cleared, made = result["clear_rate"], result["nodes_per_game"]
        print(f"{result['policy']}: {cleared:.3f} with {made:,.0f} nodes a game")
