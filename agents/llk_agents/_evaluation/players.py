"""A policy at one game, or at a batch. Both check what it returns."""

import copy
import functools
import time
from collections.abc import Callable
from typing import Any, cast

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import concatenate, create_empty_array

from llk_agents._evaluation.episodes import Start
from llk_agents._policies.protocol import BatchPolicy, Policy, PolicyError, described, is_ours
from llk_env import LianLianKanEnv, State
from llk_env.toolkit import Array, Compiling, Info, checks


def _timed(
    function: Callable[..., Any], seen: tuple[Any, Info], where: Callable[[], str]
) -> tuple[Any, float]:
    began = time.perf_counter() - Compiling.seconds
    try:
        return function(*seen), time.perf_counter() - Compiling.seconds - began
    except (Exception, SystemExit) as error:
        raise PolicyError(f"{where()}: it raised {described(error)}") from error


def _checked_action(action: Any, space: Any, where: Callable[[], str]) -> Any:
    try:
        if isinstance(space, spaces.Discrete):
            return checks.integer("its action", action, 0, int(space.n) - 1)
        if isinstance(space, spaces.Text) and not isinstance(action, str):
            raise TypeError(f"its action must be text, got {checks.shown(action)}")
    except (TypeError, ValueError) as error:
        raise PolicyError(f"{where()}: {error}") from None
    return action


def ask(
    policy: Any, env: Any, seen: tuple[Any, Info], where: Callable[[], str]
) -> tuple[Any, float]:
    """One game's action, and the seconds that it took. `where` names the policy and the step."""
    game = env.unwrapped
    before = None if is_ours(policy) else game.get_state()
    action, seconds = _timed(policy if callable(policy) else _alone(policy, env), seen, where)
    if before and game.get_state() != before and not _is_shuffled(game, before):
        raise PolicyError(
            f"{where()}: it left the game changed. To look ahead, use llk_env.planning.Model, "
            "or put the game back with set_state(get_state())"
        )
    return _checked_action(action, env.action_space, where), seconds


def _alone(policy: BatchPolicy, env: Any) -> Policy:
    def act(observation: Any, info: Info) -> Any:
        space = env.observation_space
        observations = concatenate(space, [observation], cast(Any, create_empty_array(space, 1)))
        infos = {key: np.array([value]) for key, value in info.items()}
        (action,) = policy.act_batch(
            observations, infos | {f"_{key}": np.ones(1, bool) for key in info}
        )
        return action

    return act


def _is_shuffled(game: LianLianKanEnv, before: State) -> bool:
    """Whether spending shuffles, and nothing else, leads from a state to the game as it is."""
    now = game.get_state()
    if before["status"] != "running" or now["shuffles_left"] >= before["shuffles_left"]:
        return False
    game.set_state(before)
    for _ in range(before["shuffles_left"] - now["shuffles_left"]):
        game.shuffle()
    return game.get_state() == now


class SinglePlayer:
    size, is_new = 1, True

    def __init__(self, env: gym.Env[Any, Any], policy: Any, label: str) -> None:
        self.env, self.policy, self._label = env, policy, label

    def reset(self, starts: list[Start]) -> tuple[Any, Info]:
        (self._start,), self._game = starts, starts[0].game
        return self.env.reset(seed=self._start.seed, options=self._start.options)

    def choose(self, seen: tuple[Any, Info], running: Array, step: int) -> tuple[Any, float]:
        seen = seen[0], _for_the_policy(seen[1], self._game, step - 1)
        return ask(self.policy, self.env, seen, lambda: _failed(self._label, self._start, step))

    def step(self, action: Any, running: Array) -> tuple[Any, Any, Any, Any, Info]:
        return self.env.step(action)


class RecordingPlayer(SinglePlayer):
    """Shows the policy copies, as it may write into what it is given."""

    def choose(self, seen: tuple[Any, Info], running: Array, step: int) -> tuple[Any, float]:
        return super().choose(copy.deepcopy(seen), running, step)


class BatchPlayer:
    is_new = True

    def __init__(self, env: Any, policy: BatchPolicy, label: str) -> None:
        self.env, self.size, self.policy, self._label = env, env.num_envs, policy, label

    def reset(self, starts: list[Start]) -> tuple[Any, Info]:
        self._starts, self._games = starts, np.array([start.game for start in starts])
        seeds, indices = zip(*starts, *starts[:1] * (self.size - len(starts)), strict=True)
        options = None if indices[0] is None else {"board_index": indices}
        return cast(tuple[Any, Info], self.env.reset(seed=list(seeds), options=options))

    def choose(self, seen: tuple[Any, Info], running: Array, step: int) -> tuple[Any, float]:
        rows, space = np.flatnonzero(running), self.env.single_action_space

        def where(row: int | None = None) -> str:
            others = f" or one of {len(rows) - 1} others" * (row is None and len(rows) > 1)
            return _failed(self._label, f"{self._starts[rows[row or 0]]}{others}", step)

        shown = seen if len(rows) == self.size else (_rows(seen[0], rows), _rows(seen[1], rows))
        shown = shown[0], _for_the_policy(shown[1], self._games[rows], np.full(len(rows), step - 1))
        chosen, seconds = _timed(self.policy.act_batch, shown, where)
        chosen = chosen.tolist() if hasattr(chosen, "tolist") else chosen
        if not isinstance(chosen, list | tuple) or len(chosen) != len(rows):
            raise PolicyError(
                f"{where()}: act_batch must return {len(rows)} actions, got {checks.shown(chosen)}"
            )
        is_plain = isinstance(space, spaces.Discrete) and set(map(type, chosen)) == {int}
        if not (is_plain and min(chosen) >= 0 and max(chosen) < space.n):
            chosen = [
                _checked_action(action, space, functools.partial(where, row))
                for row, action in enumerate(chosen)
            ]
        # Games that have ended are held, so their actions only fill the places.
        places = np.maximum(np.cumsum(running) - 1, 0).tolist()
        return [chosen[place] for place in places], seconds

    def step(self, action: Any, running: Array) -> tuple[Any, Any, Any, Any, Info]:
        self.env.unwrapped.hold(~running)
        return cast(tuple[Any, Any, Any, Any, Info], self.env.step(action))


def _for_the_policy(info: Info, game: Any, move: Any) -> Info:
    """With hidden tiles, a board's index would give the board away."""
    shown = info | {"game": game, "move": move}
    for key in ("board_index", "_board_index") if "hidden_counts" in info else ():
        shown.pop(key, None)
    return shown


def _failed(label: str, start: object, step: int) -> str:
    return f"policy {label!r} failed on {start}, step {step}"


def _rows(value: Any, rows: Array) -> Any:
    if isinstance(value, dict):
        return {key: _rows(each, rows) for key, each in value.items()}
    return tuple(value[row] for row in rows) if isinstance(value, tuple) else value[rows]
