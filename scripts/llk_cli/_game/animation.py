"""Shows a game on a surface, over time: the link, the fall, the choice and the end."""

import numpy as np
import pygame

from llk_cli._game.game import Change, Game
from llk_env import WALL
from llk_env.toolkit import Array, Cell
from llk_env.toolkit.drawing import Faces, painter

LINK_SECONDS, FALL_SECONDS = 0.25, 0.2


class Animation:
    def __init__(self, game: Game, faces: Faces) -> None:
        self.game, self._faces = game, faces
        self._change: Change | None = None
        self._age = 0.0

    def _showing(self) -> Change | None:
        """The move that is still being shown. It follows the game, so it is never stale."""
        if self.game.change is not self._change:
            self._change, self._age = self.game.change, 0.0
        return self._change if self._age < LINK_SECONDS + FALL_SECONDS else None

    @property
    def moving(self) -> bool:
        return self._showing() is not None

    def advance(self, seconds: float) -> None:
        self._showing()
        self._age += seconds

    def settle(self) -> None:
        self.advance(LINK_SECONDS + FALL_SECONDS)

    def shows_truly(self, cell: Cell) -> bool:
        """Whether the tile seen in a cell is the one that the game has there."""
        change = self._showing()
        if change is None:
            return True
        stays = change.origins[cell] == cell[0] * change.origins.shape[1] + cell[1]
        return bool(stays) and not change.shuffled

    def draw(self, surface: pygame.Surface, footer: int, note: str) -> painter.Geometry:
        """Draws all but the lowest `footer` pixels. Returns where the board lies."""
        game, change = self.game, self._showing()
        geometry = self.geometry(surface, footer)
        surface.fill(painter.TABLE)
        painter.draw_counters(surface, game.scene(), note)
        if change is None:
            painter.draw_tiles(surface, geometry, self._faces, game.board)
        elif self._age < LINK_SECONDS:
            painter.draw_tiles(surface, geometry, self._faces, change.before)
            painter.draw_path(surface, geometry, change.path, painter.GOLD)
        else:
            fallen = ((self._age - LINK_SECONDS) / FALL_SECONDS) ** 2
            board, lag = _falling(change)
            painter.draw_tiles(surface, geometry, self._faces, board, lag * (1 - fallen))
        if game.hinted:
            painter.draw_path(surface, geometry, game.hinted, painter.SKY)
        if game.selected:
            painter.outline(surface, geometry, game.selected, painter.ORANGE, 1.4)
        return geometry

    def geometry(self, surface: pygame.Surface, footer: int) -> painter.Geometry:
        width, height = surface.get_size()
        area = pygame.Rect(
            0, painter.BAR_HEIGHT, width, max(height - painter.BAR_HEIGHT - footer, 1)
        )
        return painter.Geometry.fitted(self.game.board.shape, area)

    def draw_ending(self, surface: pygame.Surface) -> None:
        """In the top bar, where it hides no tile."""
        if self.game.over and not self.moving:
            bar = pygame.Rect(0, 0, surface.get_width(), painter.BAR_HEIGHT)
            surface.fill(painter.GOLD if self.game.won else (255, 128, 112), bar)
            left = f"  Pairs left: {self.game.info['pairs_left']}" * (not self.game.won)
            text = self.game.verdict + "." * (not self.game.won) + left
            painter.write(surface, text, 30, painter.PANEL, center=(bar.centerx, bar.centery + 1))


def _falling(change: Change) -> tuple[Array, Array]:
    """The board once tiles have fallen, before any shuffle, and how far each has come."""
    tiles = change.origins >= 0
    board = np.where(tiles, change.before.ravel()[change.origins], WALL * (change.before == WALL))
    sources = np.stack(np.divmod(change.origins, board.shape[1]), axis=-1)
    cells = np.moveaxis(np.indices(board.shape), 0, -1)
    return board, (sources - cells) * tiles[..., None]
