"""Compiling, and the cache, on file systems and in settings of every sort."""

import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import llk_env
from llk_env.kernels import cache, pairing
from llk_env.kernels.jit import kernel
from support import ROOT, needs_unix

PLAY = """
import gymnasium, llk_env
env = gymnasium.make("LianLianKan-Gravity-4x4-v0", boards="valid")
print(env.step(env.reset(seed=0)[1]["action_mask"].argmax())[1], llk_env.__file__)
"""


def copy_of_the_package(folder):
    ignored = shutil.ignore_patterns("__pycache__")
    return shutil.copytree(Path(llk_env.__file__).parent, folder / "llk_env", ignore=ignored)


def test_the_key_follows_the_sources_and_the_processor(tmp_path, monkeypatch):
    (tmp_path / "features").mkdir()
    (source := tmp_path / "features" / "__init__.py").write_text("STEP = 1")
    monkeypatch.syspath_prepend(tmp_path)
    keys = [cache.cache_key.__wrapped__("features") for _ in range(2)]
    source.write_text("STEP = 2")
    keys.append(cache.cache_key.__wrapped__("features"))
    monkeypatch.setattr(cache, "processor", lambda: "another")
    keys.append(cache.cache_key.__wrapped__("features"))
    assert (keys[0] == keys[1], len(set(keys))) == (True, 3)


@needs_unix
@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK])
def test_a_file_system_without_locks_keeps_its_cache(tmp_path, monkeypatch, code):
    def refuse(*_):
        raise OSError(code, os.strerror(code))

    def triple(number):
        return 3 * number

    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    kernel(triple)(1)
    (compiled,) = tmp_path.rglob("*.nbc")
    written = compiled.stat().st_mtime_ns
    monkeypatch.setattr("fcntl.flock", refuse)
    assert (kernel(triple)(2), compiled.stat().st_mtime_ns) == (6, written)


def test_a_cached_kernel_has_a_path_that_windows_allows():
    """With the Store's Python, site-packages alone takes about 140 of the 260 characters."""
    llk_env.solve([[1, 1]])
    folder = cache.cache_folder(pairing.search_pairings._function)
    (compiled, *_) = folder.rglob("*.nbc")
    while_saving = f"llk_env/kernels/__pycache__/{compiled.relative_to(folder.parent)}.tmp.{0:016}"
    assert len(while_saving) < 110


def test_a_disabled_compiler_is_named():
    settings = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    result = subprocess.run(
        [sys.executable, "-c", PLAY], env=settings, capture_output=True, text=True
    )
    assert "NUMBA_DISABLE_JIT" in result.stderr.splitlines()[-1]


@pytest.mark.ecosystem
def test_from_a_zip_archive(tmp_path):
    copy_of_the_package(tmp_path / "source")
    archive = shutil.make_archive(tmp_path / "package", "zip", tmp_path / "source")
    settings = os.environ | {"PYTHONPATH": archive, "XDG_CACHE_HOME": str(tmp_path)}
    output = subprocess.check_output(
        [sys.executable, "-c", PLAY], cwd=tmp_path, env=settings, text=True
    )
    assert output.startswith(f"1.0 {archive}")


@pytest.mark.ecosystem
def test_the_kernels_without_the_shortcut(tmp_path):
    (copy_of_the_package(tmp_path) / "kernels" / "shortcut.py").unlink()
    assert str(tmp_path) in subprocess.check_output(
        [sys.executable, "-c", PLAY], cwd=tmp_path, text=True
    )
    tests = shutil.copytree(ROOT / "tests", tmp_path / "tests") / "env"
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    chosen = [
        f"{tests}/engine/test_dealing.py::test_recorded_episodes",
        f"{tests}/planning/test_solver.py::test_agrees_with_exhaustive_search",
    ]
    subprocess.run([sys.executable, "-m", "pytest", "-q", *chosen], cwd=tmp_path, check=True)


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


RACER = """
import os, sys, time
from numba.core import event
from llk_env.kernels.jit import kernel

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
