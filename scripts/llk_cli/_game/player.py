"""The window in which a person plays."""

import pygame

from llk_cli._game.game import Game
from llk_cli._game.window import FOOTER, Button, Window
from llk_env.toolkit import Cell
from llk_env.toolkit.drawing import Faces, painter

_ARROWS = {
    pygame.K_UP: (-1, 0),
    pygame.K_DOWN: (1, 0),
    pygame.K_LEFT: (0, -1),
    pygame.K_RIGHT: (0, 1),
}
_CHOOSE = (pygame.K_SPACE, pygame.K_RETURN, pygame.K_KP_ENTER)


class PlayWindow(Window):
    def __init__(self, game: Game, faces: Faces) -> None:
        super().__init__(game, faces)
        self.cursor: Cell | None = None
        self.buttons = [
            Button("Hint", "H", (pygame.K_h,), game.hint, magnifier=True),
            Button("Wise hint", "W", (pygame.K_w,), game.ask_wise_hint),
            Button("Undo", "U", (pygame.K_u, pygame.K_z), game.undo),
            Button("Redo", "Y", (pygame.K_y,), game.redo),
            Button("Shuffle", "S", (pygame.K_s,), game.shuffle),
            Button("Restart", "R", (pygame.K_r,), game.restart),
            Button("New", "N", (pygame.K_n,), game.new_game),
            self.quit_button(),
        ]

    def press(self, key: int) -> None:
        if key in _ARROWS:
            (rows, cols), (down, right) = self.game.board.shape, _ARROWS[key]
            row, col = self.cursor or (-down, -right)
            self.cursor = (row + down) % rows, (col + right) % cols
        elif key in _CHOOSE:
            self._choose(self.cursor)
        else:
            super().press(key)

    def click(self, point: tuple[int, int]) -> None:
        self.cursor = None
        self._choose(self.geometry.cell_at(point))
        super().click(point)

    def _choose(self, cell: Cell | None) -> None:
        if cell is not None and self.animation.shows_truly(cell):
            self.game.choose(cell)

    def update(self, seconds: float) -> None:
        super().update(seconds)
        self.game.collect_wise_hint()

    def draw(self) -> None:
        game = self.game
        geometry = self.animation.draw(self.surface, FOOTER, game.clock)
        if self.cursor:
            painter.outline(self.surface, geometry, self.cursor, (236, 64, 200), 0.7)
        lost = "No legal pair is left.  U: undo   R: restart   N: new game"
        advice = f"Your time: {game.clock}.  N: new game" if game.won else lost
        self.animation.draw_ending(self.surface)
        self.draw_footer(
            advice if game.over else "Click two equal tiles, or use the arrow keys and Space."
        )
