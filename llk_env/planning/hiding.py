"""Boards with face-down tiles: what is seen of a whole board, and whole boards that fit."""

from typing import Any

import numpy as np

from llk_env.core import checks
from llk_env.core.rules import Rules
from llk_env.core.types import HIDDEN, MAX_CELLS, MAX_KINDS, Array, Board
from llk_env.kernels.hiding import draw_samples, hide_boards
from llk_env.kernels.storage import workspace


def hide_in_place(boards: Board, rules: Rules, kinds: int = MAX_KINDS) -> Array:
    """Hides a checked stack's covered tiles, and counts them by kind: (boards, kinds + 1)."""
    counts = np.zeros((len(boards), kinds + 1), np.int16)
    hide_boards(workspace(boards.shape[1:], rules), boards, counts)
    return counts


def _checked_counts(hidden_counts: Any, seen: Board) -> Array:
    counts = checks.integers("hidden_counts", hidden_counts)
    if counts.ndim != 2 or len(counts) != len(seen) or not 1 <= counts.shape[1] <= MAX_KINDS + 1:
        raise ValueError(
            f"hidden_counts must have a row for each of {len(seen)} boards, and a column for each "
            f"kind from 0; got shape {counts.shape}"
        )
    checks.within("hidden_counts", counts, 0, MAX_CELLS)
    face_down = (seen == HIDDEN).sum(axis=(1, 2))
    for index in np.flatnonzero((counts[:, 1:].sum(axis=1) != face_down) | (counts[:, 0] != 0))[:1]:
        raise ValueError(
            f"seen[{index}] has {face_down[index]} face-down tiles, but hidden_counts has "
            f"{counts[index, 1:].sum()} of kinds from 1, and {counts[index, 0]} of kind 0"
        )
    return counts


def samples_of(seen: Board, hidden_counts: Any, count: int, rules: Rules, state: Array) -> Board:
    """Draws whole boards with a generator's `state`, shape (boards, count, rows, cols)."""
    counts = _checked_counts(hidden_counts, seen)
    storage = workspace(seen.shape[1:], rules)
    checks.array_bytes("the result", count * seen.size, "ask for fewer samples at a time")
    samples = np.empty((len(seen), count, *seen.shape[1:]), np.int8)
    done = 0
    stack = samples.reshape(-1, *seen.shape[1:])
    while done < len(stack):
        done, failed = draw_samples(storage, state, seen, counts, done, stack)
        if failed:
            raise ValueError(
                f"no board was found that fits seen[{done // count}] and its hidden_counts: "
                "a face-down tile may not touch one of its kind"
            )
    if len(stack):
        checks.paired("with its hidden_counts, seen", firsts := samples[:, 0].copy())
        hide_in_place(firsts, rules)
        for index in np.flatnonzero((firsts != seen).any(axis=(1, 2)))[:1]:
            raise ValueError(
                f"seen[{index}] is no observation under {rules}: a tile is face up just when a "
                "neighbour is empty or of its kind"
            )
    return samples
