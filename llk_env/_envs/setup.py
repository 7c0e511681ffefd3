"""An id with its arguments, read once."""

import functools
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from llk_env._core import checks
from llk_env._core.task import Task
from llk_env._core.types import DEFAULT_ID, EMPTY, Board
from llk_env._engine.deals import dealt_from_seeds
from llk_env._envs.vector import LianLianKanVectorEnv
from llk_env._tasks.arguments import with_defaults
from llk_env._tasks.parsing import parse_arguments, set_misfit
from llk_env._tasks.registry import checked_id
from llk_env.unpickling import pickled_as


@pickled_as("llk_env")
class Setup:
    """An id with its arguments, checked once. It makes environments and deals boards.

    ```python
    setup = Setup("LianLianKan-v0", gravity="down")
    env, envs, boards = setup.make(), setup.make_vec(64), setup.deal(range(10))
    ```
    """

    env_id: str
    arguments: dict[str, Any]
    """Those that were given. A file of boards or layouts is replaced by its contents."""
    task: Task

    def __init__(self, env_id: str = DEFAULT_ID, **arguments: Any) -> None:
        given = {"preset": checked_id("env_id", env_id), **arguments}
        self._settings, self.arguments = parse_arguments(given, deal_levels=False)
        self.env_id, self.task = self.arguments.pop("preset"), self._settings.task

    def __getstate__(self) -> dict[str, Any]:
        return {"env_id": self.env_id, **self.arguments}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        Setup.__init__(self, **saved)

    def replace(self, **changes: Any) -> "Setup":
        """A copy with other arguments. None takes one away."""
        return Setup(**self.__getstate__() | changes)

    def make(self) -> gym.Env[Any, Any]:
        """What `gym.make` gives."""
        return gym.make(self.env_id, **self.arguments)

    def make_vec(self, num_envs: int, **options: Any) -> LianLianKanVectorEnv:
        """The native batch. `options` are further arguments, such as `autoreset_mode`."""
        return LianLianKanVectorEnv(num_envs, preset=self.env_id, **self.arguments | options)

    def deal(self, seeds: Sequence[int]) -> Board:
        """The board that `reset(seed=seed)` starts from, for each seed: (seeds, rows, cols)."""
        checked = [checks.integer("a seed", seed, 0) for seed in seeds]
        return dealt_from_seeds(self._with_levels, checked)

    @functools.cached_property
    def _with_levels(self) -> Any:
        if "levels" not in self.arguments:
            return self._settings
        return parse_arguments({"preset": self.env_id, **self.arguments}).settings

    @property
    def changes(self) -> dict[str, Any]:
        """The arguments that differ from the id's."""
        own = with_defaults({"preset": self.env_id})
        given = self.arguments.items()
        return {
            name: value
            for name, value in given
            if isinstance(value, np.ndarray) or value != own[name]
        }

    @property
    def board_count(self) -> int | None:
        """How many `boards` or `levels` there are, or None if each episode is dealt anew."""
        return self.arguments.get("levels") or self._settings.board_count or None

    @property
    def boards(self) -> Board:
        """Its `boards` or `levels`, in order; none if each episode is dealt anew."""
        return self._with_levels.starts[: self.board_count or 0].copy()

    @property
    def pairs(self) -> int:
        """The most pairs on a board at the start."""
        return int((self._settings.starts > EMPTY).sum(axis=(1, 2)).max()) // 2

    @property
    def fits_frozen_sets(self) -> bool:
        """Whether its deals are boards of the game that the id's sets were made for."""
        own_boards = {"kinds", "boards", "layout"} & self.arguments.keys()
        return not (own_boards or set_misfit({"preset": self.env_id, **self.arguments}))
