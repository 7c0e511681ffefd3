"""What a model of stable-baselines3 shows of its training: how long it was, and what it saw."""

import math
from typing import Any

import numpy as np
from gymnasium import spaces

STAMP = "llk_training"  # the attribute in which a `ValidCallback` counts a model's steps


def steps_of(model: Any) -> tuple[int | None, int | None]:
    """The steps of its whole training, and those up to these weights. None if they are unknown."""
    if record := getattr(model, "record", None):
        return record["training_steps"], record["checkpoint_steps"]
    steps = counted_steps(model)
    return steps, steps


def counted_steps(model: Any) -> int | None:
    """A model's training steps, or None if it has lost count.

    `num_timesteps` starts again at each `learn`, but the optimizer's count of updates goes on. So
    if the optimizer has made more updates than the steps explain, some steps went uncounted.
    """
    stamp = getattr(model, STAMP, {})
    if (stamp.get("num_timesteps"), stamp.get("updates")) == (model.num_timesteps, updates(model)):
        return stamp["steps"] if stamp["is_whole"] else None
    return model.num_timesteps if updates(model) <= _most_updates(model) else None


def updates(model: Any) -> int:
    moments = model.get_parameters().get("policy.optimizer", {}).get("state", {}).values()
    return max((int(each.get("step", 0)) for each in moments), default=0)


def _most_updates(model: Any) -> float:
    if hasattr(model, "train_freq"):
        is_by_steps = model.train_freq.unit.value == "step"
        round_size = model.n_envs * (model.train_freq.frequency if is_by_steps else 1)
        each_round = model.gradient_steps if model.gradient_steps >= 0 else round_size
    else:
        round_size = model.n_envs * getattr(model, "n_steps", 1)
        batches = math.ceil(round_size / getattr(model, "batch_size", round_size))
        each_round = batches * getattr(model, "n_epochs", getattr(model, "n_critic_updates", 1))
    return float(math.ceil(model.num_timesteps / round_size) * each_round)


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
        counts = scaler.obs_rms.values() if isinstance(scaler.obs_rms, dict) else [scaler.obs_rms]
        is_new = max(each.count for each in counts) < scaler.num_envs + 1
        return bool(is_new and model.num_timesteps)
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
