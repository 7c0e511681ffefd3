"""The files that `llk train` keeps in a run's folder."""

import contextlib
import csv
import dataclasses
import io
import json
import platform
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path
from typing import Any

import llk_env
from llk_agents.networks.shipped import read_description, tensor_file
from llk_agents.runs.recipe import Recipe, share_spent
from llk_agents.upgrades.runs import upgraded_progress, upgraded_settings
from llk_env.core.reading import UNREADABLE, naming_damage, read_stored
from llk_env.core.writing import write_json, write_whole
from llk_env.tasks.ids import PRESETS, bare_id

SETTINGS, POLICY, CHECKPOINT = "run.json", "policy.json", "checkpoint.json"
HISTORY, CURVE, LOGS = "progress.csv", "curve.png", "tensorboard"
VERSION = 2
_LIBRARIES = ("gymnasium", "numpy", "numba", "torch", "stable-baselines3", "sb3-contrib", "ray")


@dataclass
class Progress:
    """How far a run has come. It is saved with each checkpoint."""

    steps: int = 0
    seconds: float = 0.0
    baselines: dict[str, float] = field(default_factory=dict)
    history: list[dict[str, float]] = field(default_factory=list)  # a row for each evaluation
    # The training steps of the networks that it started from or was taught by, if known.
    inherited_steps: int | None = None
    inherited_boards: dict[str, Any] | None = None  # those networks' `UsedBoards`, as JSON
    best_rate: float | None = None  # the clear rate of the best weights

    @classmethod
    def of(cls, description: Mapping[str, Any]) -> "Progress":
        """Reads the progress in the description of a checkpoint, or of a shipped network."""
        return cls(**upgraded_progress(description["progress"]))


def steps_before(progress: Progress, recipe: Mapping[str, Any]) -> int | None:
    """The training steps that a run inherited, or None if nobody knows how many."""
    return progress.inherited_steps if recipe.get("start_from") or recipe.get("teacher") else 0


def training_steps(weights: Path) -> tuple[int | None, int | None]:
    """The steps of the whole training behind some weights, and the step at which they were saved.

    Both include inherited steps, and are None if those are unknown.
    """
    made = read_description(weights)
    if "recipe" in made:  # a shipped network carries its run's records with it
        progress, recipe = Progress.of(made), made["recipe"]
    elif is_run(weights.parent):
        progress = read_progress(weights.parent) or Progress(made["steps"])
        recipe = read_settings(weights.parent)["recipe"]
    else:
        return None, None
    before = steps_before(progress, recipe)
    return (None, None) if before is None else (before + progress.steps, before + made["steps"])


def is_run(folder: Path) -> bool:
    """Whether a folder holds a run of ours. Other programs write a `run.json` too."""
    with contextlib.suppress(*UNREADABLE):
        return "llk-env" in json.loads((folder / SETTINGS).read_bytes())["versions"]
    return False


def own_files(folder: Path) -> list[Path]:
    """The files that a run wrote. For deleting, each comes before the file that names it."""
    tensors = [tensor_file(folder / name) for name in (POLICY, CHECKPOINT)]
    logs = (folder / LOGS).glob("events.out.tfevents.*")
    others = [folder / name for name in (POLICY, CHECKPOINT, HISTORY, CURVE, SETTINGS)]
    return [*filter(None, tensors), *logs, *others]


def has_begun(folder: Path) -> bool:
    """Whether a run's folder holds more than untrained weights."""
    return (folder / CHECKPOINT).exists() or (folder / HISTORY).exists() or _best_steps(folder) > 0


def _best_steps(folder: Path) -> int:
    with contextlib.suppress(*UNREADABLE):
        return int(json.loads((folder / POLICY).read_bytes())["steps"])
    return 0


def read_progress(folder: Path) -> Progress | None:
    with contextlib.suppress(*UNREADABLE):
        return Progress.of(json.loads((folder / CHECKPOINT).read_bytes()))
    return None


def is_finished(folder: Path, recipe: dict[str, Any] | None = None) -> bool:
    """Whether a run has spent its budget, or that of `recipe`.

    A run with no checkpoint counts as finished if it has saved trained weights.
    """
    if not (is_run(folder) and (progress := read_progress(folder))):
        return _best_steps(folder) > 0
    recipe = recipe or read_settings(folder)["recipe"]
    return share_spent(recipe, progress.steps, progress.seconds) >= 1


def write_settings(folder: Path, recipe: Recipe, device: str) -> None:
    versions = {"llk-env": llk_env.__version__, "python": platform.python_version()}
    for library in _LIBRARIES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            versions[library] = metadata.version(library)
    write_json(folder / SETTINGS, settings_of(recipe) | {"device": device, "versions": versions})


def settings_of(recipe: Recipe) -> dict[str, Any]:
    """A recipe as a folder stores it, with its game spelt out."""
    return {"version": VERSION, "recipe": dataclasses.asdict(recipe), "game": recipe.game}


def read_settings(folder: Path, name: str = SETTINGS) -> dict[str, Any]:
    path = folder / name
    if not path.is_file():
        raise ValueError(f"{folder} holds no run to resume: it has no {name}")
    content = read_stored(path, VERSION)
    with naming_damage(path):
        return upgraded_settings(content)


def read_recipe(folder: Path, name: str = SETTINGS) -> Recipe:
    """Reads a run's recipe.

    For a variant it includes the stored game, so that the variant's module is neither needed nor
    run.
    """
    settings = read_settings(folder, name)
    recipe = settings["recipe"]
    try:
        if bare_id(recipe["env"]) not in PRESETS:
            game = {key: each for key, each in settings["game"].items() if key != "env_id"}
            recipe |= {} if recipe.get("other_envs") else {"env_arguments": game}
        return Recipe(**recipe)
    except (ValueError, TypeError) as error:
        raise ValueError(f"{folder / name} cannot be used: {error}") from None


def write_history(folder: Path, progress: Progress) -> None:
    text = io.StringIO()
    writer = csv.DictWriter(text, ("steps", "seconds", "valid_clear_rate"))
    writer.writeheader()
    writer.writerows(progress.history)
    write_whole(folder / HISTORY, text.getvalue().encode())
