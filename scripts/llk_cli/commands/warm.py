"""Compile everything ahead, for a container or a cluster.

examples:
  llk warm
  NUMBA_CACHE_DIR=/shared/llk-cache llk warm

The code is for this kind of processor. On another kind, the first start compiles its own.
"""

import argparse
import importlib.util
import time
import warnings
from typing import Any

import numpy as np

from llk_agents import evaluate
from llk_cli import flags
from llk_cli.output import print_result
from llk_env import Rules, Setup, apply_move, label_positions, legal_moves, solve
from llk_env.planning import Model
from llk_env.planning.expansion import legal_of_seen

USAGE = "[--json]"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    flags.add_json(parser)


def run(options: argparse.Namespace) -> None:
    """Plays small games, which reach every kernel, since each serves all sizes and rules."""
    began = time.perf_counter()
    setup = Setup(rows=4, cols=4, shuffles=1, deal="constructed")
    game: Any = setup.make().unwrapped
    board, _ = game.reset(seed=0)
    game.set_state(game.get_state())
    game.shuffle()
    Model().keys(board[None])
    apply_move(board, *legal_moves(board)[0])
    crowded = Setup(rows=8, cols=8).deal([0])[0]
    many_kinds = np.arange(512).reshape(16, 32) // 2 + 1  # which need 16 bits
    for each in (crowded, many_kinds):
        for rules in (Rules(), Rules(gravity="down")):
            solve(each, rules, None, node_limit=5000)
    for gravity in ("none", "down"):
        label_positions("LianLianKan-Gravity-4x4-v0", 1, decisive=False, gravity=gravity)
    policies = ["greedy", "rollout"]
    if has_networks := all(map(importlib.util.find_spec, ("torch", "safetensors"))):
        policies += ["distilled", "search"]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* plays another game")
        for gravity, hidden in (("inward", False), ("down", True)):
            evaluate(policies, rows=4, cols=4, gravity=gravity, hidden=hidden, episodes=2, levels=2)
    if has_networks:
        _learn(board)
    seconds = round(time.perf_counter() - began, 1)
    parts = "The game, the solver and the networks" if has_networks else "The game and the solver"
    summary = {"seconds": seconds, "networks": has_networks}
    print_result(options, summary, f"{parts} are compiled ({seconds} s).")


def _learn(board: np.ndarray) -> None:
    """Compiles the kernels of learning, for each of the shipped recipes' widths."""
    from llk_agents.networks.catalog import network_class

    boards = board[None]
    for name, width in (("pairs", 32), ("raw", 8), ("raw", 16), ("raw", 32)):
        network = network_class(name)(Rules(), width)
        logits, values = network.logits_and_values(boards, legal_of_seen(boards, Rules()))
        (logits.sum() + values.sum()).backward()
