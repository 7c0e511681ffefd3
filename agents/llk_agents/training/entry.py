"""The public way into training, which loads torch only when it is called."""

import os
from pathlib import Path
from typing import TypedDict

from llk_agents.runs.claims import claim
from llk_agents.runs.folder import is_run
from llk_agents.runs.recipe import Recipe
from llk_agents.runs.seeds import PLAN, unfinished_seeds, write_plan
from llk_env.core import checks, extras


class TrainingSummary(TypedDict):
    """What `train` returns."""

    folder: str
    steps: int
    seconds: float
    valid_clear_rate: float | None
    """The clear rate of the best weights, which are the ones that play.

    None if there was no validation.
    """
    baselines: dict[str, float]
    """The clear rates of `random`, `first` and `greedy` on the same boards."""


def train(
    recipe: Recipe,
    out: str | os.PathLike[str],
    *,
    resume: bool = False,
    overwrite: bool = False,
    progress: bool = False,
) -> TrainingSummary:
    """Trains in the folder `out`, which `evaluate` then takes as a policy.

    With `overwrite`, the old run stays until the new one has ended.
    """
    _check_can_train(recipe, Path(out), resume)
    with claim(Path(out), recipe, resume, overwrite) as folder:
        return _train(recipe, folder, Path(out), progress)


def train_seeds(
    recipe: Recipe,
    out: str | os.PathLike[str],
    seeds: int,
    *,
    resume: bool = False,
    overwrite: bool = False,
    progress: bool = False,
) -> list[TrainingSummary]:
    """Trains `seeds` runs, from the recipe's seed on, in `out/seed-0` and so on.

    `evaluate` takes `out` as the runs of one method. `resume` skips the finished runs and goes on
    with the rest. `overwrite` replaces all the old seeds, once the new ones have ended.
    """
    _check_can_train(recipe, Path(out), resume)
    numbers = range(recipe.seed, recipe.seed + checks.integer("seeds", seeds, 1, 1000))
    summaries = []
    with claim(Path(out), recipe, resume, overwrite, numbers) as folder:
        write_plan(folder, recipe, numbers)
        for seed in numbers:
            own = recipe.replace(seed=seed)
            run = folder / f"seed-{seed}"
            with claim(run, own, resume=is_run(run), overwrite=False):
                summaries.append(_train(own, run, Path(out, run.name), progress))
        if not unfinished_seeds(folder):
            (folder / PLAN).unlink()
    return summaries


def _check_can_train(recipe: Recipe, out: Path, resume: bool) -> None:
    if not isinstance(recipe, Recipe):
        raise TypeError(f"recipe must be a Recipe, as from load_recipe(); got {recipe!r}")
    for name in () if resume else ("start_from", "teacher"):
        source = getattr(recipe, name)
        if source and out.resolve() in Path(source, "_").resolve().parents:
            raise ValueError(f"{out} holds {name}, which a new run there would destroy")
    if recipe.backend == "rllib":
        extras.require("rllib", "training with RLlib")
    extras.require("train", "training")


def _train(recipe: Recipe, folder: Path, final_folder: Path, show: bool) -> TrainingSummary:
    from llk_agents.training import loop

    progress = loop.run(recipe, folder, show)
    return {
        "folder": str(final_folder),
        "steps": progress.steps,
        "seconds": round(progress.seconds, 1),
        "valid_clear_rate": progress.best_rate,
        "baselines": progress.baselines,
    }
