"""Describes what a model trains, in plain values, so that a run's record can hold it."""

import enum
import hashlib
import inspect
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from llk_env import Setup
from llk_env.tasks.arguments import ONLY_FOR_SHOW

_CHANGE_NO_LEARNING = {"env", "seed", "verbose", "device", "tensorboard_log", "stats_window_size"}
_DEEPEST = 4


def settings_of(model: Any, games: Sequence[Setup]) -> dict[str, Any]:
    """Lists the algorithm, the policy, their settings, and the games that the model trains in."""
    names = [
        name
        for each in type(model).__mro__
        for name in inspect.signature(vars(each).get("__init__", lambda: None)).parameters
        if name in vars(model) and name not in {*_CHANGE_NO_LEARNING, "policy", "policy_kwargs"}
    ]
    settings = {"algorithm": type(model), "policy": model.policy_class, "n_envs": model.n_envs}
    settings |= {name: getattr(model, name) for name in names}
    settings |= {f"policy_kwargs[{key!r}]": each for key, each in model.policy_kwargs.items()}
    for game in games[:1]:
        arguments = {key: each for key, each in game.changes.items() if key not in ONLY_FOR_SHOW}
        settings |= {f"the environment's {key}": each for key, each in arguments.items()}
    return {name: _described(value) for name, value in settings.items()}


def _described(value: Any, depth: int = 0) -> Any:
    """Turns a setting into JSON. Code is known only by its name, and an array by its checksum."""
    if isinstance(value, np.ndarray):
        return f"an array with checksum {hashlib.sha256(value.tobytes()).hexdigest()[:8]}"
    if isinstance(value, np.generic | enum.Enum):
        return _described(value.item() if isinstance(value, np.generic) else value.value, depth)
    if isinstance(value, str | int | float | None):
        return value
    if hasattr(value, "__qualname__") or depth == _DEEPEST:
        return getattr(value, "__qualname__", type(value).__name__)
    if isinstance(value, Mapping):
        return {str(key): _described(each, depth + 1) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_described(each, depth + 1) for each in value]
    fields = {key: each for key, each in getattr(value, "__dict__", {}).items() if key[0] != "_"}
    return {type(value).__name__: _described(fields, depth + 1)}
