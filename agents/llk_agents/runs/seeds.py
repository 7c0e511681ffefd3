"""A folder of seeds: the runs of one method, in `seed-0`, `seed-1` and so on."""

import re
from collections.abc import Iterable
from pathlib import Path

from llk_agents.runs import folder as run_folder
from llk_agents.runs.recipe import Recipe, first_difference
from llk_env.core.writing import write_json

PLAN = "unfinished.json"  # the seeds and their recipe, for as long as some are still to be trained


def numbered_folders(folder: Path) -> dict[int, Path]:
    """All that lies in a folder under a name like `seed-0`, by that number."""
    names = (re.fullmatch(r"seed-(0|[1-9]\d*)", path.name) for path in folder.glob("seed-*"))
    return dict(sorted((int(found[1]), folder / found[0]) for found in names if found))


def seed_folders(folder: Path) -> dict[int, Path]:
    """The folder of each run or planned run, by its seed. It is empty for any other folder."""
    if (folder / run_folder.POLICY).exists():
        return {}
    seeds = set(_planned(folder))
    for seed, path in numbered_folders(folder).items():
        if run_folder.is_run(path) or (path / run_folder.POLICY).exists():
            seeds.add(seed)
    return {seed: folder / f"seed-{seed}" for seed in sorted(seeds)}


def _planned(folder: Path) -> list[int]:
    return run_folder.read_settings(folder, PLAN)["seeds"] if (folder / PLAN).exists() else []


def write_plan(folder: Path, recipe: Recipe, seeds: Iterable[int]) -> None:
    planned = sorted({*seeds, *_planned(folder)})
    write_json(folder / PLAN, run_folder.settings_of(recipe) | {"seeds": planned})


def unfinished_seeds(folder: Path) -> list[int]:
    planned = _planned(folder)
    recipe = run_folder.read_settings(folder, PLAN)["recipe"] if planned else None
    return [
        seed
        for seed, path in seed_folders(folder).items()
        if not run_folder.is_finished(path, recipe if seed in planned else None)
    ]


def check_one_method(folder: Path) -> None:
    """Raises unless a folder's seeds are all finished and share one recipe, so that they can be
    averaged.
    """
    if unfinished := unfinished_seeds(folder):
        raise ValueError(
            f"{folder / f'seed-{unfinished[0]}'} is unfinished, so it cannot count as a run. "
            f"Finish it with: llk train --out {folder} --resume; "
            "or name the finished seeds' folders"
        )
    runs = [path for path in seed_folders(folder).values() if run_folder.is_run(path)]
    recipes = [run_folder.comparable(run_folder.read_settings(path)) for path in runs]
    for path, recipe in zip(runs, recipes, strict=True):
        if difference := first_difference(recipe, recipes[0], "seed"):
            raise ValueError(
                f"{folder} holds more than one method, so name each run's folder. Unlike "
                f"{runs[0].name}, {path.name} was not trained with {difference}"
            )
