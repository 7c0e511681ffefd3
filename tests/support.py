"""Plain versions of the rules to test against, and small helpers."""

import itertools
import os
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from hypothesis import strategies as st

from llk_env import GRAVITY_MODES, Rules, find_path

ROOT = Path(__file__).parents[1]
CROSSED = [[1, 2], [2, 1]]  # no legal pair, until it is shuffled

needs_unix = pytest.mark.skipif(os.name != "posix", reason="needs Unix")
needs_torch = pytest.mark.skipif(not find_spec("torch"), reason="needs torch")


def policy_cases(*names):
    """Names of built-in policies as parameters. Those with a network are skipped without torch."""
    with_network = ("ppo", "raw", "distilled", "search")
    return [
        pytest.param(name, marks=[needs_torch] * (name.partition("@")[0] in with_network))
        for name in names
    ]


link_rules = st.builds(
    Rules, max_turns=st.sampled_from([0, 1, 2, 2, 2, 3, 4, 1000]), border=st.booleans()
)
all_rules = st.builds(
    Rules,
    max_turns=st.sampled_from([0, 1, 2, 2, 2, 3]),
    border=st.booleans(),
    gravity=st.sampled_from(("none",) * 6 + GRAVITY_MODES),
)


def random_board(seed, shape, kinds, fill=0.7, walls=0.1):
    """A board on which every kind is paired."""
    generator = np.random.default_rng(seed)
    size = shape[0] * shape[1]
    pairs = max(1, int(size * fill) // 2)
    rest = np.where(generator.random(size - 2 * pairs) < walls, -1, 0)
    tiles = np.repeat(generator.integers(1, kinds + 1, pairs), 2)
    return generator.permutation(np.concatenate([tiles, rest])).reshape(shape)


def boards(most_rows=7, most_cols=7):
    shapes = st.tuples(st.integers(1, most_rows), st.integers(1, most_cols))
    return st.builds(
        random_board,
        st.integers(0, 10**6),
        shapes.filter(lambda shape: shape != (1, 1)),
        st.integers(1, 8),
        st.sampled_from([0.3, 0.6, 0.85, 1.0]),
        st.sampled_from([0, 0.3, 0.8]),
    )


def plain_moves(board, rules, method="bfs"):
    tiles = [tuple(cell) for cell in np.argwhere(board > 0).tolist()]
    return [
        (a, b)
        for a, b in itertools.combinations(tiles, 2)
        if board[a] == board[b] and find_path(board, a, b, rules, method)
    ]


def _slide(board, direction_of):
    """Moves tiles one cell at a time until none can. `direction_of` also marks off the halves."""
    moved = True
    while moved:
        moved = False
        for cell in np.ndindex(board.shape):
            way = direction_of(*cell)
            row, col = target = cell[0] + way[0], cell[1] + way[1]
            inside = 0 <= row < board.shape[0] and 0 <= col < board.shape[1]
            if board[cell] > 0 and inside and board[target] == 0 and direction_of(*target) == way:
                board[target], board[cell], moved = board[cell], 0, True


def plain_move(board, a, b, gravity):
    board = board.copy()
    board[a] = board[b] = 0
    top, side = board.shape[0] // 2, board.shape[1] // 2
    up, down, left, right = (-1, 0), (1, 0), (0, -1), (0, 1)
    fields = {
        "down": lambda r, c: down,
        "up": lambda r, c: up,
        "left": lambda r, c: left,
        "right": lambda r, c: right,
        "split_vertical": lambda r, c: up if r < top else down,
        "split_horizontal": lambda r, c: left if c < side else right,
        "converge_vertical": lambda r, c: down if r < top else up,
        "converge_horizontal": lambda r, c: right if c < side else left,
        "shear_horizontal": lambda r, c: left if r < top else right,
        "shear_vertical": lambda r, c: down if c < side else up,
    }
    stages = {
        "none": [],
        "outward": ["split_horizontal", "split_vertical"],
        "inward": ["converge_horizontal", "converge_vertical"],
    }
    for stage in stages.get(gravity, [gravity]):
        _slide(board, fields[stage])
    return board


def winnable_stack(model, stack):
    """Decides boards with equally many tiles, by making every position that moves can reach."""
    if not len(stack) or not (stack > 0).any():
        return np.ones(len(stack), bool)
    children = model.expand(stack)
    rows = children.board.reshape(len(children.board), stack[0].size).view(f"V{stack[0].size}")[
        :, 0
    ]
    _, first, twin = np.unique(rows, return_index=True, return_inverse=True)
    wins = winnable_stack(model, children.board[first])[twin]
    return np.bincount(children.parent, wins, len(stack)) > 0


def any_legal(mask, generator):
    legal = np.flatnonzero(mask)
    return int(generator.choice(legal)) if len(legal) else 0


def mostly_legal(masks, generator, mistakes=0.15):
    return np.array(
        [
            generator.integers(len(mask))
            if generator.random() < mistakes
            else any_legal(mask, generator)
            for mask in masks
        ]
    )


def assert_same(ours, theirs, where="result"):
    """Equal in structure, types, dtypes and values."""
    assert type(ours) is type(theirs), where
    if isinstance(ours, dict):
        assert ours.keys() == theirs.keys(), where
        for key in ours:
            assert_same(ours[key], theirs[key], f"{where}[{key!r}]")
    elif isinstance(ours, tuple | list) or getattr(ours, "dtype", None) == np.dtype(object):
        for index, pair in enumerate(zip(ours, theirs, strict=True)):
            assert_same(*pair, f"{where}[{index}]")
    elif isinstance(ours, np.ndarray):
        assert ours.dtype == theirs.dtype, where
        assert np.array_equal(ours, theirs), where
    else:
        assert ours == theirs, where


def contents_of(folder):
    files = (path for path in folder.rglob("[!.]*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def games_of(evaluation):
    """Without their times."""
    timed = ("seconds", "ms_per_move")
    return [{key: each[key] for key in each if key not in timed} for each in evaluation.episodes]
