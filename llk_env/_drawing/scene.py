"""What there is to draw of a game."""

from dataclasses import dataclass

from llk_env._checks import EMPTY, Array, Cell, Move
from llk_env._engine import Engine
from llk_env._paths import find_path


@dataclass(frozen=True)
class Scene:
    board: Array
    shuffles_left: int
    path: list[Cell] | None = None  # of the last link
    linked_kind: int = EMPTY

    @property
    def pairs_left(self) -> int:
        return int((self.board > EMPTY).sum()) // 2

    @classmethod
    def of(cls, engine: Engine, index: int, last_move: tuple[Array, Move] | None) -> "Scene":
        """`last_move` is the board before the move that was just made, and that move."""
        board = engine.board(index)
        shuffles_left = int(engine.games.episodes["shuffles_left"][index])
        if last_move is None:
            return cls(board, shuffles_left)
        before, (a, b) = last_move
        path = find_path(before, a, b, engine.config.rules)
        return cls(board, shuffles_left, path, int(before[a]))
