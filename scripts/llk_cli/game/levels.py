"""The game controller for a pack, whose levels are played in order."""

from typing import Any

from llk_cli.game.game import Game
from llk_env.core import checks


class LevelGame(Game):
    """Plays a pack: a new game is the next level after a win, and otherwise the same again."""

    def __init__(self, arguments: dict[str, Any], seed: int | None, level: int) -> None:
        self.level = level  # counted from 1
        self.info = {"is_success": False}
        super().__init__(arguments, seed)

    @property
    def _last_level(self) -> int:
        return self.env.board_count or 0

    @property
    def title(self) -> str:
        return f"Level {self.level} of {self._last_level}"

    @property
    def goes_on(self) -> bool:
        return self.won and self.level < self._last_level

    @property
    def verdict(self) -> str:
        if not self.won:
            return super().verdict
        return f"Level {self.level} cleared!" if self.goes_on else "Last level cleared!"

    @property
    def next_game(self) -> str:
        if not self.won:
            return "this level again"
        return "next level" if self.goes_on else "first level"

    def new_game(self, seed: int | None = None) -> None:
        level = self.level % self._last_level + 1 if self.won else self.level
        self.level = checks.integer("--level", level, 1, self._last_level)
        board, info = self.env.reset(seed=seed, options={"board_index": self.level - 1})
        self._opening = self.env.get_state()
        self._start(board, info)
