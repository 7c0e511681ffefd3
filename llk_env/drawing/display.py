"""The window on the screen."""

import contextlib
import math
import os
import sys
import warnings
from collections.abc import Sequence

import pygame

from llk_env.drawing.painter import LAPTOP, PANEL

MOST_SHOWN = 16


def require_display(advice: str) -> None:
    """Refuses to go on without a display. SDL's invisible driver counts only if asked for."""
    asked = os.environ.get("SDL_VIDEODRIVER")
    if asked or sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY"))):
        with contextlib.suppress(pygame.error):
            pygame.display.init()
            if asked or pygame.display.get_driver() not in ("offscreen", "dummy"):
                return
    raise OSError(f"there is no display to open a window on; {advice}")


def open_window(size: tuple[int, int]) -> pygame.Surface:
    pygame.display.init()
    pygame.display.set_caption("LianLianKan")
    return pygame.display.set_mode(size, pygame.RESIZABLE)


class Viewer:
    """Shows frames side by side, for the "human" render mode."""

    def __init__(self) -> None:
        self._clock = pygame.time.Clock()
        self._dismissed = False
        try:
            require_display('render_mode="human" shows nothing; use "rgb_array" or "ansi"')
        except OSError as error:
            warnings.warn(str(error), stacklevel=2)
            self._dismissed = True

    def show(self, frames: Sequence[pygame.Surface], per_second: float) -> None:
        if self._dismissed:
            return
        across = math.ceil(math.sqrt(len(frames)))
        width, height = frames[0].get_size()
        sheet = pygame.Surface((width * across, height * math.ceil(len(frames) / across)))
        sheet.fill(PANEL)
        for index, frame in enumerate(frames):
            sheet.blit(frame, (index % across * width, index // across * height))
        size = sheet.get_size() if len(frames) == 1 else sheet.get_rect().fit((0, 0, *LAPTOP)).size
        window = pygame.display.get_surface() or open_window(size)
        if any(event.type == pygame.QUIT for event in pygame.event.get()):
            self._dismissed = True
            self.close()
            return
        window.fill(PANEL)
        place = sheet.get_rect().fit(window.get_rect())
        window.blit(pygame.transform.smoothscale(sheet, place.size), place)
        pygame.display.flip()
        self._clock.tick(per_second)

    def close(self) -> None:
        pygame.display.quit()
