"""Asks a policy for its moves, in one game at a time or in a batch, and checks its answers."""

import functools
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import concatenate, create_empty_array

from llk_agents.evaluation.labels import Labelled
from llk_agents.evaluation.schedule import Start
from llk_agents.evaluation.wrapping import BatchRecorder, Recorder
from llk_agents.policies.protocol import PolicyError, described
from llk_env import Setup, State
from llk_env.core import checks
from llk_env.core.types import Array, Info
from llk_env.kernels.jit import Compiling
from llk_env.wrappers.base import Seen, Step, Wrapper, wrapped

Where = Callable[[], str]  # names the policy, the board and the step, for an error


class OneGame:
    size = 1

    def __init__(self, setup: Setup, wrappers: Sequence[Wrapper], labelled: Labelled) -> None:
        self.recorder = Recorder(setup.make())
        self._label, self._is_ours = labelled.label, labelled.source.is_ours
        self.env = wrapped(self.recorder, wrappers)
        self.is_shared = False  # whether the policy holds this environment too

    def reset(self, starts: list[Start], games: list[int]) -> Seen:
        self._start, self._game = starts[0], games[0]
        self.shuffles: list[int] = []  # the steps before which the policy spent a shuffle
        return self.recorder.begin(self.env, self._start)

    def choose(self, policy: Any, seen: Seen, running: Array, move: int) -> tuple[list[Any], float]:
        """A checked action for each game, and the seconds that the policy took."""

        def where() -> str:
            return _failed(self._label, self._start, move)

        def act() -> Any:
            if callable(policy):
                return _arrived(policy(observation, info))
            return _arrived(self._in_a_batch(policy, observation, info))

        # A user's policy gets copies, so that what it does to them changes no result.
        observation, info = seen if self._is_ours else _copied(seen)
        info = _for_the_policy(info, self._game, move)
        played = len(self.recorder.actions)
        before = self.env.unwrapped.get_state() if self.is_shared else None
        action, seconds = _timed(act, where)
        if before:
            self.shuffles += [played] * self._shuffles_since(before, where)
            del self.recorder.actions[played:]  # it may have looked ahead in the game itself
        return [_checked(action, self.env.action_space, where)], seconds

    def _in_a_batch(self, policy: Any, observation: Any, info: Info) -> Any:
        space = self.env.observation_space
        empty: Any = create_empty_array(space, 1)
        infos = {key: np.array([value]) for key, value in info.items()}
        present = {f"_{key}": np.ones(1, bool) for key in info}
        (action,) = policy.act_batch(concatenate(space, [observation], empty), infos | present)
        return action

    def _shuffles_since(self, before: State, where: Where) -> int:
        """How many shuffles the policy has spent since a state.

        It raises if the policy has changed the game in any other way.
        """
        game = self.env.unwrapped
        now = game.get_state()
        spent: int = before["shuffles_left"] - now["shuffles_left"]
        if spent > 0:
            game.set_state(before)
            for _ in range(spent):
                game.shuffle()
        if now != (game.get_state() if spent > 0 else before):
            raise PolicyError(
                f"{where()}: it left the game changed. To look ahead, use llk_env.planning.Model, "
                "or put the game back with set_state(get_state())"
            )
        return spent

    def step(self, actions: list[Any], running: Array) -> Step:
        return self.env.step(actions[0])

    def actions(self, steps: list[int]) -> list[list[int]]:
        """The actions that reached the game. A wrapper may make several of them in one step."""
        return [[int(action) for action in self.recorder.actions]]


