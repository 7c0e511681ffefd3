"""What the single and the batched environment share: arguments, actions, seeds and copying."""

import dataclasses
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from numpy.typing import ArrayLike

from llk_env.core import checks
from llk_env.core.actions import action_number
from llk_env.core.paths import find_path
from llk_env.core.rules import Rules
from llk_env.core.types import EMPTY, HIDDEN, ILLEGAL_ACTION, NO_OP_ACTION, WALL, Array, Board, Cell
from llk_env.drawing.renderer import Renderer
from llk_env.drawing.scene import Scene
from llk_env.engine.engine import Engine
from llk_env.engine.states import restore_states, save_states
from llk_env.envs.board_space import BoardSpace
from llk_env.envs.choosing import boards_for, cumulative_chances
from llk_env.envs.setup import Setup
from llk_env.envs.upgrades import PICKLE_VERSION, upgraded
from llk_env.envs.used_boards import UsedBoards, keys_without_padding
from llk_env.kernels.episode import NOTHING, RUNNING
from llk_env.kernels.storage import moves_of
from llk_env.tasks.arguments import OPTIONS, RENDER_MODES
from llk_env.tasks.ids import BOARD_SETS
from llk_env.tasks.task import Task

METADATA: dict[str, Any] = {"render_modes": list(RENDER_MODES), "render_fps": 4}
FIXED = "{} is fixed when the environment is made; make a new one"


