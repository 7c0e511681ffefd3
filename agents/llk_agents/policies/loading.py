"""Builds a policy from its source."""

import os
import warnings
from typing import Any

import gymnasium as gym

from llk_agents.networks.catalog import NETWORKS, split_name
from llk_agents.networks.shipped import read_description
from llk_agents.policies.critic import rating_by, searching
from llk_agents.policies.learned import Learned
from llk_agents.policies.network import NetworkPolicy
from llk_agents.policies.on_samples import OnSamples
from llk_agents.policies.protocol import Policy, check_is_policy, loading
from llk_agents.policies.sb3_model import is_model, model_policy
from llk_agents.policies.scripted import SCRIPTED
from llk_agents.policies.sources import Source
from llk_env import LianLianKanEnv, Task
from llk_env.core import checks, extras


def make_policy(
    name: str | os.PathLike[str], env: gym.Env[Any, Any], seed: int = 0, *, device: str = "cpu"
) -> Policy:
    """Makes a callable `policy(observation, info) -> action` for an environment.

    `name` is one of `POLICIES`; `search@N` or `solver@N`, with a budget of N nodes; `rollout@N`,
    with N random games a move; a training run's folder; a zip of stable-baselines3; or
    `package.module:name` or `file.py:name`, where `name` is the policy itself, or a class that is
    built as `name(env, seed)`. `@N` after a network, a run or a zip searches with its value.
    `device` is where a network runs.
    """
    if not isinstance(name, str | os.PathLike) and not is_model(name):
        raise TypeError(f"name must be text or a path, got {checks.shown(name)}")
    if not isinstance(game := getattr(env, "unwrapped", None), LianLianKanEnv):
        raise TypeError(f"env must be a single LianLianKan environment, got {type(env).__name__}")
    source = Source.of(name).loaded()
    with source.imports():
        policy: Policy = build_policy(source, env, checks.integer("seed", seed, 0), device)
    warn_of_misfit(source, getattr(game.spec, "id", ""), game.task)
    return policy


def build_policy(source: Source, env: Any, seed: int, device: str) -> Any:
    """Builds the policy of a source that has been loaded."""
    if source.is_ours:
        return _our_policy(source, env, seed, device)
    if source.sort == "zip":
        from llk_agents.networks.base import device_named  # which loads torch

        source.model.policy.to(device_named(device))
        return model_policy(source.model, env, source.name, seed, source.budget)
    if source.model:
        return model_policy(source.model, env, f"the model {source.name}", seed)
    if not isinstance(source.found, type):
        return source.found
    with loading(source.name):
        policy = source.found(env, seed)
    check_is_policy(source.name, policy)
    return policy


def _our_policy(source: Source, env: Any, seed: int, device: str) -> Any:
    task = env.unwrapped.task
    path = source.weights(task)
    budget = [source.budget] if source.budget else []
    scripted: Any = None if path else SCRIPTED[source.name](task.rules, seed, *budget)
    # Such a policy reads only the mask, so it plays any game as it is.
    if scripted and not hasattr(scripted, "judge"):
        return scripted
    if env.action_space != env.unwrapped.action_space:
        raise ValueError(
            f"the policy {source.name!r} plays pairs, but a wrapper has made the actions "
            f"{env.action_space}; build it on, and play it in, the environment beneath"
        )
    if path is None:
        return OnSamples(scripted, seed) if task.hidden else scripted
    extras.require("train", "a policy with a network", "torch", "safetensors")
    from llk_agents.networks.weights import load_network

    network: Any = load_network(path, task, device)
    made = read_description(path)
    if not NETWORKS[split_name(made["network"])[0]].plays_other_games:
        learned = Learned.of_weights(made, "", task)._replace(hidden=None)
        if difference := learned.difference(task):
            raise ValueError(f"the MLP of {source.name} cannot play this game: {difference}")
    if not budget and (source.sort, source.name) != ("built in", "search"):
        policy = NetworkPolicy(network, task.rules)
        return OnSamples(policy, seed) if task.hidden and not network.hidden else policy
    return searching(rating_by(network, task, source.name), task, source.budget, seed)


def warn_of_misfit(source: Source, env_id: str, task: Task) -> None:
    """Warns if a network plays another size or other rules than it learned, or is unfinished."""
    learned = source.learned(env_id, task)
    if learned and (difference := learned._replace(hidden=None).difference(task)):
        warnings.warn(f"{source.name} plays another game: {difference}", stacklevel=3)
    if source.run and source.run.is_finished is False:
        warnings.warn(f"{source.name} is unfinished; its best weights so far play", stacklevel=3)
