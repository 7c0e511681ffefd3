"""Installs into fresh virtual environments, outside the checkout."""

import json
import shutil
import subprocess
import sys
import tomllib
import venv
import zipfile

import pytest

from support import ROOT

pytestmark = pytest.mark.ecosystem
NEEDS = {
    "train --out run": "train",
    "train --out run --config ppo-8x12": "train",
    "eval --policy distilled": "train",
    "train --out run --backend rllib": "rllib",
    "collect --policy first": "datasets",
    "eval --policy first --ray-address auto": "rllib",
    "play": "render",
    "eval --policy search": "train",
    "chats --policy first --images --out a.jsonl": "render",
    "watch --record a.gif": "render",
    "eval --plot a.png": "render",
}


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree, committed afresh, so that uncommitted work is tested too."""
    folder = tmp_path_factory.mktemp("source") / "llk-env"
    shutil.copytree(
        ROOT,
        folder,
        ignore=shutil.ignore_patterns(".git", ".venv*", ".*_cache", "__pycache__"),
    )
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init", "-q"], ["add", "-A"], [*identity, "commit", "-qm", "Test"]):
        subprocess.run(["git", *command], cwd=folder, check=True)
    return folder


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    """Built from the sdist, which so must hold everything too."""
    out = tmp_path_factory.mktemp("dist")
    subprocess.run([sys.executable, "-m", "build", "-o", out, repository], check=True)
    return next(out.glob("*.whl"))


def test_what_the_wheel_holds(wheel):
    names = zipfile.ZipFile(wheel).namelist()
    assert {name.split("/")[0] for name in names if "dist-info" not in name} == {
        "llk_env",
        "llk_agents",
        "llk_cli",
    }
    assert sum(name.endswith(".safetensors") for name in names) == 15
    assert not any("plans/" in name or "results/" in name for name in names)
    assert wheel.stat().st_size < 10**7
    assert sum(name.endswith("py.typed") for name in names) == 3
    assert sum(name.endswith(".toml") for name in names) == len(list((ROOT / "configs").iterdir()))


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_base_install(source, wheel, repository, tmp_path):
    venv.create(tmp_path / "env", with_pip=True)

    def run(program, *arguments):
        command = [tmp_path / "env" / "bin" / program, *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    package = wheel if source == "wheel" else f"git+{repository.as_uri()}"
    installed = run("pip", "install", "--no-compile", package)
    assert installed.returncode == 0, installed.stderr
    assert not {"torch", "pygame-ce", "pygame"} & set(run("pip", "list").stdout.split())
    result = run("llk", "eval", "--policy", "greedy", "--boards", "test", "--json")
    assert json.loads(result.stdout)["results"][0]["episodes"] == 1000
    assert run("llk", "eval", "--episodes", "20", "--html", "report.html").returncode == 0
    assert "customElements" in (tmp_path / "report.html").read_text("utf-8")
    for command, extra in NEEDS.items() if source == "wheel" else ():
        result = run("llk", *command.split())
        assert result.returncode == 2
        assert f"'{extra}' extra" in result.stderr


@pytest.mark.skipif(
    sys.version_info >= (3, 12), reason="the oldest libraries need the oldest Python"
)
def test_the_lowest_declared_versions_play_the_recorded_episodes(wheel, tmp_path):
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    floors = [each.split(",")[0].replace(">=", "==") for each in declared]
    venv.create(tmp_path / "env", with_pip=True)
    python = tmp_path / "env" / "bin" / "python"
    subprocess.run(
        [
            python,
            "-m",
            "pip",
            "install",
            "-q",
            "--no-compile",
            wheel,
            *floors,
            "pytest",
            "hypothesis",
        ],
        check=True,
    )
    tests = shutil.copytree(ROOT / "tests", tmp_path / "tests")
    chosen = [
        "env/engine/test_dealing.py::test_recorded_episodes",
        "env/planning/test_model.py::test_children_are_the_plain_moves",
    ]
    subprocess.run([python, "-m", "pytest", "-q", *chosen], cwd=tests, check=True)
