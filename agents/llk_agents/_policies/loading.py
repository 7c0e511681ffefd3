"""Builds a policy from its name."""

import dataclasses
import hashlib
import os
import pkgutil
import re
import runpy
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

import gymnasium as gym

from llk_agents._networks.shipped import NETWORKS, weights_path
from llk_agents._policies.network import NetworkPolicy
from llk_agents._policies.on_samples import OnSamples
from llk_agents._policies.planner import MOST_NODES, SearchPolicy
from llk_agents._policies.protocol import Policy, PolicyError, described, is_policy
from llk_agents._policies.scripted import SCRIPTED
from llk_agents._tracks import ONE_MOVE
from llk_env import LianLianKanEnv, Task
from llk_env.toolkit import checks, extras

POLICIES = (*SCRIPTED, *NETWORKS, "search")
_MASK_ONLY = ("random", "first")


def make_policy(
    name: str | os.PathLike[str], env: gym.Env[Any, Any], seed: int = 0, *, device: str = "cpu"
) -> Policy:
    """A callable `policy(observation, info) -> action` for an environment.

    `name` is one of `POLICIES`; `search@N` or `solver@N`, with a budget of N nodes; `rollout@N`,
    with N random games a move; a training run's folder, or `FOLDER@N` to search with its network;
    `package.module:name` or `file.py:name`. There, `name` is the policy itself, or a class that is
    built as `name(env, seed)`. `device` is where a network of ours runs.
    """
    if not isinstance(name, str | os.PathLike):
        raise TypeError(f"name must be text or a path, got {checks.shown(name)}")
    game = getattr(env, "unwrapped", None)
    if not isinstance(game, LianLianKanEnv):
        raise TypeError(f"env must be a single LianLianKan environment, got {type(env).__name__}")
    seed, text = checks.integer("seed", seed, 0), os.fspath(name)
    if is_users(name):
        return _users_policy(text, env, seed)
    if name not in _MASK_ONLY and env.action_space != game.action_space:
        raise ValueError(
            f"the policy {text!r} plays pairs, but a wrapper has made the actions "
            f"{env.action_space}; build it on, and play it in, the environment beneath"
        )
    task, (base, *budget) = game.task, _parts(name)
    policy: Any
    if path := stored_weights(name, task):
        extras.require("train", "a policy with a network", "torch", "safetensors")
        from llk_agents._networks.weights import load_network

        network: Any = load_network(path, task, device)
        if not budget and name != "search":
            policy = NetworkPolicy(network, task.rules)
            return OnSamples(policy, seed) if task.hidden and not network.hidden else policy
        if network.track != ONE_MOVE or network.hidden:
            raise ValueError(
                f"{base} cannot guide a search: its network does not rate whole boards"
            )
        policy = SearchPolicy(task, network.chances, *budget)
        policy.reseed(seed)
        return policy
    if isinstance(name, str) and base in (("rollout", "solver") if budget else SCRIPTED):
        policy = SCRIPTED[base](task.rules, seed, *budget)
        return OnSamples(policy, seed) if task.hidden and name not in _MASK_ONLY else policy
    raise ValueError(
        f"unknown policy {text!r}{checks.suggestion(text, POLICIES)}: use {', '.join(POLICIES)}, "
        "a run's folder, package.module:name or file.py:name"
    )


def stored_weights(name: str | os.PathLike[str], task: Task) -> Path | None:
    """The description of the network that a name stands for, if it stands for one."""
    base, *budget = _parts(name)
    if isinstance(name, str) and (base == "search" or (base in SCRIPTED and not budget)):
        whole = dataclasses.replace(task, hidden=False)
        return weights_path("distilled", whole, any_rules=True) if base == "search" else None
    if name in NETWORKS:
        return weights_path(base, task)
    return (
        weights_path(os.path.join(".", base), task) if _is_run(base) and base != "solver" else None
    )


def is_users(name: str | os.PathLike[str]) -> bool:
    """Whether a name stands for the user's own code."""
    text = os.fspath(name)
    return ":" in text and not _is_run(text) and not _is_run(text.rpartition("@")[0])


def names_a_class(name: str | os.PathLike[str], policy: Any) -> bool:
    """Whether `make_policy` built this policy from a class of the user's."""
    if not is_users(name):
        return False
    source, _, attribute = os.fspath(name).rpartition(":")
    return pkgutil.resolve_name(f"{_module_name(source)}:{attribute}") is not policy


def _module_name(source: str) -> str:
    if not source.endswith(".py"):
        return source
    return f"_llk_policy_{hashlib.sha256(os.fsencode(Path(source).resolve())).hexdigest()[:12]}"


def _is_run(text: str) -> bool:
    return os.path.isdir(text) or (text.endswith(".json") and os.path.isfile(text))


def _parts(name: str | os.PathLike[str]) -> tuple[Any, ...]:
    """The name without "@N", and then N, if it has one."""
    base, at, digits = (text := os.fspath(name)).rpartition("@")
    if not at or _is_run(text):
        return (text,)
    nodes = int(digits) if re.fullmatch(r"[0-9](_?[0-9]){0,20}", digits) else digits
    return base, checks.integer(f"the N of {base}@N", nodes, 1, MOST_NODES)


def _users_policy(text: str, env: gym.Env[Any, Any], seed: int) -> Policy:
    try:
        found = users_object(text)
        policy: Policy = found(env, seed) if isinstance(found, type) else found
    except (Exception, SystemExit) as error:
        raise PolicyError(f"policy {text!r} could not be loaded: {described(error)}") from error
    if not is_policy(policy):
        raise PolicyError(f"policy {text!r} is {checks.shown(policy)}, which cannot be called")
    return policy


def users_object(text: str) -> Any:
    """What `package.module:name` or `file.py:name` stands for."""
    source, _, attribute = text.rpartition(":")
    if "@" in attribute:
        raise ValueError(
            "@N goes with search, solver, rollout or a run; for your own rating, use SearchPolicy"
        )
    folder = Path.cwd()  # where an installed command, unlike `python`, does not look by itself
    if source.endswith(".py"):
        if not os.path.isfile(source):
            raise FileNotFoundError(f"there is no file {source}")
        folder = Path(source).resolve().parent
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    if source.endswith(".py"):
        # Entered as a module, so that what it defines can be pickled.
        name = _module_name(source)
        sys.modules[name] = ModuleType(name)
        vars(sys.modules[name]).update(runpy.run_path(source, run_name=name))
    return pkgutil.resolve_name(f"{_module_name(source)}:{attribute}")
