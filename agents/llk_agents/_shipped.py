"""Finds stored weights: those that ship in the package, or those of a run."""

import json
from pathlib import Path

from llk_env import Rules

FOLDER = Path(__file__).parent / "weights"
NETWORKS = ("ppo", "distilled")


def weights_path(name: str, shape: tuple[int, ...], rules: Rules) -> Path:
    """The description for a run's folder, or of the shipped network that fits the game best."""
    if name not in NETWORKS:
        path = Path(name) / "policy.json" if Path(name).is_dir() else Path(name)
        if not path.is_file():
            raise ValueError(f"{name} is not a run's folder: there is no {path}")
        return path
    distances = {}
    for path in sorted(FOLDER.glob(f"{name}-*.json")):
        made_for = json.loads(path.read_bytes())
        theirs = Rules(**made_for["rules"])
        if (theirs.gravity, theirs.max_turns) == (rules.gravity, rules.max_turns):
            rows, cols = made_for["shape"]
            distances[path] = abs(rows * cols - shape[0] * shape[1])
    if not distances:
        raise ValueError(
            f"{name!r} was not made for gravity={rules.gravity!r} with "
            f"max_turns={rules.max_turns}: it knows two turns, with gravity 'none' or 'down'. "
            "Train your own with llk train"
        )
    return min(distances, key=distances.__getitem__)
