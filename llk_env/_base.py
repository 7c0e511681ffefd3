"""What the single and the batched environment share: arguments, actions and copying."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded

from llk_env import _checks, _states
from llk_env._checks import WALL, Array, Move
from llk_env._config import RENDER_MODES, Arguments, make_config
from llk_env._drawing.renderer import Renderer
from llk_env._engine import Engine
from llk_env._rules import Rules

METADATA: dict[str, Any] = {"render_modes": list(RENDER_MODES), "render_fps": 4}


@functools.lru_cache(maxsize=8)
def action_cells(cells: int) -> tuple[Array, Array]:
    """The two cell numbers of every action."""
    first, second = np.triu_indices(cells, 1)
    return first, second


def action_number(a: Any, b: Any, cells: int) -> Any:
    """The action of two different cell numbers, or of arrays of them, in either order."""
    low, high = np.minimum(a, b), np.maximum(a, b)
    return low * (2 * cells - low - 1) // 2 + high - low - 1


class GameHost:
    """Holds an engine, and rebuilds it from arguments and states when copied or pickled."""

    render_mode: str | None
    _TRANSIENT: tuple[str, ...] = ("_config", "_engine", "_renderer")

    def _host(self, arguments: Arguments, count: int) -> None:
        self._config = config = make_config(arguments)
        self._engine = Engine(config, count)
        self._renderer = Renderer(arguments.get("symbols"), arguments.get("pictures"), config.kinds)
        self._started = False
        self._shape, self._action_count = config.shape, config.action_count
        self.render_mode = config.render_mode

    def _spaces(self) -> tuple[spaces.Box, spaces.Discrete[np.int64]]:
        board = spaces.Box(WALL, self._config.kinds, self._shape, np.int8)
        return board, spaces.Discrete(self._action_count)

    @property
    def rules(self) -> Rules:
        """The link and gravity rules in force."""
        return self._config.rules

    @property
    def kinds(self) -> int:
        """The highest kind that a board may hold."""
        return self._config.kinds

    @property
    def board_count(self) -> int | None:
        """How many boards `boards=` gave, or None if this environment deals its own."""
        return None if self._config.deal else len(self._config.starts)

    def encode(self, a: Sequence[int], b: Sequence[int]) -> int:
        """The action for two different cells, in either order."""
        rows, cols = self._shape
        first, second = _checks.cell("a", a, self._shape), _checks.cell("b", b, self._shape)
        if first == second:
            raise ValueError(f"a and b must be different cells, got {first} twice")
        numbers = first[0] * cols + first[1], second[0] * cols + second[1]
        return int(action_number(*numbers, rows * cols))

    def decode(self, action: int) -> Move:
        """The two cells of an action, in reading order."""
        rows, cols = self._shape
        action = _checks.integer("action", action, 0, self._action_count - 1)
        first, second = action_cells(rows * cols)
        return divmod(int(first[action]), cols), divmod(int(second[action]), cols)

    def _require_start(self, method: str) -> None:
        if not self._started:
            raise ResetNeeded(f"call reset() before {method}()")

    @staticmethod
    def _checked_options(options: Any) -> Mapping[str, Any]:
        if options is not None and not isinstance(options, Mapping):
            raise TypeError(f"options must be a dict or None, got {_checks.shown(options)}")
        return options or {}

    def __getstate__(self) -> dict[str, Any]:
        return {
            "version": 1,
            "arguments": self._config.arguments,
            "count": self._engine.count,
            "states": _states.save(self._engine) if self._started else [],
            "attributes": {k: v for k, v in vars(self).items() if k not in self._TRANSIENT},
        }

    def __setstate__(self, saved: dict[str, Any]) -> None:
        vars(self).update(saved["attributes"])
        self._host(saved["arguments"], saved["count"])
        _states.restore(self._engine, range(saved["count"]), saved["states"])
        self._started = bool(saved["states"])
