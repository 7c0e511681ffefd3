"""An id with its arguments, read once."""

import functools
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from llk_env.boards.crowding import share_met
from llk_env.boards.frozen import FrozenSets
from llk_env.boards.levels import levels_of
from llk_env.boards.sets import Sets, sets_of
from llk_env.core import checks
from llk_env.core.types import DEFAULT_ID, EMPTY, Board
from llk_env.engine.deals import dealt_from_seeds
from llk_env.engine.positions import check_decks, playable
from llk_env.tasks.arguments import OPTIONS, with_defaults
from llk_env.tasks.decks import decks_of
from llk_env.tasks.ids import PRESETS, bare_id
from llk_env.tasks.naming import read_arguments
from llk_env.tasks.task import Task, as_arguments, task_of

_OF_THE_GAME = OPTIONS.keys() - {"preset", "max_episode_steps"}  # the batch checks its own limit


class Setup:
    """An id with its arguments, checked once. It makes environments and deals boards.

    ```python
    setup = Setup("LianLianKan-v0", gravity="down")
    env, envs, boards = setup.make(), setup.make_vec(64), setup.deal(range(10))
    ```

    Attributes:
        env_id: One of ours, or a variant that you have registered.
        preset: Our id that gives the defaults. For one of ours, `env_id`.
        arguments: A variant's own, and those given. A file is replaced by its contents.
        task: The game that they stand for.
    """

    __module__ = "llk_env"  # the path that pickles store

    env_id: str
    preset: str
    arguments: dict[str, Any]
    task: Task

    def __init__(self, env_id: str = DEFAULT_ID, **arguments: Any) -> None:
        given = read_arguments(env_id, arguments)
        self.task, values = task_of(given), with_defaults(given)
        self.preset = given.pop("preset")
        self.arguments = given
        self.env_id = self.preset if bare_id(env_id) in PRESETS else bare_id(env_id)
        self._deal = None if "boards" in given else values["deal"]
        if self.set_name is None:  # a set is built only when it is needed
            size = given.get("levels", 0) * self._starts[0].size
            checks.array_bytes("the levels", size, "use fewer")

    @functools.cached_property
    def _starts(self) -> Board:
        if self._deal:
            decks = decks_of(with_defaults({"preset": self.preset, **self.arguments}))
            check_decks(decks, self.task.rules)
            return decks
        boards = self.sets.boards(self.set_name) if self.set_name else self.arguments["boards"]
        return playable("boards", boards, self.task)

    @property
    def set_name(self) -> str | None:
        """The set that its games start from, if `boards` names one."""
        boards = self.arguments.get("boards")
        return boards if isinstance(boards, str) else None

    @property
    def sets(self) -> Sets:
        """The sets of boards of the game that it deals."""
        return sets_of({"preset": self.preset, **self.arguments})

    @property
    def is_tiny(self) -> bool:
        """Whether a million steps on new deals would meet over a hundredth of the game's boards."""
        is_dealt = isinstance(self.arguments.get("boards", ""), str)
        return is_dealt and share_met(self.sets.decks, 10**6) > 0.01

    @property
    def plays_built_set(self) -> bool:
        """Whether `boards` names a set that does not ship, and so may differ in another release."""
        return self.set_name is not None and not isinstance(self.sets, FrozenSets)

    def as_arguments(self) -> dict[str, Any]:
        """The arguments that make this setup again, even where a variant's module is missing."""
        return {"env_id": self.env_id, "preset": self.preset, **self.arguments}

    __getstate__ = as_arguments

    def __setstate__(self, saved: dict[str, Any]) -> None:
        Setup.__init__(self, **saved)

    def replace(self, **changes: Any) -> "Setup":
        """A copy with some arguments changed. Giving None removes an argument."""
        preset: dict[str, Any] = {"preset": None} if "env_id" in changes else {}
        return Setup(**self.as_arguments() | preset | changes)

    def with_boards(self, boards: Board) -> "Setup":
        """The same game, played on these boards in place of its own deals or boards."""
        return self.replace(
            boards=boards, kinds=self.task.kinds, layout=None, deal=None, levels=None
        )

    def make(self) -> gym.Env[Any, Any]:
        """Makes a single environment, as `gym.make` does."""
        return gym.make(self.preset, **self.arguments)

    def make_vec(self, num_envs: int, **options: Any) -> Any:
        """Makes a native batch. `options` are further arguments, such as `autoreset_mode`."""
        game = {name: options.pop(name) for name in options.keys() & _OF_THE_GAME}
        setup = Setup(preset=self.preset, registered=self.arguments, **game) if game else self
        return gym.make_vec(self.preset, num_envs, **setup.arguments | options)

    def deal(self, seeds: Sequence[int]) -> Board:
        """The board that `reset(seed=seed)` starts from, for each seed: (seeds, rows, cols)."""
        checked = [checks.integer("a seed", seed, 0) for seed in seeds]
        return dealt_from_seeds(self.task, *self.source, checked)

    @functools.cached_property
    def source(self) -> tuple[Board, str | None]:
        """What its games start from: decks with a deal's name, or finished boards with None."""
        if "levels" not in self.arguments:
            return self._starts, self._deal
        count = self.arguments["levels"]
        return levels_of(self.task, self._starts, self._deal, self.sets, count), None

    @property
    def changes(self) -> dict[str, Any]:
        """The arguments that differ from the preset's."""
        own = with_defaults({"preset": self.preset})
        given = self.arguments.items()
        return {key: one for key, one in given if isinstance(one, np.ndarray) or one != own[key]}

    @property
    def values(self) -> dict[str, Any]:
        """Every argument that decides its games, in one form however they were named."""
        given = with_defaults({"preset": self.preset, **self.arguments})
        names = ("layout", "deal", "boards", "levels", "max_episode_steps", "hidden")
        return as_arguments(self.task) | {name: given[name] for name in names}

    @property
    def board_count(self) -> int | None:
        """How many `boards` or `levels` there are, or None if each episode is dealt anew."""
        return self.arguments.get("levels") if self._deal else len(self._starts)

    @property
    def boards(self) -> Board:
        """Its `boards` or `levels`, in order; none if each episode is dealt anew."""
        return self.source[0][: self.board_count or 0].copy()

    @property
    def pairs(self) -> int:
        """The most pairs on a board at the start."""
        return int((self._starts > EMPTY).sum(axis=(1, 2)).max()) // 2
