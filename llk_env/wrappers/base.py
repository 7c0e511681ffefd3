"""The two shells of every wrapper: for one game, and for a batch. A `View` holds the logic."""

import functools
import inspect
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from gymnasium.utils import RecordConstructorArgs
from gymnasium.vector import VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space

from llk_env.core import checks
from llk_env.core.types import HIDDEN, Array, Info

Seen = tuple[Any, Info]  # an observation with its info; in a batch, each value has a first axis
Step = tuple[Any, Any, Any, Any, Info]
Wrapper = Callable[[Any], Any]
_PICKLE_VERSION = 1


class View:
    """A wrapper's logic, written once. Its methods take one game, or a batch of them."""

    space: Any  # of one observation
    action_space: Any = None  # of one game, if it changes the actions
    saved: tuple[str, ...] = ()  # the attributes that a pickle keeps

    def action_masks(self, shell: "Shell") -> Array:
        return masks_of(shell.env)

    def observation(self, observation: Any, info: Info) -> Any:
        raise NotImplementedError

    def show(self, observation: Any, info: Info) -> Seen:
        return self.observation(observation, info), info

    def show_ended(self, observation: Any, info: Info, index: int) -> Seen:
        """Shows the last view of one board that a same-step reset has replaced."""
        return self.show(observation, info)

    def restart(self, which: Array | bool) -> None:
        """Hears that these games begin anew."""

    def step(self, shell: "Shell", action: Any, acting: Array | bool) -> Step:
        """Steps what lies beneath the shell. The actions that are not `acting` may be anything."""
        return shell.env.step(action)


def layers_of(env: Any) -> Iterator[Any]:
    """Yields each layer, from the outermost wrapper to the environment itself."""
    yield env
    if isinstance(env, gym.Wrapper | VectorWrapper):
        yield from layers_of(env.env)


def wrapped(env: Any, wrappers: Sequence[Wrapper]) -> Any:
    """Applies wrappers to a single or a vector environment. The first is the innermost."""
    if not isinstance(wrappers, Sequence) or not all(map(callable, wrappers)):
        raise TypeError(f"wrappers must be a list of wrappers, got {checks.shown(wrappers)}")
    return functools.reduce(_wrap_batch if isinstance(env, VectorEnv) else _wrap, wrappers, env)


def _wrap(env: Any, wrapper: Wrapper) -> Any:
    return wrapper(env)


def _wrap_batch(envs: Any, wrapper: Any) -> Any:
    """Refuses a wrapper that is made for one environment, and names what to use instead."""
    kind = wrapper.func if isinstance(wrapper, functools.partial) else wrapper
    if not (isinstance(kind, type) and issubclass(kind, gym.Wrapper)) or issubclass(kind, Shell):
        try:
            if isinstance(outer := wrapper(envs), VectorEnv):
                return outer
            kind = type(outer)
        except (TypeError, AssertionError) as error:
            if "gymnasium.Env" not in str(error):  # as Gymnasium says that it got no single one
                raise
    counterpart = "gymnasium.vector.VectorWrapper"
    for base in reversed(getattr(kind, "__mro__", ())):
        if hasattr(gym.vector, f"Vector{base.__name__}"):
            counterpart = f"gymnasium.vector.Vector{base.__name__}"
        elif hasattr(gym.wrappers.vector, base.__name__):
            counterpart = f"gymnasium.wrappers.vector.{base.__name__}"
    raise TypeError(
        f"{getattr(kind, '__name__', kind)} wraps a single environment, but this is a batch. Use a "
        f"{counterpart}; or wrap each environment, with make_vec_env of stable-baselines3"
    )


def is_ours(wrapper_class: type) -> bool:
    """Whether it is one of our wrappers, and not a subclass that a user has made of one."""
    return wrapper_class.__module__ == "llk_env.wrappers"


def spaces_of(env: Any) -> tuple[Any, Any]:
    """The observation and action spaces of one game."""
    if isinstance(env, VectorEnv):
        return env.single_observation_space, env.single_action_space
    return env.observation_space, env.action_space


def shows_selection(wrapper: str, env: Any) -> bool:
    """Whether observations are those of `TwoClick`. They must be boards, with it or without."""
    space, *lower = (spaces_of(layer)[0] for layer in layers_of(env))
    if isinstance(space, spaces.Box) and space.dtype == np.int8:
        if any(hasattr(each, "shows_selection") and each == space for each in (space, *lower)):
            return True
        if len(space.shape) == 2:
            return False
    raise TypeError(f"{wrapper} needs boards as observations, got {space}")


