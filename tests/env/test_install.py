import os
import shutil
import subprocess
import sys
from pathlib import Path

import llk_env

PLAY = """
import sys, gymnasium, llk_env
env = gymnasium.make("LianLianKan-v0", render_mode="rgb_array")
assert env.step(env.reset(seed=0)[1]["action_mask"].argmax())[1] == 1
assert not {"torch", "jax", "pygame", "llk_agents", "llk_cli"} & set(sys.modules)
print(llk_env.__file__)
"""


def test_it_works_where_nothing_can_be_written_and_imports_little(tmp_path):
    package = tmp_path / "llk_env"
    shutil.copytree(
        Path(llk_env.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__")
    )
    # Files where the cache folders would go: unlike permissions, they stop root too.
    (package / "kernels" / "__pycache__").touch()
    (tmp_path / "home").touch()
    blocked = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(tmp_path / "home"))
    output = subprocess.check_output(
        [sys.executable, "-c", PLAY], cwd=tmp_path, env=os.environ | blocked, text=True
    )
    assert str(package) in output
