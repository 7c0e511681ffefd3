"""A training run's folder: what it holds, and who may write to it."""

import contextlib
import csv
import dataclasses
import io
import json
import platform
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path

import filelock

import llk_env
from llk_agents._evaluation.folder import plain
from llk_agents._learning.recipe import Recipe
from llk_env.toolkit import write_whole

SETTINGS, POLICY, CHECKPOINT = "run.json", "policy.json", "checkpoint.json"
HISTORY, CURVE, LOGS = "progress.csv", "curve.png", "tensorboard"
_LOCK, _STAGING = ".lock", ".new"
_VERSION = 1
_LIBRARIES = ("gymnasium", "numpy", "numba", "torch", "stable-baselines3", "sb3-contrib", "ray")


@dataclass
class Progress:
    """How far a run has come. It is saved with each checkpoint."""

    steps: int = 0
    seconds: float = 0.0
    baselines: dict[str, float] = field(default_factory=dict)
    history: list[dict[str, float]] = field(default_factory=list)  # a row for each evaluation

    @property
    def best(self) -> float:
        return max((row["valid_clear_rate"] for row in self.history), default=-1.0)


@contextlib.contextmanager
def claim(folder: Path, resume: bool, overwrite: bool) -> Iterator[None]:
    """Holds the folder for one trainer, having checked that nothing in it will be lost unasked."""
    if resume and overwrite:
        raise ValueError("choose either resume or overwrite")
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder} is a file, not a folder")
    is_run = (folder / SETTINGS).exists()
    if is_run and not (resume or overwrite):
        raise ValueError(f"{folder} already holds a run; use --resume, --overwrite or a new folder")
    # The lock, and a write that a kill cut short, are hidden files.
    if not is_run and any(folder.glob("[!.]*")):
        raise ValueError(f"{folder} holds files that are not a run; choose an empty or new folder")
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(folder / _LOCK).acquire(blocking=False)
    except filelock.Timeout:
        raise ValueError(f"another process is training in {folder}") from None
    try:
        with lock:
            yield
    finally:
        if is_new and not (folder / SETTINGS).exists():
            shutil.rmtree(folder, ignore_errors=True)


@contextlib.contextmanager
def replacing(folder: Path) -> Iterator[Path]:
    """A hidden folder for a new run's first files. Only when they are whole does an old run go."""
    staging = folder / _STAGING
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir()
    try:
        yield staging
        old = {path for name in (POLICY, CHECKPOINT) for path in _tensor_files(folder, name)}
        # Tensors first, so that each description is true from the moment that it arrives.
        for path in sorted(staging.iterdir(), key=lambda path: path.suffix != ".safetensors"):
            old.discard(path.replace(folder / path.name))
        for path in old:
            path.unlink()
        shutil.rmtree(folder / LOGS, ignore_errors=True)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _tensor_files(folder: Path, description: str) -> list[Path]:
    return list(folder.glob(f"{Path(description).stem}.*.safetensors"))


def has_weights(folder: Path) -> bool:
    return any(_tensor_files(folder, name) for name in (POLICY, CHECKPOINT))


def write_settings(folder: Path, recipe: Recipe, device: str) -> None:
    versions = {"llk-env": llk_env.__version__, "python": platform.python_version()}
    for library in _LIBRARIES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            versions[library] = metadata.version(library)
    content = {
        "version": _VERSION,
        "recipe": dataclasses.asdict(recipe),
        "device": device,
        "versions": versions,
    }
    write_whole(folder / SETTINGS, (json.dumps(plain(content), indent=1) + "\n").encode())


def read_recipe(folder: Path) -> Recipe:
    path = folder / SETTINGS
    if not path.is_file():
        raise ValueError(f"{folder} holds no run to resume: it has no {SETTINGS}")
    try:
        content = json.loads(path.read_bytes())
        if content["version"] == _VERSION:
            return Recipe(**content["recipe"])
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{path} cannot be used: {error}") from None
    raise ValueError(f"{path} has a newer format, version {content['version']}; upgrade llk-env")


def write_history(folder: Path, progress: Progress) -> None:
    text = io.StringIO()
    writer = csv.DictWriter(text, ("steps", "seconds", "valid_clear_rate"))
    writer.writeheader()
    writer.writerows(progress.history)
    write_whole(folder / HISTORY, text.getvalue().encode())
