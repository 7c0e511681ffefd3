"""What a model of stable-baselines3 shows of its training: how long it was, and what it saw."""

import contextlib
import copy
import dataclasses
import functools
import hashlib
import operator
from typing import Any

import numpy as np
from gymnasium import spaces

from llk_agents.runs.record import Run, of_stamp
from llk_agents.runs.zips import STAMP
from llk_env import Setup
from llk_env.envs.used_boards import UsedBoards


def counted_steps(model: Any) -> int | None:
    """The training steps behind a model's weights, or None if nobody counted them all.

    Our policies count their own. For another policy, the count of a `ValidCallback` holds for as
    long as the weights are those that it counted for.
    """
    if hasattr(model.policy, "counted_steps"):
        return model.policy.counted_steps
    stamp = getattr(model, STAMP, {})
    return stamp["steps"] if stamp.get("weights") == weights_checksum(model) else None


def weights_checksum(model: Any) -> str:
    import torch

    digest = hashlib.sha256()
    for each in model.policy.state_dict().values():
        if isinstance(each, torch.Tensor):
            digest.update(each.cpu().flatten().contiguous().view(torch.uint8).numpy().tobytes())
    return digest.hexdigest()


def training_games(model: Any) -> tuple[list[Setup], UsedBoards]:
    """Asks a model's environments, where they are ours, for their games and their boards."""
    answers = []
    with contextlib.suppress(NotImplementedError):  # as some libraries' environments answer
        is_open = model.env is not None and not getattr(model.env.unwrapped, "closed", False)
        if is_open and model.env.has_attr("training_record"):
            answers = model.env.env_method("training_record")
    # The boards of a batch give one and the same answer.
    setups = list(dict.fromkeys(setup for setup, _ in answers))
    used = dict.fromkeys(used for _, used in answers)
    return setups, functools.reduce(operator.or_, used, UsedBoards())


def run_of(model: Any, name: str) -> Run:
    """What a model that is at hand shows of its training."""
    run = of_stamp(name, getattr(model, STAMP, {})) or Run(name)
    return dataclasses.replace(run, used=run.trained_on | training_games(model)[1])


def only_for_playing(model: Any) -> Any:
    """Copies a model whose scale has been checked, less all that cannot go to another process."""
    light = copy.copy(model)
    for name in ("env", "_logger", "rollout_buffer", "replay_buffer", "_last_original_obs"):
        setattr(light, name, None)
    return light


def observations_scaled(model: Any) -> float:
    """How many observations a model's `VecNormalize` has taken its scale from; 0 without one."""
    scaler = model.get_vec_normalize_env()
    if scaler is None or not scaler.norm_obs:
        return 0
    moments = scaler.obs_rms.values() if isinstance(scaler.obs_rms, dict) else [scaler.obs_rms]
    return float(max(each.count for each in moments))


def scaler_of(model: Any, name: str) -> Any:
    """The `VecNormalize` that scales a model's observations, or None if it saw them as they are."""
    scaler = model.get_vec_normalize_env()
    if scaler is not None and not scaler.norm_obs:
        scaler = None
    if _has_lost_its_scale(model, scaler):
        raise ValueError(
            f"{name} may have learned from observations that VecNormalize scaled, and does not "
            "hold that scale. If it did, load it with env=VecNormalize.load(...), and evaluate "
            "that model. If it did not, evaluate its zip, or a function that calls its predict"
        )
    return scaler


def _has_lost_its_scale(model: Any, scaler: Any) -> bool:
    if scaler is not None:
        return bool(observations_scaled(model) < scaler.num_envs + 1 and model.num_timesteps)
    # SB3 keeps this under VecNormalize; its off-policy algorithms keep it without one too.
    if getattr(model, "_last_original_obs", None) is None:
        return False
    if model._last_obs is None:  # `load` has given it another environment
        return model.get_vec_normalize_env() is None
    return model.env is None and not _is_unscaled(model._last_obs, model.observation_space)


def _is_unscaled(observations: Any, space: Any) -> bool:
    """Whether observations are as the environment gave them.

    Scaled ones hold negative fractions.
    """
    if isinstance(space, spaces.Dict):
        return all(_is_unscaled(observations[key], each) for key, each in space.items())
    values = np.asarray(observations)
    is_whole = np.array_equal(values, values.round())
    return values.dtype == space.dtype and bool(is_whole or values.min() >= 0)
