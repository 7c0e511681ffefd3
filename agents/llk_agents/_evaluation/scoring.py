"""From the turns of games to a row for each."""

from typing import Any

import numpy as np

from llk_agents._evaluation.episodes import Player, Start, play_games
from llk_agents._tracks import SEARCH
from llk_env import Rules, solve
from llk_env.toolkit import Array

_BLUNDER_NODES = 5_000_000
Line = dict[str, Any]  # an `Episode`, with what is needed to replay it


def score_games(player: Player, starts: list[Start], label: str, blunders: bool) -> list[Line]:
    returns, seconds, nodes = np.zeros((3, player.size))
    steps, illegal, pairs_left, pairs = np.zeros((4, player.size), np.int64)
    cleared, seen, counts_nodes = np.zeros(player.size, bool), player.reset(starts), False
    pairs[:], positions = seen[1]["pairs_left"], [_boards(player)] if blunders else []
    # A policy's very first call may compile, so it counts as its second. A search's is its work.
    may_compile = player.is_new and getattr(player.policy, "track", None) != SEARCH
    for number, turn in enumerate(play_games(player, seen, len(starts))):
        running, player.is_new = turn.running, False
        if blunders:
            positions.append(_boards(player))
        if may_compile and number == 1:
            np.minimum(seconds, turn.seconds / running.sum(), out=seconds)
        seconds += running * (turn.seconds / running.sum())
        if turn.nodes is not None:
            nodes, counts_nodes = nodes + turn.nodes, True
        returns += np.where(running, turn.reward, 0)
        steps += running
        illegal += running & turn.info["illegal"]
        np.copyto(pairs_left, turn.info["pairs_left"], where=running)
        cleared |= turn.info["is_success"]
    rows = []
    for game, start in enumerate(starts):
        row = {
            "policy": label,
            "seed": start.seed,
            "board_index": start.board_index,
            "cleared": bool(cleared[game]),
            "return": float(returns[game]),
            "steps": int(steps[game]),
            "illegal_moves": int(illegal[game]),
            "pairs_left": int(pairs_left[game]),
            "ms_per_move": round(1000 * float(seconds[game] / steps[game]), 6),
        }
        if blunders:
            played = [boards[game] for boards in positions[: steps[game] + 1]]
            rules = player.env.unwrapped.rules
            row["blunder_move"] = None if cleared[game] else _blunder(played, rules)
        row["cleared_share"] = float(1 - pairs_left[game] / pairs[game])
        row["seconds"], made = round(float(seconds[game]), 9), float(nodes[game])
        rows.append(
            row | {"nodes": (int(made) if made.is_integer() else made) if counts_nodes else None}
        )
    return rows


def _boards(player: Player) -> Array:
    """Read from the game, as a wrapper may show something else."""
    states = player.env.unwrapped.get_state()
    return np.array(
        [state["board"] for state in (states if isinstance(states, list) else [states])], np.int8
    )


def _blunder(positions: list[Array], rules: Rules) -> int | None:
    """The step that made the game unwinnable; 0 if the deal was. None if none is proved to."""
    winnable, lost = -1, len(positions)
    while lost - winnable > 1:
        middle = (winnable + lost) // 2
        status = solve(positions[middle], rules, None, node_limit=_BLUNDER_NODES).status
        if status == "unknown":
            return None
        winnable, lost = (middle, lost) if status == "solved" else (winnable, middle)
    return lost if lost < len(positions) else None
