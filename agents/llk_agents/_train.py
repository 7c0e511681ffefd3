"""The public way into training, which loads torch only when it is called."""

import os
from pathlib import Path
from typing import Any

from llk_agents._recipe import Recipe
from llk_env import _extras


def train(
    recipe: Recipe,
    out: str | os.PathLike[str],
    *,
    resume: bool = False,
    overwrite: bool = False,
    progress: bool = False,
) -> dict[str, Any]:
    """Trains in the folder `out`, which `make_policy` then takes. Returns a summary of the run."""
    if not isinstance(recipe, Recipe):
        raise TypeError(f"recipe must be a Recipe, as from load_recipe(); got {recipe!r}")
    if recipe.backend == "rllib":
        _extras.require("rllib", "training with RLlib")
    _extras.require("train", "training")
    from llk_agents._learning import training

    return training.run(recipe, Path(out), resume, overwrite, progress)


def recipe_of_run(folder: Path) -> Recipe:
    _extras.require("train", "training")
    from llk_agents._learning.run_folder import read_recipe

    return read_recipe(folder)
