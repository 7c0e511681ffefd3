"""A resizable window with a board, a message and a row of buttons that name their keys."""

from collections.abc import Callable
from typing import NamedTuple

import pygame

from llk_env.drawing import display, painter

FOOTER = 72
_NARROWEST = 680


class Button(NamedTuple):
    label: str
    key_name: str
    keys: tuple[int, ...]
    action: Callable[[], object]
    magnifier: bool = False


class Window:
    def __init__(self, shape: tuple[int, ...]) -> None:
        self.buttons: list[Button] = []
        self.running = True
        size = painter.natural_size(shape, 60, painter.BAR_HEIGHT + FOOTER, _NARROWEST)
        display.open_window(size)

    @property
    def surface(self) -> pygame.Surface:
        surface = pygame.display.get_surface()
        assert surface is not None
        return surface

    def button_rect(self, index: int) -> pygame.Rect:
        width, height = self.surface.get_size()
        step = min((width - 8) // len(self.buttons), 120)
        left = (width - step * len(self.buttons)) // 2 + index * step
        return pygame.Rect(left + 3, height - 44, step - 6, 38)

    def quit_button(self) -> Button:
        return Button("Quit", "Q", (pygame.K_q, pygame.K_ESCAPE), self._quit)

    def _quit(self) -> None:
        self.running = False

    def run(self) -> None:
        clock = pygame.time.Clock()
        try:
            while self.running:
                self.frame(min(clock.tick(60) / 1000, 0.1))
        finally:
            pygame.display.quit()

    def frame(self, seconds: float) -> None:
        self.update(seconds)
        for event in pygame.event.get():
            if event.type == pygame.QUIT:
                self._quit()
            elif event.type == pygame.KEYDOWN:
                self.press(event.key)
            elif event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
                self.click(event.pos)
        self.draw()
        pygame.display.flip()

    def press(self, key: int) -> None:
        for button in self.buttons:
            if key in button.keys:
                self.push(button)

    def click(self, point: tuple[int, int]) -> None:
        for index, button in enumerate(self.buttons):
            if self.button_rect(index).collidepoint(point):
                self.push(button)

    def push(self, button: Button) -> None:
        button.action()

    def update(self, seconds: float) -> None:
        raise NotImplementedError

    def draw(self) -> None:
        raise NotImplementedError

    def draw_footer(self, message: str, idle_text: str) -> None:
        surface = self.surface
        footer = pygame.Rect(0, surface.get_height() - FOOTER, surface.get_width(), FOOTER)
        surface.fill(painter.PANEL, footer)
        colour = painter.TEXT if message else painter.FAINT
        middle = footer.centerx, footer.top + 15
        painter.write(surface, message or idle_text, 21, colour, center=middle)
        for index, button in enumerate(self.buttons):
            box = self.button_rect(index)
            pygame.draw.rect(surface, painter.SOCKET, box, border_radius=7)
            size = 20 if box.width >= 72 else 15
            centre = box.centerx + (8 if button.magnifier else 0), box.top + 13
            label = painter.write(surface, button.label, size, painter.TEXT, center=centre)
            beneath = box.centerx, box.top + 29
            painter.write(surface, button.key_name, 17, painter.GOLD, center=beneath)
            if button.magnifier:
                x, y = label.left - 13, box.top + 11
                pygame.draw.circle(surface, painter.TEXT, (x, y), 6, 2)
                pygame.draw.line(surface, painter.TEXT, (x + 4, y + 4), (x + 8, y + 8), 3)
