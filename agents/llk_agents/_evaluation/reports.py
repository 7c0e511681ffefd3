"""What stored networks say of their training."""

import json
from pathlib import Path
from typing import Any

from llk_agents._evaluation.plots import Curve
from llk_agents._networks import shipped
from llk_env import Task


def with_training(result: dict[str, Any]) -> dict[str, Any]:
    """A shipped network's result on an id, with what it was trained on."""
    if result["policy"] not in shipped.NETWORKS:
        return result
    task = Task.from_id(result["env"])
    made = json.loads(shipped.weights_path(result["policy"], task).read_bytes())
    return result | {"trained_on": made["env"], "training_steps": made["progress"]["steps"]}


def curves(source: str) -> list[Curve]:
    """The learning curve of a run's folder, or those of all shipped networks of a name."""
    if source in shipped.NETWORKS:
        paths = [(source, path, path) for path in sorted(shipped.FOLDER.glob(f"{source}-*.json"))]
    else:
        folder = Path(source)
        paths = [(folder.resolve().name, folder / "policy.json", folder / "checkpoint.json")]
    found = []
    for label, policy, checkpoint in paths:
        try:
            env = json.loads(policy.read_bytes())["env"]
            progress = json.loads(checkpoint.read_bytes())["progress"]
            found.append(Curve(env, label, progress["history"], progress["baselines"]))
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise ValueError(f"{source} is not a run's folder: {error}") from None
    return found
