"""`Task`: a game's shape, kinds, rules and rewards."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, overload

import numpy as np
from numpy.typing import ArrayLike

from llk_env.core import actions, checks
from llk_env.core.rules import Rules, rules_or_default
from llk_env.core.types import DEFAULT_ID, EMPTY, MAX_COUNT, MAX_KINDS, Array, Move
from llk_env.tasks.arguments import ON_ILLEGAL, rules_of, with_defaults
from llk_env.tasks.decks import decks_of, default_kinds
from llk_env.tasks.naming import read_arguments


class Rewards(NamedTuple):
    """What a step pays. The fields are named as the environment's arguments."""

    pair_reward: float = 1.0
    clear_bonus: float = 0.0
    stuck_reward: float = 0.0
    illegal_reward: float = -1.0


@dataclass(frozen=True)
class Task:
    """A game's shape, kinds, rules, shuffles and rewards. Environments have one as `task`.

    ```python
    task = Task.from_id("LianLianKan-v0", gravity="down")
    task.shape, task.kinds, task.action_count  # (8, 12), 24, 4560
    ```
    """

    shape: tuple[int, int]
    """The rows and columns of a board."""
    kinds: int
    """The highest kind that a board may hold."""
    rules: Rules = Rules()  # noqa: RUF009 (it is frozen)
    shuffles: int = 0
    """How many an episode may spend."""
    rewards: Rewards = Rewards()  # noqa: RUF009
    on_illegal: str = "continue"
    max_illegal: int = 100
    hidden: bool = False
    """Whether the tiles inside the heap lie face down."""

    def __post_init__(self) -> None:
        if not isinstance(self.rewards, Rewards):
            raise TypeError(f"rewards must be a Rewards, got {checks.shown(self.rewards)}")
        object.__setattr__(self, "shape", checks.shape("shape", self.shape))
        object.__setattr__(self, "rules", rules_or_default(self.rules))
        checks.integer("kinds", self.kinds, 1, MAX_KINDS)
        checks.integer("shuffles", self.shuffles, 0, MAX_COUNT)
        checks.choice("on_illegal", self.on_illegal, ON_ILLEGAL)
        checks.integer("max_illegal", self.max_illegal, 1, MAX_COUNT)
        object.__setattr__(self, "hidden", checks.boolean("hidden", self.hidden))
        for name, reward in self.rewards._asdict().items():
            checks.real(name, reward)

    @classmethod
    def from_id(cls, env_id: str = DEFAULT_ID, **arguments: Any) -> "Task":
        """The task of `gym.make(env_id, **arguments)`, without making an environment."""
        return task_of(read_arguments(env_id, arguments))

    @property
    def action_count(self) -> int:
        """The number of actions: one for each pair of cells."""
        return actions.count_actions(self.shape)

    def encode(self, a: ArrayLike, b: ArrayLike) -> Any:
        """The action for two different cells, in either order.

        Given arrays of cells, shape (..., 2), it returns an array of actions.
        """
        return actions.encode(a, b, self.shape)

    @overload
    def decode(self, action: int | np.integer[Any]) -> Move: ...
    @overload
    def decode(self, action: Array | Sequence[int]) -> tuple[Array, Array]: ...
    def decode(self, action: Any) -> Any:
        """The two cells of an action, in reading order.

        Given an array of actions, it returns two arrays of cells, shape (..., 2). There the
        padding of a compact mask, -1, becomes (-1, -1).
        """
        return actions.decode(action, self.shape)


def task_of(arguments: Mapping[str, Any]) -> Task:
    """Makes the task of what `read_arguments` returns."""
    values = with_defaults(arguments)
    if isinstance(boards := values["boards"], np.ndarray):
        source = "boards"
        usual = default_kinds(int((boards[0] > EMPTY).sum()))
        kinds = min(max(int(boards.max()), usual), MAX_KINDS)
    else:  # a set's kinds are checked when it is built
        source = "layout"
        boards = decks_of(values | {"kinds": None} if boards else values)
        kinds = int(boards.max())
    for side, length in zip(("rows", "cols"), boards.shape[1:], strict=True):
        if arguments.get(side, length) != length:
            raise ValueError(f"{side} is {arguments[side]}, but {source} has {length} {side}")
    return Task(
        boards.shape[1:],
        values["kinds"] or kinds,
        rules_of(values),
        values["shuffles"],
        Rewards(*(values[name] for name in Rewards._fields)),
        values["on_illegal"],
        values["max_illegal"],
        values["hidden"],
    )


def as_arguments(task: Task) -> dict[str, Any]:
    """The arguments without which a saved state would be another game's.

    `hidden` is not among them: it changes only what is seen, and a state holds the whole board.
    """
    return {
        "rows": task.shape[0],
        "cols": task.shape[1],
        "kinds": task.kinds,
        **dataclasses.asdict(task.rules),
        "shuffles": task.shuffles,
        **task.rewards._asdict(),
        "on_illegal": task.on_illegal,
        "max_illegal": task.max_illegal,
    }
