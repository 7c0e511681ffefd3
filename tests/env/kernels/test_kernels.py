"""The vector kernels at their limits."""

import os
import subprocess
import sys

import numpy as np
import pytest

from llk_env import GRAVITY_MODES, LianLianKanEnv, Rules, legal_moves
from llk_env.kernels.moves import find_legal_in
from llk_env.kernels.storage import make_storage
from support import plain_move, plain_moves, random_board

# Lines change width after sides of 14 and 30; vectors of cells hold 32, and of kinds 64.
EDGES = [(side, 3) for side in (14, 15, 30, 31, 32, 33, 60)] + [(14, 14), (15, 15), (1, 2)]


@pytest.mark.parametrize("shape", EDGES + [shape[::-1] for shape in EDGES[:7]], ids=str)
def test_every_rule_at_each_width(shape):
    for seed, gravity in enumerate(GRAVITY_MODES):
        rules = Rules((2, 2, 1, 2, 3, 0)[seed % 6], seed % 4 != 1, gravity)
        kinds = max(1, shape[0] * shape[1] // 4)
        board = random_board(seed, shape, kinds, fill=(0.9, 0.6)[seed % 2])
        for step in range(2):
            moves = legal_moves(board, rules)
            assert moves == plain_moves(board, rules)
            if not moves:
                break
            env = LianLianKanEnv(boards=board, **vars(rules))
            env.reset()
            board, action = plain_move(board, *moves[-step], gravity), env.encode(*moves[-step])
            assert np.array_equal(env.step(action)[0], board)
            assert [*map(env.decode, env.legal_actions())] == legal_moves(board, rules)


@pytest.mark.ecosystem
@pytest.mark.skipif("NUMBA_BOUNDSCHECK" in os.environ, reason="they are on already")
def test_the_same_with_bounds_checks():
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "-p",
        "no:cacheprovider",
        __file__,
        "-k",
        "width or overrun",
    ]
    subprocess.run(command, env=os.environ | {"NUMBA_BOUNDSCHECK": "1"}, check=True)


@pytest.mark.skipif("NUMBA_BOUNDSCHECK" not in os.environ, reason="needs bounds checks")
def test_a_vectors_overrun_is_caught():
    storage = make_storage(1, (2, 2), Rules(), 6)
    with pytest.raises(IndexError):
        find_legal_in(storage._replace(cells=storage.cells[:2].copy()))
