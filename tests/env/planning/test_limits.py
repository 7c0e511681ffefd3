"""Limits, and Ctrl-C, are heard in time."""

import tracemalloc

import numpy as np
import pytest

from llk_env import solve
from llk_env.planning import Model


def test_the_solver_asks_whether_to_stop_before_a_huge_game_is_over():
    solution = solve(np.ones((32, 32), int), cancelled=lambda: True)
    assert (solution.status, solution.nodes < 20) == ("unknown", True)


def test_first_win_takes_no_room_for_games_that_it_never_plays():
    tracemalloc.start()
    winner, _ = Model().first_win([[[1, 1]]], 10**9)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (winner, peak < 10**8) == (0, True)


def test_a_result_past_the_limit_is_refused():
    with pytest.raises(ValueError, match="the limit is 4 GiB"):
        Model().playouts([[[1, 1]]] * 3, 10**9)