class _Argument:
    """A game's argument as an attribute. Setting it would change nothing, so that raises."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, env: "BaseEnv | None", owner: type) -> Any:
        if env is None:
            return self
        if self._name not in env._engine.identity:
            raise AttributeError(f"{owner.__name__} has no attribute {self._name!r}")
        return env._engine.identity[self._name]

    def __set__(self, env: "BaseEnv", value: Any) -> None:
        raise AttributeError(FIXED.format(self._name))


class BaseEnv:
    """Holds an engine, and rebuilds it from arguments and states when copied or pickled."""

    render_mode: str | None
    _np_random: np.random.Generator | None
    _np_random_seed: int | None
    _batch_shape: tuple[int, ...] = ()
    _max_steps: int | None = None
    _has_new_generator = False
    revision = 0
    """Rises with each step, reset, shuffle or restored state."""
    warns_of_masks = True
    """Whether to warn when illegal moves end a game.

    Under `Text` it is off, as there is no mask to obey.
    """
    _has_warned = False  # in this process
    _chosen: Board | None = None  # what `set_boards` has put in the place of its own starts
    _used: UsedBoards | None = None  # worked out when first needed
    # What is made anew after loading, and a pickle therefore leaves out.
    _TRANSIENT: Sequence[str] = (
        "_arguments",
        "_engine",
        "_used",
        "_masks",
        "_renderer",
        "_setup",
        "_task",
        "_step_kernel",
    )

    def _set_up(self, arguments: Mapping[str, Any], count: int) -> None:
        setup = Setup(**arguments)
        given, self._task = {"preset": setup.preset, **setup.arguments}, setup.task
        if "max_episode_steps" in given:
            raise TypeError("give max_episode_steps to gym.make, which adds a TimeLimit")
        self._setup = setup
        self._engine = Engine(self._task, *setup.source, count, self._max_steps)
        self._masks = given.get("masks", "dense")
        self._renderer = Renderer(given.get("symbols"), given.get("pictures"), self._task)
        self._arguments = given | self._renderer.contents
        self._started = False
        self._shape, self._action_count = self._task.shape, self._task.action_count
        self.render_mode = given.get("render_mode")

    def _spaces(self) -> tuple[spaces.Box, spaces.Discrete[np.int64]]:
        board = BoardSpace(HIDDEN if self._task.hidden else WALL, self.kinds, self._shape, np.int8)
        board.rules = self.rules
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
        return self._engine.board_count or None

    @property
    def has_walls(self) -> bool:
        """Whether any deal has a wall."""
        return bool(self._engine.starts.min() == WALL)

    @property
    def faces(self) -> dict[str, Any]:
        """A dict with the contents of the arguments `symbols` and `pictures`."""
        return dict(self._renderer.contents)

    def set_boards(self, boards: Any) -> None:
        """Starts later games from other boards, and drops any weights.

        It takes whatever `boards=` takes, and pads a smaller board. None goes back to the
        environment's own starts. Running games go on, with a `board_index` of -1.
        """
        if boards is not None:
            stack = boards_for(self._setup, boards)
            sets = (boards,) if isinstance(boards, str) and boards in BOARD_SETS else ()
            used = UsedBoards(keys_without_padding(stack), sets=sets, were_chosen=True)
            self._engine.replace_starts(stack, None)
            self._chosen, self._used = stack, self.training_record()[1] | used
        elif self._chosen is not None:
            self._engine.replace_starts(*self._setup.source)
            self._chosen = None
        self._engine.weigh_starts(None)
        self.revision += 1
        self._arrange_infos()

    def set_board_weights(self, weights: ArrayLike | None) -> None:
        """Draws later games' boards or levels in proportion to a weight for each.

        Weights are finite, not negative, and not all zero. None draws uniformly.
        """
        if weights is None:
            self._engine.weigh_starts(None)
        else:
            self._engine.weigh_starts(cumulative_chances(weights, self._engine.board_count))
            self._used = self.training_record()[1] | UsedBoards(were_chosen=True)

    def _arrange_infos(self) -> None:
        """Settles which keys an info has."""
        raise NotImplementedError

    def training_record(self) -> tuple[Setup, UsedBoards]:
        """Returns the game, and every list of boards that it has started from, for a record."""
        self._used = self._used or UsedBoards.of(self._setup)
        return self._setup, self._used

    def selection(self) -> Array:
        """The number of the selected cell, `row * cols + col`, or -1.

        A batch gives one for each board.
        """
        return self._engine.selected.reshape(self._batch_shape).astype(np.int64)

    def select(self, cells: ArrayLike) -> None:
        """Marks a tile in frames and saved states, until the next move. See `selection`."""
        chosen = checks.integers("cells", cells, self._batch_shape).reshape(-1)
        checks.within("cells", chosen, NOTHING, self._shape[0] * self._shape[1] - 1)
        engine = self._engine
        marked = np.flatnonzero(chosen != NOTHING)
        tiles = engine.games.storage.cells[marked, chosen[marked]]
        if ((tiles <= EMPTY) | (engine.status[marked] != RUNNING)).any():
            raise ValueError("only a tile of a running game can be selected")
        engine.selected[:] = chosen

    def preview(self, actions: Sequence[int], index: int = 0) -> list[tuple[float, bool]]:
        """For each action, its reward and whether it would end the game. The game does not change.

        In a batch, `index` says on which board. While tiles lie face down, a legal pair is never
        reported as a dead end, since that would reveal hidden tiles.
        """
        self._require_start("preview")
        index = checks.integer("index", index, 0, self._engine.count - 1)
        if self._engine.status[index] != RUNNING:
            raise ValueError("cannot score moves: the episode is over")
        return self._engine.preview(index, [self._checked_action(each) for each in actions])

    def _checked_action(self, action: Any) -> int:
        if checks.as_array("action", action).ndim == 0 and action in (ILLEGAL_ACTION, NO_OP_ACTION):
            return checks.integer("action", action, NO_OP_ACTION)
        return checks.integer("action", action, 0, self._action_count - 1)

    def _warn_of_masks(self) -> None:
        """Points to the mask, the first time that `max_illegal` ends a game."""
        if self.warns_of_masks and not BaseEnv._has_warned:
            BaseEnv._has_warned = True
            warnings.warn(
                f"a game ended after {self._task.max_illegal} illegal pairs. Nearly all of the "
                f"{self._action_count:,} actions are illegal at any time, so an agent must choose "
                "among those of info['action_mask']. With stable-baselines3, use "
                "llk_agents.sb3.PairPolicy, which needs no mask",
                stacklevel=3,
            )

    @property
    def np_random(self) -> np.random.Generator:
        """Gymnasium's generator. Assigning one seeds the next `reset` from it."""
        return super().np_random  # type: ignore[misc]

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        self._np_random, self._np_random_seed, self._has_new_generator = generator, -1, True

    def _implied_seed(self) -> int | None:
        """The seed of a reset that is given none; None if the boards' generators just go on."""
        if self._has_new_generator:
            return int(self.np_random.integers(2**63))
        return None if self._started else self.np_random_seed  # type: ignore[attr-defined]

    def encode(self, a: ArrayLike, b: ArrayLike) -> Any:
        """The action for two cells, as `Task.encode`."""
        return self._task.encode(a, b)

    def decode(self, action: Any) -> Any:
        """The two cells of an action, as `Task.decode`."""
        return self._task.decode(action)

    def _legal_actions_of(self, index: int) -> Array:
        pairs = self._engine.legal_pairs(index)
        return action_number(pairs >> 16, pairs & 0xFFFF, self._shape[0] * self._shape[1])

    def _hint_of(self, index: int) -> list[Cell] | None:
        moves = moves_of(self._engine.legal_pairs(index)[:1], self._shape[1])
        return find_path(self._engine.board(index), *moves[0], self.rules) if moves else None

    def _scene(self, index: int, before: Array | None, action: int) -> Scene:
        """Says what to draw of a board. `before` is the board before its last `action`."""
        board = self._engine.board(index)
        episode = self._engine.episodes[index]
        chosen = int(episode["selected"])
        selected = None if chosen == NOTHING else divmod(chosen, self._shape[1])
        seen = board.copy()
        if self._task.hidden:
            self._engine.hide(seen[None])
        scene = Scene(seen, int(episode["shuffles_left"]), selected=selected)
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
            "version": PICKLE_VERSION,
            "arguments": self._arguments,
            "count": self._engine.count,
            "states": save_states(self._engine) if self._started else [],
            "steps": self._engine.steps.tolist(),
            "chances": self._engine.drawn_from.cumulative,
            "has_indices": self._engine.has_indices,
            "max_pairs": self._engine.max_pairs,
            "used": self._used and self._used.as_json(),
            "attributes": {k: v for k, v in vars(self).items() if k not in self._TRANSIENT},
        }

    def __setstate__(self, saved: dict[str, Any]) -> None:
        saved = upgraded(saved)
        vars(self).update(saved["attributes"])
        self._set_up(saved["arguments"], saved["count"])
        engine = self._engine
        if self._chosen is not None:
            engine.replace_starts(self._chosen, None)
        engine.weigh_starts(np.array(saved["chances"], np.float64))
        engine.make_room(saved["max_pairs"])
        engine.has_indices |= saved["has_indices"]
        self._used = saved["used"] and UsedBoards.from_json(saved["used"])
        self._arrange_infos()
        restore_states(engine, dict(enumerate(saved["states"])))
        engine.steps[:] = saved["steps"]
        self._started = bool(saved["states"])


for _name in OPTIONS.keys() - {"kinds", "render_mode"}:
    setattr(BaseEnv, _name, _Argument(_name))