def hides_tiles(boards: Any) -> bool:
    return bool(boards.low.min() == HIDDEN)


def masks_of(env: Any) -> Array:
    """The masks of the outermost layer that has any."""
    for layer in layers_of(env):
        if hasattr(layer, "action_masks"):
            return layer.action_masks()
    return np.stack(layer.call("action_masks"))


def _view_of(wrapper_class: Any, env: Any, arguments: dict[str, Any]) -> Any:
    view = wrapper_class.view_class(env, **arguments)
    # A saved model keeps its observation space, and so it keeps the rules that it learned.
    if rules := getattr(spaces_of(env)[0], "rules", None):
        view.space.rules = rules
    return view


class Shell:
    env: Any
    wrapper_class: type["SingleWrapper"]  # the one that the user called, for a batch too
    arguments: dict[str, Any]  # that it was called with
    _view: Any
    _last: tuple[Seen, int | None] | None = None  # what came from inside, and at which revision

    def _keep(self, observation: Any, info: Info) -> Seen:
        self._last = (observation, info), getattr(self.env.unwrapped, "revision", None)
        return observation, info

    def inner_observation(self) -> Seen:
        """What the inner environment last returned; or what it shows now, if the game was changed
        directly.
        """
        if self._last and self._last[1] == getattr(self.env.unwrapped, "revision", None):
            return self._last[0]
        for layer in layers_of(self.env):
            if hasattr(layer, "observe"):
                return self._keep(*layer.observe())
        raise ResetNeeded("call reset() first")

    def observe(self) -> Seen:
        """The present observation and info, for example after `set_state`."""
        return self._view.show(*self.inner_observation())

    def action_masks(self) -> Array:
        """One `bool` for each action, in a batch for each board: whether it is legal."""
        return self._view.action_masks(self)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickles the wrapper as its public name, its arguments and its state."""
        # The view's state has the pictures, whose folder may be gone.
        arguments = {key: each for key, each in self.arguments.items() if key != "pictures"}
        rebuilt = {"env", "_view", *(key for key in vars(self) if key.endswith("_space"))}
        attributes = {key: each for key, each in vars(self).items() if key not in rebuilt}
        view = {name: getattr(self._view, name) for name in self._view.saved}
        state = {"version": _PICKLE_VERSION, "attributes": attributes, "view": view}
        return functools.partial(self.wrapper_class, **arguments), (self.env,), state

    def __setstate__(self, saved: dict[str, Any]) -> None:
        if (version := saved.get("version")) != _PICKLE_VERSION:
            advice = "upgrade llk-env" if version else "convert it with llk migrate"
            raise ValueError(f"another release pickled this wrapper; {advice}")
        # The class that was called stays, since `llk migrate` reads a stand-in in its place.
        vars(self).update(saved["attributes"], wrapper_class=self.wrapper_class)
        vars(self._view).update(saved["view"])


class SingleWrapper(Shell, gym.Wrapper[Any, Any, Any, Any], RecordConstructorArgs):
    """The shell for one game. Given a batch, its constructor returns a `BatchWrapper` instead."""

    view_class: Callable[..., View]
    batch_class: type["BatchWrapper"] | None = None

    def __new__(cls, env: Any = None, *values: Any, **options: Any) -> Any:
        if not isinstance(env, VectorEnv):
            return super().__new__(cls)
        if not is_ours(cls):
            raise TypeError(
                f"{cls.__name__} is a subclass of one of our wrappers, and its own methods would "
                "not run on a batch. Apply our wrapper, with a gymnasium.vector.VectorWrapper of "
                "your own over it; or wrap each single environment"
            )
        call = inspect.signature(cls.__init__).bind(None, env, *values, **options)
        call.apply_defaults()
        _self, _env, *arguments = call.arguments.items()
        return (cls.batch_class or BatchWrapper)(env, cls, dict(arguments))

    def __init__(self, env: Any, **arguments: Any) -> None:
        view = _view_of(type(self), env, arguments)
        RecordConstructorArgs.__init__(self, **arguments)
        gym.Wrapper.__init__(self, env)
        self.wrapper_class = type(self)
        self.arguments = arguments
        self._view, self.observation_space = view, view.space
        if view.action_space is not None:
            self.action_space = view.action_space

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Seen:
        seen = self._keep(*self.env.reset(seed=seed, options=options))
        self._view.restart(True)
        return self._view.show(*seen)

    def step(self, action: Any) -> Step:
        observation, reward, terminated, truncated, info = self._view.step(self, action, True)
        observation, info = self._view.show(*self._keep(observation, info))
        return observation, reward, terminated, truncated, info


class BatchWrapper(Shell, VectorWrapper):
    def __init__(
        self, env: Any, wrapper_class: type[SingleWrapper], arguments: dict[str, Any]
    ) -> None:
        if any(isinstance(layer, gym.wrappers.vector.DictInfoToList) for layer in layers_of(env)):
            raise TypeError(f"apply {wrapper_class.__name__} first, and DictInfoToList over it")
        view = _view_of(wrapper_class, env, arguments)
        VectorWrapper.__init__(self, env)
        self.wrapper_class, self.arguments = wrapper_class, arguments
        self._view, self.single_observation_space = view, view.space
        self.observation_space = batch_space(view.space, env.num_envs)
        if view.action_space is not None:
            self.single_action_space = view.action_space
            self.action_space = batch_space(view.action_space, env.num_envs)

    def observe(self) -> Seen:
        """The present observations and infos, for example after `set_state`."""
        observations, info = self._view.show(*self.inner_observation())
        return observations, _only(info, np.ones(self.num_envs, bool))

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> Seen:
        # After a `reset_mask`, the info says nothing of the other boards, and a view may need it.
        chosen = options.get("reset_mask") if isinstance(options, dict) else None
        is_partial = chosen is not None and not checks.as_array("reset_mask", chosen).all()
        before = self.inner_observation()[1] if is_partial else {}
        observations, info = self.env.reset(seed=seed, options=options)
        present = info["_pairs_left"]
        whole = dict(info)
        for key in _columns(info).keys() & before.keys():
            whole[key] = _merged(info[key], before[key], present)
        self._view.restart(present)
        observations, whole = self._view.show(*self._keep(observations, whole))
        return observations, _only(whole, present)

    def step(self, actions: Any) -> Step:
        acting = getattr(self.unwrapped, "acting", lambda: True)()
        observations, rewards, terminated, truncated, info = self._view.step(self, actions, acting)
        self._keep(observations, info)
        if "final_obs" in info:
            info = info | self._show_ends(info)
        observations, info = self._view.show(observations, info)
        return observations, rewards, terminated, truncated, _only(info, info["_pairs_left"])

    def _show_ends(self, info: Info) -> Info:
        ended = info["_final_obs"]
        columns = _columns(info["final_info"])
        observations = info["final_obs"].copy()
        finals = {}
        for index in np.flatnonzero(ended).tolist():
            last = {key: rows[index] for key, rows in columns.items()}
            observations[index], shown = self._view.show_ended(observations[index], last, index)
            for key, value in shown.items():
                if key not in finals:
                    own = value is not last.get(key)
                    finals[key] = _blank_column(value, self.num_envs) if own else columns[key]
                finals[key][index] = value
        self._view.restart(ended)
        others = {k: v for k, v in info["final_info"].items() if k.lstrip("_") not in columns}
        return {"final_obs": observations, "final_info": _only(others | finals, ended)}


def _columns(info: Info) -> Info:
    """The values that have a row for each board, without Gymnasium's masks of who has one."""
    kept = (key for key in info if key[0] != "_" and key != "final_obs")
    return {key: info[key] for key in kept if isinstance(info[key], np.ndarray)}


def _blank_column(value: Any, count: int) -> Array:
    if isinstance(value, str):
        return np.full(count, None, object)
    return np.zeros((count, *value.shape), value.dtype)


def _merged(new: Array, old: Array, present: Array) -> Array:
    """Takes the `present` rows from `new`, and the rest from `old`, which may be narrower."""
    merged = np.full_like(new, -1)
    merged[(slice(None), *map(slice, old.shape[1:]))] = old
    merged[present] = new[present]
    return merged


def _only(info: Info, present: Array) -> Info:
    """Limits an info to some boards, as Gymnasium does: with masks, and blanks for the others."""
    info = dict(info)
    for key, rows in _columns(info).items():
        has = info.setdefault(f"_{key}", present.copy())
        if not has.all():
            info[key] = rows.copy()
            info[key][~has] = None if rows.dtype == object else 0
    return info
