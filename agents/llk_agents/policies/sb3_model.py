"""A model of stable-baselines3 as a policy, whatever its algorithm and network."""

import inspect
import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from llk_agents.tracks import NO_LOOKAHEAD
from llk_env import offered_actions
from llk_env.core import extras
from llk_env.core.actions import dense_masks
from llk_env.core.types import Array, Info


def is_model(value: Any) -> bool:
    """Told by name, so that nobody need have stable-baselines3 to ask."""
    names = (f"{each.__module__}.{each.__name__}" for each in type(value).__mro__)
    return "stable_baselines3.common.base_class.BaseAlgorithm" in names


def steps_in_zip(path: Path) -> int:
    """How long its model was trained. This runs none of the zip's code."""
    try:
        with zipfile.ZipFile(path) as archive:
            data = json.loads(archive.read("data"))
        return int(data["num_timesteps"])
    except (zipfile.BadZipFile, KeyError, ValueError, TypeError) as error:
        raise ValueError(f"{path} is no zip of stable-baselines3: {error}") from None


def network_in_zip(path: Path, device: str) -> Any:
    """A zip does not say which algorithm wrote it, but its policy can play alone."""
    extras.require("train", "a zip of stable-baselines3")
    import torch
    from stable_baselines3.common.save_util import load_from_zip_file

    from llk_agents.networks.base import device_named

    steps_in_zip(path)
    data, parameters, _ = load_from_zip_file(path, device="cpu")
    assert data is not None
    last = data.get("_last_obs")
    space = data["observation_space"]
    was_normalized = data.get("_last_original_obs") is not None
    if was_normalized and isinstance(last, np.ndarray) and last.dtype != space.dtype:
        raise ValueError(
            f"{path} learned from observations that VecNormalize scaled, and does not hold the "
            "scale. Load it with its VecNormalize, and give evaluate the model"
        )
    network_class = data["policy_class"]
    options = dict(data["policy_kwargs"])
    if "lr_schedule" in inspect.signature(network_class).parameters:
        options["lr_schedule"] = lambda _: 0.0
    with torch.random.fork_rng([]):  # its first weights are random, and are not used
        network = network_class(space, data["action_space"], **options)
    network.load_state_dict(parameters["policy"])
    return network.to(device_named(device))


class ModelPolicy:
    """Plays what `predict` names deterministically, with masks if it takes them."""

    track = NO_LOOKAHEAD

    def __init__(self, model: Any, env: Any, name: str) -> None:
        """`model` is an algorithm, or the network of one."""
        if misfit := _misfit(getattr(model, "policy", model), env):
            raise ValueError(f"{name} cannot play this game: {misfit}")
        self._model = model
        self._action_count = int(env.action_space.n)
        self._takes_masks = "action_masks" in inspect.signature(model.predict).parameters
        self._scaler = model.get_vec_normalize_env() if is_model(model) else None
        self._memories: dict[int, Any] = {}  # by game, for a recurrent network

    def __call__(self, observation: Any, info: Info) -> int:
        def stacked(values: Any) -> Any:
            if isinstance(values, dict):
                return {key: stacked(each) for key, each in values.items()}
            return np.asarray(values)[None]

        return int(self.act_batch(stacked(observation), stacked(info))[0])

    def act_batch(self, observations: Any, infos: Info) -> Array:
        options: dict[str, Any] = {"deterministic": True}
        if self._takes_masks:
            options["action_masks"] = dense_masks(offered_actions(infos), self._action_count)
        games = np.asarray(infos.get("game", [0])).tolist()
        if all(game in self._memories for game in games) and np.all(infos.get("move", 1)):
            parts = zip(*(self._memories[game] for game in games), strict=True)
            options["state"] = tuple(np.stack(part, axis=1) for part in parts)
        if self._scaler:
            observations = self._scaler.normalize_obs(observations)
        actions, state = self._model.predict(observations, **options)
        if state is not None:
            self._memories = {
                game: [one[:, row] for one in state] for row, game in enumerate(games)
            }
        return np.asarray(actions)


def _misfit(network: Any, env: Any) -> str | None:
    theirs, ours = _shape_of(network.observation_space), _shape_of(env.observation_space)
    if theirs not in (ours, _shape_of(env.observation_space, channels_first=True)):
        return (
            f"it was made for observations of shape {theirs}, and this game's are {ours}. "
            "Give the id and the wrappers that it was trained with"
        )
    if network.action_space != env.action_space:
        return f"its actions are {network.action_space}, and this game's {env.action_space}"
    return network.misfit(env.unwrapped.task) if hasattr(network, "misfit") else None


def _shape_of(space: Any, channels_first: bool = False) -> Any:
    """Stable-baselines3 turns pictures round."""
    if isinstance(space, spaces.Dict):
        return {key: _shape_of(each, channels_first) for key, each in space.items()}
    is_picture = space.dtype == np.uint8 and len(space.shape or ()) == 3
    return (space.shape[2], *space.shape[:2]) if channels_first and is_picture else space.shape
