"""Describes what a model trains, in plain values, so that a run's record can hold it."""

import enum
import hashlib
import inspect
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from llk_agents.sb3.base_policy import OnLegalPairs
from llk_agents.sb3.keywords import OWN_KEYWORDS, has_extractor
from llk_env import Setup

_CHANGE_NO_LEARNING = {"env", "seed", "verbose", "device", "tensorboard_log", "stats_window_size"}
_SCHEDULES = ("learning_rate", "clip_range", "clip_range_vf")
_OF_A_SCALER = ("norm_obs", "norm_reward", "clip_obs", "clip_reward")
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
    for name in settings.keys() & _SCHEDULES:
        if callable(schedule := settings[name]):
            settings[name] = {"first": float(schedule(1.0)), "schedule": schedule}
    is_ours = isinstance(model.policy, OnLegalPairs) and not has_extractor(model.policy_kwargs)
    keywords = (OWN_KEYWORDS if is_ours else {}) | model.policy_kwargs
    settings |= {f"policy_kwargs[{key!r}]": each for key, each in keywords.items()}
    if scaler := model.get_vec_normalize_env():
        settings["VecNormalize"] = {name: getattr(scaler, name) for name in _OF_A_SCALER}
    for game in games[:1]:
        settings |= {f"the environment's {key}": each for key, each in game.values.items()}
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
