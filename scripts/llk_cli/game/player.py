"""The window in which a person plays."""

import pygame

from llk_cli.game.game import Game
from llk_cli.game.window import FOOTER, Button, Window
from llk_env.core.types import Cell
from llk_env.drawing import painter
from llk_env.drawing.faces import Faces
from llk_env.replay import animation
from llk_env.replay.animation import STEP_SECONDS
from llk_env.replay.steps import Step

_ARROWS = {
    pygame.K_UP: (-1, 0),
    pygame.K_DOWN: (1, 0),
    pygame.K_LEFT: (0, -1),
    pygame.K_RIGHT: (0, 1),
}
_SECONDS_OF_A_WIN = 2.5  # before the next level
_CHOOSE = (pygame.K_SPACE, pygame.K_RETURN, pygame.K_KP_ENTER)


class PlayWindow(Window):
    def __init__(self, game: Game, faces: Faces) -> None:
        super().__init__(game.board.shape)
        self.game, self._faces = game, faces
        self._shown_step, self._age = game.step, 0.0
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

    @property
    def geometry(self) -> painter.Geometry:
        return animation.geometry_on(self.surface, self.game.board.shape, FOOTER)

    def moving(self) -> Step | None:
        """The step that is still being shown. It follows the game, so it is never stale."""
        if self.game.step is not self._shown_step:
            self._shown_step, self._age = self.game.step, 0.0
        return self._shown_step if self._age < STEP_SECONDS else None

    def run(self) -> None:
        try:
            super().run()
        finally:
            self.game.close()

    def push(self, button: Button) -> None:
        self.update(STEP_SECONDS)  # a hint must point at tiles that have landed
        button.action()

    def press(self, key: int) -> None:
        if key in _ARROWS:
            rows, cols = self.game.board.shape
            down, right = _ARROWS[key]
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
        """Chooses a cell, but only if the tile seen there is the one that the game has there."""
        if cell is None:
            return
        step = self.moving()
        number = cell[0] * self.game.board.shape[1] + cell[1]
        if step is None or (step.origins[cell] == number and not step.shuffled):
            self.game.choose(cell)

    def update(self, seconds: float) -> None:
        self.moving()
        self._age += seconds
        self.game.collect_wise_hint()
        if self.game.goes_on and self._age > _SECONDS_OF_A_WIN:
            self.game.new_game()

    def draw(self) -> None:
        game, geometry = self.game, self.geometry
        step = self.moving()
        scene = game.scene()
        clock = game.clock
        note = f"{game.title}     {clock}" if game.title else clock
        animation.draw_board(self.surface, geometry, self._faces, scene, note, step, self._age)
        if game.hinted:
            painter.draw_path(self.surface, geometry, game.hinted, painter.SKY)
        if game.selected:
            painter.outline(self.surface, geometry, game.selected, painter.ORANGE, 1.4)
        if self.cursor:
            painter.outline(self.surface, geometry, self.cursor, (236, 64, 200), 0.7)
        advice = "Click two equal tiles, or use the arrow keys and Space."
        if game.won:
            advice = f"Your time: {clock}.  N: {game.next_game}"
        elif game.over:
            advice = f"No legal pair is left.  U: undo   R: restart   N: {game.next_game}"
        if game.over and not step:
            left = "" if game.won else f".  Pairs left: {game.info['pairs_left']}"
            animation.draw_banner(self.surface, game.verdict + left, game.won)
        self.draw_footer(game.message, advice)
