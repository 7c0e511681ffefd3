"""Puts a finished run's best weights into the package: python tools/ship_weights.py RUN."""

import dataclasses
import sys
from pathlib import Path

from llk_agents.networks import shipped, weights
from llk_agents.networks.catalog import NETWORKS
from llk_agents.runs import folder as run_folder
from llk_agents.runs.recipe import method_of


def ship(folder: Path) -> Path:
    recipe = run_folder.read_recipe(folder)
    tensors, description = weights.load(folder / run_folder.POLICY)
    _, checkpoint = weights.load(folder / run_folder.CHECKPOINT)
    about = {key: description[key] for key in description if key not in ("tensors", "sha256")}
    about |= {"recipe": dataclasses.asdict(recipe), "progress": checkpoint["progress"]}
    name = NETWORKS[method_of(recipe).network].shipped_as
    if name is None:
        raise ValueError(f"the table of networks has no shipped name for {recipe.network}")
    target = shipped.FOLDER / f"{name}-{recipe.env}.json"
    weights.save(target, tensors, about)
    return target


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        print(ship(Path(argument)))
