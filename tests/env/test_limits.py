"""Limits, and Ctrl-C, are heard in time; and a cache may be shared."""

import os
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

from llk_env import solve
from llk_env._kernels import cache
from llk_env._kernels.moves import find_legal_in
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


@pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_AS")
def test_a_limit_on_address_space_is_a_limit_on_memory():
    import resource

    import psutil

    before = resource.getrlimit(resource.RLIMIT_AS)
    Model().playouts([[[1, 1]]], 1)
    resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 2**29, before[1]))
    try:
        with pytest.raises(ValueError, match="memory"):
            Model().playouts([[[1, 1]]], 10**9)
    finally:
        resource.setrlimit(resource.RLIMIT_AS, before)


def test_each_kind_of_processor_has_its_own_cache(monkeypatch):
    before = cache.fingerprint(find_legal_in._function)
    assert "generic" in cache._processor() or len(cache._processor()) > 50  # it lists its features
    monkeypatch.setattr(cache, "_processor", lambda: "another")
    assert cache.fingerprint(find_legal_in._function) != before


RACER = """
import os, sys, time
from numba.core import event
from llk_env._kernels.jit import kernel

class Slow(event.Listener):
    def on_start(self, _):
        print("compiling", flush=True)
        time.sleep(float(sys.argv[1]))
    def on_end(self, _):
        pass

def same(number):
    return number

event.register("numba:compile", Slow())
print(kernel(same)(7))
"""


@pytest.mark.ecosystem
def test_one_process_compiles_and_a_killed_one_blocks_nobody(tmp_path):
    (tmp_path / "racer.py").write_text(RACER)

    def start(seconds):
        settings = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, tmp_path / "racer.py", str(seconds)]
        return subprocess.Popen(command, env=settings, stdout=subprocess.PIPE, text=True)

    with start(600) as doomed:
        assert doomed.stdout.readline() == "compiling\n"
        others = [start(3) for _ in range(3)]
        doomed.kill()
    outputs = sorted(each.communicate(timeout=120)[0] for each in others)
    assert outputs == ["7\n", "7\n", "compiling\n7\n"]
