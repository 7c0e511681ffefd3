"""The published figures: every policy on every id, and learning curves."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from llk_agents import _shipped
from llk_agents._evaluation import evaluate
from llk_agents._plots import Curve
from llk_env._config import make_config


def baseline_rows(
    env_ids: Sequence[str], policies: Sequence[str], boards: str, **options: Any
) -> Iterator[dict[str, Any]]:
    """Each policy's result on each id. A network's also says what it was trained on."""
    for env_id in env_ids:
        config = make_config({"preset": env_id})
        for result in evaluate(policies, env_id, boards=boards, **options).results:
            if result["policy"] in _shipped.NETWORKS:
                path = _shipped.weights_path(result["policy"], config.shape, config.rules)
                made = json.loads(path.read_bytes())
                result |= {"trained_on": made["env"], "training_steps": made["progress"]["steps"]}
            yield {"env": env_id, **result}


def curves(source: str) -> list[Curve]:
    """The learning curve of a run's folder, or those of all shipped networks of a name."""
    if source in _shipped.NETWORKS:
        paths = [(source, path, path) for path in sorted(_shipped.FOLDER.glob(f"{source}-*.json"))]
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
