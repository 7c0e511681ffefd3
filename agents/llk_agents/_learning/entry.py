"""The public way into training, which loads torch only when it is called."""

import os
from pathlib import Path

from llk_agents._learning.recipe import Recipe, TrainingSummary
from llk_env.toolkit import extras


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


def recipe_of_run(folder: Path) -> Recipe:
    extras.require("train", "training")
    from llk_agents._learning.run_folder import read_recipe

    return read_recipe(folder)
