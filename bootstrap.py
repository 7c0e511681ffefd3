"""Sets up a virtual environment in this folder, if need be, and runs one task in it.

python bootstrap.py compare     compare policies on LianLianKan-v0; installs no torch
python bootstrap.py test        the tests
python bootstrap.py lint        ruff and mypy
python bootstrap.py ecosystem   the RLlib, Minari and install tests, on the gymnasium that Ray pins

Further arguments go to the task's last command.
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
CONSTRAINTS = ROOT / "tests" / "constraints.txt"
EXTRAS = {".venv": "", ".venv-dev": "[dev]", ".venv-ecosystem": "[dev,rllib,datasets]"}
TASKS = {
    "compare": (".venv", ["llk_cli eval --policy random --policy first --policy greedy"]),
    "test": (".venv-dev", ["pytest -q -n 2"]),
    "lint": (".venv-dev", ["ruff check .", "ruff format --check .", "mypy"]),
    "ecosystem": (".venv-ecosystem", ["pytest -q -n 2 tests/env", "pytest -q -m ecosystem"]),
}


def prepared_python(name: str) -> Path:
    folder = ROOT / name
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    recipe = (ROOT / "pyproject.toml").read_bytes() + CONSTRAINTS.read_bytes() + os.fsencode(ROOT)
    wanted, stamp = hashlib.sha256(recipe).hexdigest(), folder / "installed"
    if not (python.exists() and stamp.exists() and stamp.read_text() == wanted):
        print(f"Setting up {name} ...", file=sys.stderr)
        venv.create(folder, with_pip=True)
        install = ["install", "-q", "-c", str(CONSTRAINTS), "-e", f".{EXTRAS[name]}"]
        subprocess.run([python, "-m", "pip", *install], cwd=ROOT, check=True, stdout=sys.stderr)
        stamp.write_text(wanted)
    return python


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 (this file runs before pip can say so)
        print("llk-env needs Python 3.11 or later.", file=sys.stderr)
        return 2
    if not arguments or arguments[0] not in TASKS:
        print(__doc__, file=sys.stderr)
        return 2
    name, commands = TASKS[arguments[0]]
    try:
        python = prepared_python(name)
        for command in commands:
            extra = arguments[1:] if command is commands[-1] else []
            subprocess.run([python, "-m", *command.split(), *extra], cwd=ROOT, check=True)
    except subprocess.CalledProcessError as failure:
        return failure.returncode
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
