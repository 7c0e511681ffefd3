"""Who may train in a folder, and how a new run takes the place of an old one.

With `overwrite`, the new run is trained in a hidden folder inside the old one. Once it has ended,
that folder's name says how far the exchange has come, so whoever comes next can complete it.
"""

import contextlib
import shutil
from collections.abc import Iterator
from pathlib import Path

from llk_agents.runs import folder as run_folder
from llk_agents.runs.recipe import Recipe
from llk_agents.runs.record import first_difference, of_settings
from llk_agents.runs.seeds import PLAN, seed_folders
from llk_env.core.writing import locked, patiently

_TRAINING, _DELETING_OLD, _MOVING_IN, _LOCK = ".new", ".new-ended", ".new-moving", ".lock"


@contextlib.contextmanager
def claim(
    folder: Path, recipe: Recipe, resume: bool, overwrite: bool, seeds: range | None = None
) -> Iterator[Path]:
    """Locks a folder for one trainer, and yields the folder to train in.

    It raises if training there would lose anything that the user did not ask to replace.
    """
    if resume and overwrite:
        raise ValueError("choose either resume or overwrite")
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder} is a file, not a folder")
    settle(folder)
    target = _place_for(folder, recipe, resume, overwrite, seeds)
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    with contextlib.ExitStack() as stack:
        try:
            stack.enter_context(locked(folder / _LOCK, wait=False))
        except TimeoutError:
            raise ValueError(f"another process is training in {folder}") from None
        if overwrite:
            shutil.rmtree(folder / _TRAINING, ignore_errors=True)
        target.mkdir(exist_ok=True)
        try:
            yield target
        finally:
            if (is_new or target != folder) and not _holds_runs(target):
                shutil.rmtree(target, ignore_errors=True)
        if target != folder:
            target.rename(folder / _DELETING_OLD)
            _exchange(folder)
        with contextlib.suppress(OSError):  # Windows keeps a file that is open
            (folder / _LOCK).unlink()


def _place_for(
    folder: Path, recipe: Recipe, resume: bool, overwrite: bool, seeds: range | None
) -> Path:
    for path in [folder] if seeds is None else [folder / f"seed-{seed}" for seed in seeds]:
        # Hidden files are passed over, as the lock is one, and so is a write that a kill cut short.
        if any(path.glob("[!.]*")) and not _holds_runs(path):
            raise ValueError(
                f"{path} holds files that are not a run of llk train; choose an empty or new folder"
            )
    if overwrite:
        return folder / _TRAINING if _holds_runs(folder) else folder
    staged = folder / _TRAINING
    if resume and _holds_runs(staged) and not _misfit(staged, recipe, seeds):
        return staged
    if resume and seeds is None and not _holds_runs(folder):
        raise ValueError(f"{folder} holds no run to resume")
    is_taken = _holds_runs(folder) if seeds is None else seed_folders(folder).keys() & seeds
    if is_taken and not resume:
        raise ValueError(f"{folder} already holds a run; use --resume, --overwrite or a new folder")
    if _holds_runs(folder) and (misfit := _misfit(folder, recipe, seeds)):
        raise ValueError(f"cannot resume {folder} with {misfit}. Use --overwrite, or a new folder")
    return folder


def _holds_runs(folder: Path) -> bool:
    return run_folder.is_run(folder) or bool(seed_folders(folder))


def _misfit(folder: Path, recipe: Recipe, seeds: range | None) -> str | None:
    """Why a recipe cannot go on with what a folder holds."""
    if run_folder.is_run(folder) != (seeds is None):
        return "one run: it holds seeds" if seeds is None else "--seeds: it holds one run"
    stored = of_settings("the run", run_folder.read_settings(*_settings_file(folder)))
    asked = of_settings("", run_folder.settings_of(recipe))
    return first_difference(asked, stored, *(["seed"] if seeds else []))


def _settings_file(folder: Path) -> tuple[Path, str]:
    if (folder / PLAN).exists():
        return folder, PLAN
    return next(iter(seed_folders(folder).values()), folder), run_folder.SETTINGS


def to_resume(folder: Path) -> tuple[Recipe, int | None]:
    """The recipe of what was last trained in a folder and, for a folder of seeds, their number."""
    settle(folder)
    latest = folder / _TRAINING if _holds_runs(folder / _TRAINING) else folder
    recipe = run_folder.read_recipe(*_settings_file(latest))
    seeds = list(seed_folders(latest))
    return (recipe.replace(seed=seeds[0]), seeds[-1] + 1 - seeds[0]) if seeds else (recipe, None)


def settle(folder: Path) -> None:
    """Finishes replacing an old run with a new one, if a kill interrupted that."""
    if (folder / _DELETING_OLD).exists() or (folder / _MOVING_IN).exists():
        with locked(folder / _LOCK):
            _exchange(folder)


def _exchange(folder: Path) -> None:
    if (folder / _DELETING_OLD).exists():
        for run in (*seed_folders(folder).values(), folder):
            for path in run_folder.own_files(run) if run_folder.is_run(run) else ():
                patiently(path.unlink, True)
            if run != folder:
                (run / _LOCK).unlink(missing_ok=True)
            for emptied in (run / run_folder.LOGS, run):
                with contextlib.suppress(OSError):  # the user's own files stay
                    emptied.rmdir()
        (folder / PLAN).unlink(missing_ok=True)
        (folder / _DELETING_OLD).rename(folder / _MOVING_IN)
    new = folder / _MOVING_IN
    for path in [each for each in new.rglob("[!.]*") if each.is_file()]:
        (target := folder / path.relative_to(new)).parent.mkdir(parents=True, exist_ok=True)
        patiently(path.replace, target)
    shutil.rmtree(new, ignore_errors=True)
