"""The public way into training, which loads torch only when it is called."""

import os
from pathlib import Path

from llk_agents._evaluation.entrants import seed_folders
from llk_agents._learning.recipe import Recipe, TrainingSummary
from llk_env.toolkit import checks, extras


def train(
    recipe: Recipe,
    out: str | os.PathLike[str],
    *,
    resume: bool = False,
    overwrite: bool = False,
    progress: bool = False,
) -> TrainingSummary:
    """Trains in the folder `out`, which `make_policy` then takes. Returns a summary of the run."""
    if not isinstance(recipe, Recipe):
        raise TypeError(f"recipe must be a Recipe, as from load_recipe(); got {recipe!r}")
    if recipe.backend == "rllib":
        extras.require("rllib", "training with RLlib")
    extras.require("train", "training")
    from llk_agents._learning import training

    return training.run(recipe, Path(out), resume, overwrite, progress)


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

    With `resume`, it skips the finished runs and goes on with the rest. `evaluate` takes `out` as
    the runs of one method.
    """
    if not isinstance(recipe, Recipe):
        raise TypeError(f"recipe must be a Recipe, as from load_recipe(); got {recipe!r}")
    numbers = range(recipe.seed, recipe.seed + checks.integer("seeds", seeds, 1, 1000))
    runs = {Path(out, f"seed-{seed}"): recipe.replace(seed=seed) for seed in numbers}
    for folder in (Path(out), *(() if resume or overwrite else runs)):
        if (folder / "run.json").exists():
            raise ValueError(
                f"{folder} already holds a run; use a new folder, or --resume for seeds"
            )
    options = {"overwrite": overwrite, "progress": progress}
    return [
        train(own, folder, resume=resume and (folder / "run.json").exists(), **options)
        for folder, own in runs.items()
    ]


def recipe_of_run(folder: Path) -> Recipe:
    """Of a run; or, in a folder of seeds, of the first."""
    extras.require("train", "training")
    from llk_agents._learning.run_folder import read_recipe

    return read_recipe(next(iter(seed_folders(folder).values()), folder))
