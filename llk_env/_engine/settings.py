"""Plain records of what the engine is to run."""

import dataclasses
from dataclasses import dataclass
from typing import Any, NamedTuple

from llk_env._core.actions import count_actions
from llk_env._core.rules import Rules
from llk_env._core.types import Board

ON_ILLEGAL = ("continue", "terminate")


class Rewards(NamedTuple):
    """What a step pays. The fields are named as the environment's arguments."""

    pair_reward: float = 1.0
    clear_bonus: float = 0.0
    stuck_reward: float = 0.0
    illegal_reward: float = -1.0


@dataclass(frozen=True)
class GameSpec:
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

    @property
    def action_count(self) -> int:
        """The number of actions: one for each pair of cells."""
        return count_actions(self.shape)


@dataclass(frozen=True, eq=False)
class Settings:
    game: GameSpec
    starts: Board  # finished boards if `deal` is None; else each layout with its deck in order
    deal: str | None
    masks: str = "compact"
    max_steps: int | None = None

    @property
    def board_count(self) -> int:
        """How many fixed boards there are; 0 if they are dealt."""
        return 0 if self.deal else len(self.starts)


def identity_of(game: GameSpec) -> dict[str, Any]:
    """The game as flat arguments: those without which a state would be another game's."""
    return {
        "rows": game.shape[0],
        "cols": game.shape[1],
        "kinds": game.kinds,
        **dataclasses.asdict(game.rules),
        "shuffles": game.shuffles,
        **game.rewards._asdict(),
        "on_illegal": game.on_illegal,
        "max_illegal": game.max_illegal,
    }
