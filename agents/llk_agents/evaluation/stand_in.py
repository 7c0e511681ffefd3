"""With hidden tiles, the environment that a policy class is built with.

It is not the game that is scored.
"""

from typing import Any, NoReturn

import numpy as np

from llk_env import LianLianKanEnv
from llk_env.tasks.task import as_arguments


class StandIn(LianLianKanEnv):
    """An environment with the game's task, spaces and action numbers.

    Asking it about a board raises.
    """

    def __init__(self, game: LianLianKanEnv) -> None:
        board = np.zeros(game.task.shape, np.int8)
        board.flat[:2] = 1
        super().__init__(**as_arguments(game.task), **game.faces, hidden=True, boards=board)
        self._has_walls = game.has_walls

    @property
    def has_walls(self) -> bool:
        return self._has_walls

    @property
    def board_count(self) -> None:
        return None

    def _require_start(self, method: str) -> NoReturn:
        raise RuntimeError(
            f"{method}() has no answer: with hidden tiles, a policy's environment is not the game "
            "that is played. Use the observation and info, and llk_env.planning.Model to look ahead"
        )

    def reset(self, **_: Any) -> NoReturn:
        self._require_start("reset")

    def set_state(self, state: Any) -> NoReturn:
        self._require_start("set_state")

    def selection(self) -> NoReturn:
        self._require_start("selection")
