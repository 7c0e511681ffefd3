"""The window in which a game is watched."""

from collections.abc import Callable

import pygame

from llk_cli.game.showings import SPEEDS, Showing
from llk_cli.game.window import FOOTER, Button, Window
from llk_env.replay.animation import LOOK_SECONDS, STEP_SECONDS, Film


class WatchWindow(Window):
    """The window in which a replay is watched. It pauses by itself at a mistake."""

    def __init__(self, first: Showing, next_game: Callable[[], Showing], speed: float) -> None:
        super().__init__(first.replay.board.shape)
        self.speed, self.overlay = speed, True
        self._begin(first)
        faster = pygame.K_PLUS, pygame.K_EQUALS, pygame.K_KP_PLUS, pygame.K_UP
        slower = pygame.K_MINUS, pygame.K_KP_MINUS, pygame.K_DOWN
        ratings = [Button("Ratings", "O", (pygame.K_o,), self._toggle_overlay)]
        self.buttons = [
            Button("Pause", "Space", (pygame.K_SPACE, pygame.K_p), self._toggle_pause),
            Button("Back", "Left", (pygame.K_LEFT, pygame.K_COMMA), self._step_back),
            Button("Step", "Right", (pygame.K_RIGHT, pygame.K_PERIOD), self._single_step),
            Button("Slower", "-", slower, lambda: self._scale_speed(0.5)),
            Button("Faster", "+", faster, lambda: self._scale_speed(2)),
            *(ratings if first.ratings else []),
            Button("Restart", "R", (pygame.K_r,), self._restart),
            Button("Next", "N", (pygame.K_n,), lambda: self._begin(next_game())),
            self.quit_button(),
        ]

    def _begin(self, showing: Showing) -> None:
        self.film = Film(*showing)
        self._restart()

    def _restart(self) -> None:
        self.at, self.paused = 0, self.film.mistake_at == 0
        self._age = STEP_SECONDS  # since the last step began

    def _toggle_pause(self) -> None:
        self.paused = not self.paused

    def _toggle_overlay(self) -> None:
        self.overlay = not self.overlay

    def _scale_speed(self, factor: float) -> None:
        self.speed = min(max(self.speed * factor, SPEEDS[0]), SPEEDS[1])

    def _step_back(self) -> None:
        self.at = max(self.at - 1, 0)
        self._age, self.paused = STEP_SECONDS, True

    def _single_step(self) -> None:
        self._step()
        self.paused = True

    def _step(self) -> None:
        if self.at < len(self.film.steps):
            self.at, self._age = self.at + 1, 0.0
            self.paused = self.at == self.film.mistake_at

    def update(self, seconds: float) -> None:
        self._age += seconds * self.speed
        if not self.paused and self._age >= STEP_SECONDS + LOOK_SECONDS:
            self._step()

    def draw(self) -> None:
        age = self._age if self._age < STEP_SECONDS else None
        self.film.draw(self.surface, self.at, age, FOOTER, self.overlay)
        steps = self.film.steps
        state = "Paused" if self.paused else "Playing"
        message = steps[self.at - 1].note if self.at else ""
        if self.at in (self.film.mistake_at, len(steps)):
            message = self.film.replay.verdict
        self.draw_footer(message, f"{state} at {self.speed:g}x. Move {self.at} of {len(steps)}.")
