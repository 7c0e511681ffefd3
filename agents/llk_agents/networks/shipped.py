"""Finds stored weights: those that ship in the package, or those of a run."""

import contextlib
import json
from pathlib import Path
from typing import Any

from llk_agents.networks.catalog import SHIPPED_TRACKS, split_name
from llk_agents.upgrades.runs import upgraded_weights
from llk_env import Rules, Task
from llk_env.core.reading import UNREADABLE, read_stored

FOLDER = Path(__file__).parents[1] / "weights"
VERSION = 1


def read_description(path: Path) -> dict[str, Any]:
    """Reads the JSON file that describes some weights."""
    return upgraded_weights(read_stored(path, VERSION))


def tensor_file(description: Path) -> Path | None:
    """The file that a description of weights names, if it can be read."""
    with contextlib.suppress(*UNREADABLE):
        named = description.with_name(json.loads(description.read_bytes())["tensors"])
        return named if named.suffix == ".safetensors" else None
    return None


def weights_path(name: str, task: Task) -> Path:
    """The JSON file that describes some weights.

    `name` is a run's folder, or a shipped name, which means the shipped network that fits the game
    best.
    """
    if name not in SHIPPED_TRACKS:
        path = Path(name) / "policy.json" if Path(name).is_dir() else Path(name)
        if not path.is_file():
            raise ValueError(
                f"{name} is not a run's folder: it has no policy.json, no best.zip, and no "
                "folders named seed-0, seed-1 and so on"
            )
        return path
    distances = {}
    rules = task.rules
    for path in sorted(FOLDER.glob(f"{name}-*.json")):
        made_for = read_description(path)
        theirs = Rules(**made_for["rules"])
        rows, cols = made_for["shape"]
        _, hidden = split_name(made_for["network"])
        if hidden and not task.hidden:
            continue
        distances[path] = (
            (theirs.gravity, theirs.max_turns) != (rules.gravity, rules.max_turns),
            theirs.gravity != rules.gravity,
            hidden != task.hidden,
            theirs.moves_tiles != rules.moves_tiles,
            # What `raw` learned with downward gravity carries over best to other rules.
            name == "raw" and theirs.gravity != "down",
            abs(rows * cols - task.shape[0] * task.shape[1]),
        )
    return min(distances, key=distances.__getitem__)
