"""What the single and the batched environment share: arguments, actions, seeds and copying."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, overload

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from numpy.typing import ArrayLike

from llk_env._core.actions import action_number, decode, encode
from llk_env._core.paths import find_path
from llk_env._core.pickling import PickledByPublicName
from llk_env._core.rules import Rules
from llk_env._core.types import EMPTY, WALL, Array, Cell, Move
from llk_env._drawing.renderer import Renderer
from llk_env._drawing.scene import Scene
from llk_env._engine.engine import Engine
from llk_env._engine.states import restore_states, save_states
from llk_env._kernels.episode import NOTHING
from llk_env._kernels.storage import moves_of
from llk_env._tasks.arguments import RENDER_MODES
from llk_env._tasks.parsing import parse_arguments
from llk_env._tasks.task import Task

METADATA: dict[str, Any] = {"render_modes": list(RENDER_MODES), "render_fps": 4}
_PICKLE_VERSION = 1


class GameHost(PickledByPublicName):
    """Holds an engine, and rebuilds it from arguments and states when copied or pickled."""

    render_mode: str | None
    _np_random: np.random.Generator | None
    _np_random_seed: int | None
    _max_steps: int | None = None
    _has_new_generator = False
    _TRANSIENT: tuple[str, ...] = ("_arguments", "_engine", "_renderer", "_task")

    def _host(self, arguments: Mapping[str, Any], count: int) -> None:
        settings, given = parse_arguments(arguments)
        self._task = Task(**vars(settings.game))
        self._engine = Engine(dataclasses.replace(settings, max_steps=self._max_steps), count)
        self._renderer = Renderer(given.get("symbols"), given.get("pictures"), self._task.kinds)
        self._arguments = given | self._renderer.contents
        self._started = False
        self._shape, self._action_count = self._task.shape, self._task.action_count
        self.render_mode = given.get("render_mode")

    def _spaces(self) -> tuple[spaces.Box, spaces.Discrete[np.int64]]:
        board = spaces.Box(WALL, self.kinds, self._shape, np.int8)
        # Spaces are all that some libraries show a policy of its environment.
        board.rules = self.rules  # type: ignore[attr-defined]
        return board, spaces.Discrete(self._action_count)

    @property
    def task(self) -> Task:
        """Which game this is: its shape, kinds, rules, shuffles and rewards."""
        return self._task

    @property
    def rules(self) -> Rules:
        """The link and gravity rules in force."""
        return self._task.rules

    @property
    def kinds(self) -> int:
        """The highest kind that a board may hold."""
        return self._task.kinds

    @property
    def board_count(self) -> int | None:
        """How many `boards` or `levels` there are, or None if each episode is dealt anew."""
        return self._engine.settings.board_count or None

    @property
    def np_random(self) -> np.random.Generator:
        """Gymnasium's generator. Assigning one seeds the next `reset` from it."""
        generator: np.random.Generator = super().np_random  # type: ignore[misc]
        return generator

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        self._np_random, self._np_random_seed, self._has_new_generator = generator, -1, True

    def _implied_seed(self) -> int | None:
        """The seed of a reset that is given none; None if the boards' generators just go on."""
        if self._has_new_generator:
            return int(self.np_random.integers(2**63))
        return None if self._started else self.np_random_seed  # type: ignore[attr-defined]

    def encode(self, a: ArrayLike, b: ArrayLike) -> Any:
        """The action for two different cells, in either order.

        Given arrays of cells, shape (..., 2), it returns an array of actions.
        """
        return encode(a, b, self._shape)

    @overload
    def decode(self, action: int | np.integer[Any]) -> Move: ...
    @overload
    def decode(self, action: Array | Sequence[int]) -> tuple[Array, Array]: ...
    def decode(self, action: Any) -> Any:
        """The two cells of an action, in reading order.

        Given an array of actions, it returns two arrays of cells, shape (..., 2). There the
        padding of a compact mask, -1, becomes (-1, -1).
        """
        return decode(action, self._shape)

    def _legal_actions_of(self, index: int) -> Array:
        pairs = self._engine.legal_pairs(index)
        actions: Array = action_number(pairs >> 16, pairs & 0xFFFF, self._shape[0] * self._shape[1])
        return actions

    def _hint_of(self, index: int) -> list[Cell] | None:
        moves = moves_of(self._engine.legal_pairs(index)[:1], self._shape[1])
        return find_path(self._engine.board(index), *moves[0], self.rules) if moves else None

    def _scene(self, index: int, before: Array | None, action: int) -> Scene:
        """`before` is the board before the last step, which took `action`."""
        board, episode = self._engine.board(index), self._engine.episodes[index]
        chosen = int(episode["selected"])
        selected = None if chosen == NOTHING else divmod(chosen, self._shape[1])
        scene = Scene(board, int(episode["shuffles_left"]), selected=selected)
        if before is None or action < 0 or (before > EMPTY).sum() != (board > EMPTY).sum() + 2:
            return scene
        a, b = self.decode(action)
        path = find_path(before, a, b, self.rules)
        return dataclasses.replace(scene, path=path, linked_kind=int(before[a]))

    def _require_start(self, method: str) -> None:
        if not self._started:
            raise ResetNeeded(f"call reset() before {method}()")

    def __getstate__(self) -> dict[str, Any]:
        return {
            "version": _PICKLE_VERSION,
            "arguments": self._arguments,
            "count": self._engine.count,
            "states": save_states(self._engine) if self._started else [],
            "steps": self._engine.steps.tolist(),
            "attributes": {k: v for k, v in vars(self).items() if k not in self._TRANSIENT},
        }

    def __setstate__(self, saved: dict[str, Any]) -> None:
        if saved.get("version") != _PICKLE_VERSION:
            raise ValueError(
                f"the pickled environment has format version {saved.get('version')!r}, "
                f"but this release reads {_PICKLE_VERSION}; upgrade llk-env"
            )
        vars(self).update(saved["attributes"])
        self._host(saved["arguments"], saved["count"])
        restore_states(self._engine, dict(enumerate(saved["states"])))
        self._engine.steps[:] = saved.get("steps", 0)
        self._started = bool(saved["states"])
