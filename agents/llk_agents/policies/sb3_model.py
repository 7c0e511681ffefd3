"""A model of stable-baselines3 as a policy, whatever its algorithm and network."""

import copy
import functools
import inspect
from typing import Any

import numpy as np
from gymnasium import spaces

from llk_agents.policies.critic import rating_by, rating_by_values, searching
from llk_agents.policies.learned import Learned
from llk_agents.policies.network import NetworkPolicy
from llk_agents.policies.on_samples import OnSamples
from llk_agents.policies.protocol import described
from llk_agents.policies.sb3_training import scaler_of
from llk_agents.tracks import NO_LOOKAHEAD
from llk_env import Task, offered_actions
from llk_env.core.actions import dense_masks
from llk_env.core.types import Array, Info


def is_model(value: Any) -> bool:
    """Whether a value is a model of stable-baselines3.

    It compares the names of classes, so it works where that library is not installed.
    """
    names = (f"{each.__module__}.{each.__name__}" for each in type(value).__mro__)
    return "stable_baselines3.common.base_class.BaseAlgorithm" in names


def model_policy(model: Any, env: Any, name: str, seed: int, budget: int | None = None) -> Any:
    """Makes the policy that plays an algorithm of stable-baselines3, or a `SavedModel`.

    With a `budget` of nodes, it searches. Only a model on `PairPolicy` can play another game than
    it learned.
    """
    task, learned = env.unwrapped.task, Learned.of_model(model)
    network = getattr(model.policy, "network", None)
    scores_pairs = hasattr(network, "logits_and_values")
    difference = learned.difference(task)
    if scores_pairs and (difference or budget) and _has_bare_spaces(env):
        policy = _on_a_game(network, task, f"{name} cannot play this game: {difference}")
        if budget:
            return searching(rating_by(policy.network, task, name, False), task, budget, seed)
        return OnSamples(policy, seed) if task.hidden and not policy.network.hidden else policy
    if misfit := _misfit(model.policy, env) or difference:
        raise ValueError(
            f"{name} cannot play this game: {misfit}. Give the wrappers that it was trained with "
            "(--wrapper; in Python, wrappers), and its id (--env; env_id) with the same arguments"
        )
    scaler = None if scores_pairs else scaler_of(model, name)
    if not budget:
        return ModelPolicy(model, env, scaler)
    has_value = hasattr(model.policy, "predict_values") and not hasattr(model.policy, "lstm_actor")
    if not (has_value and _has_bare_spaces(env)):
        raise ValueError(f"{name} cannot guide a search: it has no value for a bare board")
    values = functools.partial(_values, model.policy, scaler)
    return searching(rating_by_values(values, task, task.hidden), task, budget, seed)


def _values(policy: Any, scaler: Any, boards: Array) -> Array:
    import torch

    policy.set_training_mode(False)
    with torch.no_grad():
        seen, _ = policy.obs_to_tensor(scaler.normalize_obs(boards) if scaler else boards)
        return policy.predict_values(seen)[:, 0].cpu().numpy()


def _has_bare_spaces(env: Any) -> bool:
    game = env.unwrapped
    return (env.observation_space, env.action_space) == (game.observation_space, game.action_space)


def _on_a_game(network: Any, task: Task, refusal: str) -> NetworkPolicy:
    """Makes a policy of a network, for any game. As with a run, it follows that game's rules."""
    network = copy.copy(network)  # it shares the weights, and gets rules of its own
    network.rules = task.rules
    policy = _PairNetworkPolicy(network, task.rules)
    trial = np.zeros((1, *task.shape), np.int8)
    trial.flat[:2] = task.kinds
    try:
        policy.judge(trial, np.zeros((1, 1), np.int64))
    except (RuntimeError, ValueError, IndexError, AssertionError) as error:
        raise ValueError(f"{refusal}, on which its network fails: {described(error)}") from error
    return policy


class _PairNetworkPolicy(NetworkPolicy):
    def _boards(self, observations: Array, infos: Info) -> Array:
        return observations  # SB3 showed it no info, so it never learned to use `hidden_counts`

    def judge(self, boards: Array, legal: Array) -> Array:
        self.network.eval()  # as `predict` does
        return super().judge(boards, legal)


class ModelPolicy:
    """Plays a model's deterministic action. It passes masks if the model's `predict` takes them."""

    track = NO_LOOKAHEAD

    def __init__(self, model: Any, env: Any, scaler: Any) -> None:
        self._model = model
        self._action_count = int(env.action_space.n)
        self._takes_masks = "action_masks" in inspect.signature(model.predict).parameters
        self._scaler = scaler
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
        return f"it was made for observations of shape {theirs}, and this game's are {ours}"
    if network.action_space != env.action_space:
        return f"its actions are {network.action_space}, and this game's {env.action_space}"
    return None


def _shape_of(space: Any, channels_first: bool = False) -> Any:
    """A space's shape. With `channels_first`, a picture's is as stable-baselines3 transposes it."""
    if isinstance(space, spaces.Dict):
        return {key: _shape_of(each, channels_first) for key, each in space.items()}
    is_picture = space.dtype == np.uint8 and len(space.shape or ()) == 3
    return (space.shape[2], *space.shape[:2]) if channels_first and is_picture else space.shape
