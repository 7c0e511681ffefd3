"""The vector kernels at their limits, and the cache that keeps them."""

import importlib
import os
import subprocess
import sys

import numpy as np
import pytest

from llk_env import GRAVITY_MODES, LianLianKanEnv, Rules, legal_moves
from llk_env._kernels.cache import fingerprint
from llk_env._kernels.jit import kernel
from llk_env._kernels.moves import find_legal_in
from llk_env._kernels.storage import make_storage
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


def test_the_cache_key_follows_every_source_that_a_kernel_reads(tmp_path, monkeypatch):
    files = {
        "far/away/limits.py": "STEP = 1\n",
        "far/away/helpers.py": "from far.away import limits\nup = lambda x: x + limits.STEP\n",
        "far/unread.py": "",
        "near.py": "import far.unread\nfrom far.away.helpers import up\nrun = lambda x: up(x)\n",
    }
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def key(changed="", old="", new=""):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text.replace(old, new) if name == changed else text)
        for name in [name for name in sys.modules if name.split(".")[0] in ("far", "near")]:
            del sys.modules[name]
        importlib.invalidate_caches()
        return fingerprint(importlib.import_module("near").run)

    assert key() == key("far/unread.py", "", "x = 1")
    assert (
        len({key(), key("far/away/limits.py", "1", "2"), key("far/away/helpers.py", "+", "-")}) == 3
    )


def test_a_damaged_cache_or_a_full_disk_only_costs_compiling(tmp_path, monkeypatch):
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))

    def double(number):
        return 2 * number

    for suffix in ("nbi", "nbc"):
        assert kernel(double)(2) == 4
        (file,) = tmp_path.rglob(f"*.{suffix}")
        file.write_bytes(file.read_bytes()[:20])
        assert kernel(double)(3) == 6

    def full_disk(*_):
        raise OSError(27, "File too large")

    monkeypatch.setattr(os, "replace", full_disk)
    assert kernel(double)(4) == 8
