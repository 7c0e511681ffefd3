"""Builds a policy from its name."""

import functools
import hashlib
import importlib
import importlib.util
import inspect
import os
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import gymnasium as gym

from llk_agents._scripted import SCRIPTED, Info, legal_actions
from llk_agents._shipped import NETWORKS, weights_path
from llk_env import LianLianKanEnv, _checks, _extras
from llk_env._checks import Array

Policy = Callable[[Array, dict[str, Any]], int]
POLICIES = (*SCRIPTED, *NETWORKS)


class PolicyError(ValueError):
    """A user's policy could not be built, raised, or returned something that is no action."""

    __module__ = "llk_agents"


def make_policy(name: str | os.PathLike[str], env: gym.Env[Any, Any], seed: int = 0) -> Policy:
    """A callable `policy(observation, info) -> action` for an environment.

    `name` is one of `POLICIES`, a training run's folder, `package.module:name` or `file.py:name`.
    There, `name` is the policy itself, or a class that is built as `name(env, seed)`.
    """
    if not isinstance(name, str | os.PathLike):
        raise TypeError(f"name must be text or a path, got {_checks.shown(name)}")
    game = getattr(env, "unwrapped", None)
    if not isinstance(game, LianLianKanEnv):
        raise TypeError(f"env must be a single LianLianKan environment, got {type(env).__name__}")
    seed = _checks.integer("seed", seed, 0)
    if isinstance(name, str) and name in SCRIPTED:
        policy: Policy = SCRIPTED[name](game, seed)
        return policy
    text = os.fspath(name)
    if name in NETWORKS:
        return NetworkPolicy(text, game)
    if os.path.isdir(text) or (text.endswith(".json") and os.path.isfile(text)):
        return NetworkPolicy(os.path.join(".", text), game)
    if ":" in text:
        return _users_policy(text, env, seed)
    raise ValueError(
        f"unknown policy {text!r}{_checks.suggestion(text, POLICIES)}: use {', '.join(POLICIES)}, "
        "a run's folder, package.module:name or file.py:name"
    )


class NetworkPolicy:
    """Plays the pair that a stored network rates best."""

    def __init__(self, name: str, env: LianLianKanEnv) -> None:
        shape = env.observation_space.shape or ()
        path = weights_path(name, shape, env.rules)
        _extras.require("train", f"the policy {name!r}", "torch", "safetensors")
        from llk_agents._learning.weights import load_network

        self._network = load_network(path, shape, env.rules)

    def ratings(self, observation: Array, info: Info) -> dict[int, float]:
        """A rating from 0 to 1 for each legal action."""
        legal = legal_actions(info)
        ratings = self._network.rate_alone(observation, legal)
        return dict(zip(legal.tolist(), ratings.tolist(), strict=True))

    def __call__(self, observation: Array, info: Info) -> int:
        ratings = self.ratings(observation, info)
        return max(ratings, key=ratings.__getitem__)


def described(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".splitlines()[0]


def _users_policy(text: str, env: gym.Env[Any, Any], seed: int) -> Policy:
    source, _, attribute = text.rpartition(":")
    if source.endswith(".py") and not os.path.isfile(source):
        raise PolicyError(f"policy {text!r}: there is no file {source}")
    try:
        module = _import_file(Path(source).resolve()) if source.endswith(".py") else _import(source)
        found = functools.reduce(getattr, attribute.split("."), module)
        policy: Any = found(env, seed) if inspect.isclass(found) else found
    except (Exception, SystemExit) as error:
        raise PolicyError(f"policy {text!r} could not be loaded: {described(error)}") from error
    if not callable(policy):
        raise PolicyError(f"policy {text!r} is {_checks.shown(policy)}, which cannot be called")
    return policy  # type: ignore[no-any-return]


def _import(name: str) -> ModuleType:
    # An installed command, unlike `python`, does not look in the current folder by itself.
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    return importlib.import_module(name)


def _import_file(path: Path) -> ModuleType:
    name = f"_llk_policy_{hashlib.sha256(os.fsencode(path)).hexdigest()[:12]}"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None  # as the name ends in .py
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # so that it can import the files beside it
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module


def checked_action(
    policy: Policy, env: gym.Env[Any, Any], observation: Array, info: dict[str, Any], where: str
) -> int:
    """Asks a policy for its action. `where` names the policy, the board and the step."""
    try:
        action = policy(observation, info)
    except (Exception, SystemExit) as error:
        raise PolicyError(f"{where}: it raised {described(error)}") from error
    try:
        return _checks.integer("its action", action, 0, int(env.action_space.n) - 1)  # type: ignore[attr-defined]
    except (TypeError, ValueError) as error:
        raise PolicyError(f"{where}: {error}") from None