class ManyGames:
    shuffles: Sequence[int] = ()

    def __init__(
        self, setup: Setup, wrappers: Sequence[Wrapper], labelled: Labelled, size: int
    ) -> None:
        self.recorder = BatchRecorder(setup.make_vec(size, autoreset_mode="disabled"))
        self.env = wrapped(self.recorder, wrappers)
        self.size, self._label = size, labelled.label

    def reset(self, starts: list[Start], games: list[int]) -> Seen:
        self._starts = starts
        self._games = np.array(games)
        spare = [starts[0]] * (self.size - len(starts))  # boards that are held, and never played
        self.recorder.starts = [*starts, *spare]
        return self.env.reset()

    def choose(self, policy: Any, seen: Seen, running: Array, move: int) -> tuple[list[Any], float]:
        rows = np.flatnonzero(running)
        space = self.env.single_action_space

        def where(row: int | None = None) -> str:
            board = str(self._starts[rows[row or 0]])
            if row is None and len(rows) > 1:
                board += f" or one of {len(rows) - 1} others"
            return _failed(self._label, board, move)

        # These are copies, so the policy may write into them.
        observations, info = (_rows(one, rows) for one in seen)
        info = _for_the_policy(info, self._games[rows], np.full(len(rows), move))
        chosen, seconds = _timed(lambda: _arrived(policy.act_batch(observations, info)), where)
        if not isinstance(chosen, list | tuple) or len(chosen) != len(rows):
            raise PolicyError(
                f"{where()}: act_batch must return {len(rows)} actions, got {checks.shown(chosen)}"
            )
        is_plain = isinstance(space, spaces.Discrete) and set(map(type, chosen)) == {int}
        if not (is_plain and min(chosen) >= 0 and max(chosen) < space.n):
            places = (functools.partial(where, row) for row in range(len(rows)))
            chosen = [_checked(each, space, at) for each, at in zip(chosen, places, strict=True)]
        # A game that has ended ignores its action, so any action will do in its place.
        return [chosen[place] for place in np.maximum(np.cumsum(running) - 1, 0).tolist()], seconds

    def step(self, actions: list[Any], running: Array) -> Step:
        self.env.unwrapped.hold(~running)
        return self.env.step(actions)

    def actions(self, steps: list[int]) -> list[list[int]]:
        by_game = np.transpose(self.recorder.actions).tolist()
        return [each[:count] for each, count in zip(by_game, steps, strict=True)]


def _timed(act: Callable[[], Any], where: Where) -> tuple[Any, float]:
    began = time.perf_counter() - Compiling.seconds
    try:
        return act(), time.perf_counter() - Compiling.seconds - began
    except (Exception, SystemExit) as error:
        raise PolicyError(f"{where()}: it raised {described(error)}") from error


def _arrived(actions: Any) -> Any:
    """A policy's answer as plain Python values.

    JAX and GPUs compute in the background, so reading the answer here makes that time count.
    """
    if isinstance(actions, list | tuple) and not set(map(type, actions)) <= {int, str}:
        return [_arrived(each) for each in actions]
    return actions.tolist() if hasattr(actions, "tolist") else actions


def _checked(action: Any, space: Any, where: Where) -> Any:
    try:
        if isinstance(space, spaces.Discrete):
            number = action[0] if isinstance(action, list) and len(action) == 1 else action
            return checks.integer("its action", number, 0, int(space.n) - 1)
        if isinstance(space, spaces.Text) and not isinstance(action, str):
            raise TypeError(f"its action must be text, got {checks.shown(action)}")
    except (TypeError, ValueError) as error:
        raise PolicyError(f"{where()}: {error}") from None
    return np.array(action) if isinstance(action, list) else action


def _for_the_policy(info: Info, game: Any, move: Any) -> Info:
    shown = info | {"game": game, "move": move}
    if "hidden_counts" in info:  # a board's index would give the board away
        shown.pop("board_index", None)
        shown.pop("_board_index", None)
    return shown


def _failed(label: str, start: object, move: int) -> str:
    return f"policy {label!r} failed on {start}, step {move + 1}"


def _copied(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _copied(each) for key, each in value.items()}
    if type(value) is tuple:
        return tuple(map(_copied, value))
    return value.copy() if isinstance(value, np.ndarray | list) else value


def _rows(value: Any, rows: Array) -> Any:
    if isinstance(value, dict):
        return {key: _rows(each, rows) for key, each in value.items()}
    return tuple(value[row] for row in rows) if isinstance(value, tuple) else value[rows]
