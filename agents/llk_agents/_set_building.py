"""Builds the frozen board sets: the first deals, from fixed seeds, that pass each set's test."""

import hashlib
import itertools
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from llk_agents._batch_play import cleared
from llk_agents._lookahead import Lookahead
from llk_agents._progress import progress_bar
from llk_env import _board_sets, solve
from llk_env._atomic import write_whole
from llk_env._checks import Array
from llk_env._config import BOARD_SETS, make_config
from llk_env._storage import renumbered

SET_SIZE = 1000
_NODE_LIMIT = 1_000_000
_CHUNK = 500
_NO_HARD_SET = (
    "with its shuffles greedy clears nearly every winnable deal, and the rare loss is down to "
    "how a shuffle fell, not to the board. For a harder task use boards='test' with shuffles=0"
)


def build_sets(env_id: str, size: int = SET_SIZE, progress: bool = False) -> dict[str, Any]:
    seen: set[bytes] = set()
    sets = {name: _build_set(env_id, name, size, seen, progress) for name in BOARD_SETS}
    return {"version": _board_sets.VERSION, "id": env_id, "sets": sets}


def write_sets(content: dict[str, Any], path: Path) -> None:
    write_whole(path, (json.dumps(content, separators=(",", ":")) + "\n").encode())


def matches_shipped(content: dict[str, Any]) -> bool:
    path = _board_sets.FOLDER / f"{content['id']}.json"
    return path.exists() and json.loads(path.read_bytes()) == content


def canonical(board: Array) -> bytes:
    """The same for boards that differ only by flips, a transposition or the names of kinds."""
    views = [board, board.T] if board.shape[0] == board.shape[1] else [board]
    steps = itertools.product(views, (1, -1), (1, -1))
    return min(renumbered(view[::down, ::across]).tobytes() for view, down, across in steps)


def _build_set(
    env_id: str, name: str, size: int, seen: set[bytes], progress: bool
) -> dict[str, Any]:
    config = make_config({"preset": env_id})
    if name == "hard" and config.shuffles:
        return {"unavailable": _NO_HARD_SET}
    # Far above any seed that people type, so that no training run deals these boards.
    first_seed = 2**52 + int.from_bytes(hashlib.sha256(f"{env_id}/{name}".encode()).digest()[:6])
    kept: dict[int, Array] = {}
    dropped = {"unsolvable": 0, "unknown": 0}
    with progress_bar(size, f"{env_id} {name}", progress) as bar:
        for offset, board in _candidates(env_id, first_seed, greedy_must_lose=name == "hard"):
            status = solve(board, config.rules, None, node_limit=_NODE_LIMIT).status
            if status != "solved":
                dropped[status] += 1
            elif (key := canonical(board)) not in seen:
                seen.add(key)
                kept[offset] = board
                bar.update()
            if len(kept) == size:
                break
    return {
        "sha256": _board_sets.checksum(np.stack(list(kept.values()))),
        "dropped": dropped,
        "first_seed": first_seed,
        "offsets": list(kept),
    }


def _candidates(
    env_id: str, first_seed: int, greedy_must_lose: bool
) -> Iterator[tuple[int, Array]]:
    config = make_config({"preset": env_id})
    greedy = Lookahead(config.shape, config.rules).greedy_actions
    for start in itertools.count(0, _CHUNK):
        seeds = range(first_seed + start, first_seed + start + _CHUNK)
        boards = _board_sets.deal_seeds(env_id, seeds)
        wanted = np.ones(_CHUNK, bool)
        if greedy_must_lose:
            wanted = ~cleared(lambda seen, _: greedy(seen), boards, {"preset": env_id})
        for index in np.flatnonzero(wanted).tolist():
            yield start + index, boards[index]
