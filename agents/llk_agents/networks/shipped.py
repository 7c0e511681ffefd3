"""Finds stored weights: those that ship in the package, or those of a run."""

import contextlib
import json
from pathlib import Path

from llk_agents.networks.catalog import is_for_hidden_tiles
from llk_env import Rules, Task
from llk_env.core.reading import UNREADABLE, read_stored

FOLDER = Path(__file__).parents[1] / "weights"
NETWORKS = ("ppo", "distilled", "raw")


class UnfitError(ValueError):
    """No shipped network of a name was made for a game's rules."""


def tensor_file(description: Path) -> Path | None:
    """The file that a description of weights names, if it can be read."""
    with contextlib.suppress(*UNREADABLE):
        named = description.with_name(json.loads(description.read_bytes())["tensors"])
        return named if named.suffix == ".safetensors" else None
    return None


def weights_path(name: str, task: Task, any_rules: bool = False) -> Path:
    """The description for a run's folder, or of the shipped network that fits the game best.

    `raw` knows no rule, so it plays under any. With `any_rules`, so does the nearest of the others.
    """
    if name not in NETWORKS:
        path = Path(name) / "policy.json" if Path(name).is_dir() else Path(name)
        if not path.is_file():
            raise ValueError(f"{name} is not a run's folder: there is no {path}")
        return path
    distances = {}
    known = set()
    rules = task.rules
    for path in sorted(FOLDER.glob(f"{name}-*.json")):
        made_for = read_stored(path)
        theirs = Rules(**made_for["rules"])
        rows, cols = made_for["shape"]
        hidden = is_for_hidden_tiles(made_for["network"])
        if hidden and not task.hidden:
            continue
        known.add(repr(theirs.gravity))
        distances[path] = (
            (theirs.gravity, theirs.max_turns) != (rules.gravity, rules.max_turns),
            theirs.gravity != rules.gravity,
            hidden != task.hidden,
            theirs.moves_tiles != rules.moves_tiles,
            name == "raw" and theirs.gravity != "down",  # which carries over best to other rules
            abs(rows * cols - task.shape[0] * task.shape[1]),
        )
    nearest = min(distances, key=distances.__getitem__)
    if distances[nearest][0] and not (any_rules or name == "raw"):
        raise UnfitError(
            f"{name!r} was not made for gravity={rules.gravity!r} with "
            f"max_turns={rules.max_turns}: it knows two turns, with gravity "
            f"{' or '.join(sorted(known))}. Train your own with llk train"
        )
    return nearest
