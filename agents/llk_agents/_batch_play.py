"""Plays many given boards at once, for callers that need only who won."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from llk_env import LianLianKanVectorEnv
from llk_env._checks import Array

# From observations and legal actions, padded with -1, to an action for each board.
BatchPolicy = Callable[[Array, Array], Array]


def cleared(policy: BatchPolicy, boards: Array, arguments: Mapping[str, Any]) -> Array:
    """For each board, whether the policy clears it in an environment with these arguments."""
    kept = {name: value for name, value in arguments.items() if name not in ("layout", "deal")}
    kept.update(boards=boards, masks="compact")
    envs = LianLianKanVectorEnv(len(boards), autoreset_mode="disabled", **kept)
    observations, info = envs.reset(seed=0, options={"board_index": np.arange(len(boards))})
    actions = np.zeros(len(boards), np.int64)
    while (running := info["legal_count"] > 0).any():
        actions[running] = policy(observations[running], info["legal_actions"][running])
        envs.hold(~running)
        observations, _, _, _, info = envs.step(actions)
    won: Array = info["is_success"]
    return won


def at_random(generator: np.random.Generator) -> BatchPolicy:
    def choose(_observations: Array, legal: Array) -> Array:
        counts = np.maximum((legal >= 0).sum(axis=1), 1)
        picks: Array = legal[np.arange(len(legal)), generator.integers(counts)]
        return picks

    return choose
