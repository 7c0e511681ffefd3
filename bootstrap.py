"""Sets up a virtual environment in this folder, if need be, and runs one task in it.

python bootstrap.py compare     compare policies on LianLianKan-v0; installs no torch
python bootstrap.py test        the tests
python bootstrap.py base        only those that need no torch; installs none
python bootstrap.py lint        ruff, mypy and the rules for imports
python bootstrap.py docs        writes the API reference to site/
python bootstrap.py ecosystem   tests of other libraries and of installs, on Ray's gymnasium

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
INSTALLS = {
    ".venv": ".",
    ".venv-base": ".[render,jax] hypothesis pytest pytest-xdist scipy",
    ".venv-dev": ".[dev]",
    ".venv-ecosystem": (
        ".[dev,rllib,datasets,inspect] datasets ipykernel mctx nbclient onnxruntime onnxscript "
        "openai playwright psutil tianshou torchrl transformers trl"
    ),
}
LINTERS = ["ruff check .", "ruff format --check .", "mypy", "lint-imports --no-logo"]
PUBLIC_MODULES = (
    "llk_env llk_env.wrappers llk_env.planning llk_env.jax llk_env.language "
    "llk_env.inspect_tasks llk_agents llk_agents.sb3 llk_agents.rllib"
)
GYMNASIUM_TESTS = "tests/env/boards tests/env/envs tests/env/tasks tests/env/wrappers"
PYTEST = "pytest -q -n 2 --dist worksteal"
TASKS = {
    "compare": (".venv", ["llk eval --policy random --policy first --policy greedy"]),
    "test": (".venv-dev", [PYTEST]),
    "base": (".venv-base", [PYTEST]),
    "lint": (".venv-dev", LINTERS),
    "docs": (".venv-ecosystem", [f"pdoc --docformat google -o site {PUBLIC_MODULES}"]),
    "ecosystem": (".venv-ecosystem", [f"{PYTEST} {GYMNASIUM_TESTS}", f"{PYTEST} -m ecosystem"]),
}


def prepared_python(name: str) -> Path:
    folder = ROOT / name
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    recipe = (ROOT / "pyproject.toml").read_bytes() + CONSTRAINTS.read_bytes() + os.fsencode(ROOT)
    recipe += f"{INSTALLS[name]} {sys.version}".encode()
    wanted, stamp = hashlib.sha256(recipe).hexdigest(), folder / "installed"
    if not (python.exists() and stamp.exists() and stamp.read_text() == wanted):
        print(f"Setting up {name} ...", file=sys.stderr)
        venv.create(folder, clear=True, with_pip=True)
        install = ["install", "-q", "--no-compile", "-c", str(CONSTRAINTS), "-e"]
        install += INSTALLS[name].split()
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
    # Compiling every installed module would double an install's time. So Python must be free to
    # keep the bytecode of those that it really imports.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    try:
        python = prepared_python(name)
        for command in commands:
            extra = arguments[1:] if command is commands[-1] else []
            program, *flags = command.split()
            subprocess.run([python.with_name(program), *flags, *extra], cwd=ROOT, check=True)
    except subprocess.CalledProcessError as failure:
        return failure.returncode
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
