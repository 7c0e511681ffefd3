"""A folder of seeds: the runs of one method, in `seed-0`, `seed-1` and so on."""

import re
from collections.abc import Iterable
from pathlib import Path

from llk_agents.runs import folder as run_folder
from llk_agents.runs.recipe import Recipe
from llk_env.core.writing import write_json

PLAN = "unfinished.json"  # the seeds and their recipe, for as long as some are still to be trained


def seed_of(folder: Path) -> int | None:
    """The number in a name like `seed-0`, or None for any other name."""
    found = re.fullmatch(r"seed-([0-9]+)", folder.name)
    return int(found[1]) if found else None


def numbered_folders(folder: Path) -> dict[int, Path]:
    """All that lies in a folder under a name like `seed-0`, by that number."""
    numbered: dict[int, Path] = {}
    for path in folder.glob("seed-*"):
        if (seed := seed_of(path)) is not None and numbered.setdefault(seed, path) != path:
            raise ValueError(f"{path} and {numbered[seed].name} are the same seed; rename one")
    return dict(sorted(numbered.items()))


def seed_folders(folder: Path) -> dict[int, Path]:
    """The folder of each seed that `llk train` has begun or planned in a folder of seeds."""
    if (folder / run_folder.POLICY).exists():
        return {}
    seeds = {seed: folder / f"seed-{seed}" for seed in _planned(folder)}
    for seed, path in numbered_folders(folder).items():
        if run_folder.is_run(path) or (path / run_folder.POLICY).exists():
            seeds[seed] = path
    return dict(sorted(seeds.items()))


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
