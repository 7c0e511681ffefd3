"""From the turns of games to a row for each."""

from typing import Any

import numpy as np

from llk_agents._evaluation.episodes import Start, Table, play_games
from llk_agents._evaluation.results import Episode
from llk_env import Rules, solve
from llk_env.toolkit import Array

_BLUNDER_NODES = 5_000_000


def score_games(table: Table, starts: list[Start], label: str, blunders: bool) -> list[Episode]:
    returns, seconds = np.zeros((2, table.size))
    steps, timed, illegal, pairs_left, pairs = np.zeros((5, table.size), np.int64)
    cleared, seen = np.zeros(table.size, bool), table.reset(starts)
    pairs[:], positions = seen[1]["pairs_left"], [_boards(table)] if blunders else []
    for turn in play_games(table, seen, len(starts)):
        running = turn.running
        if blunders:
            positions.append(_boards(table))
        if table.size == 1 or steps[0]:  # a batch's first turn may include compiling
            seconds += running * (turn.seconds / running.sum())
            timed += running
        returns += np.where(running, turn.reward, 0)
        steps += running
        illegal += running & turn.info["illegal"]
        np.copyto(pairs_left, turn.info["pairs_left"], where=running)
        cleared |= turn.info["is_success"]
    rows: list[Episode] = []
    for game, start in enumerate(starts):
        row: Any = {
            "policy": label,
            "seed": start.seed,
            "board_index": start.board_index,
            "cleared": bool(cleared[game]),
            "return": float(returns[game]),
            "steps": int(steps[game]),
            "illegal_moves": int(illegal[game]),
            "pairs_left": int(pairs_left[game]),
            "ms_per_move": float(1000 * seconds[game] / max(timed[game], 1)),
        }
        if blunders:
            played = [boards[game] for boards in positions[: steps[game] + 1]]
            rules = table.env.unwrapped.rules
            row["blunder_move"] = None if cleared[game] else _blunder(played, rules)
        rows.append(row | {"cleared_share": float(1 - pairs_left[game] / pairs[game])})
    return rows


def _boards(table: Table) -> Array:
    """Read from the game, as a wrapper may show something else."""
    states = table.env.unwrapped.get_state()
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
