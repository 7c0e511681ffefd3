"""An environment's render modes."""

import os
from collections.abc import Iterable
from itertools import islice
from typing import TYPE_CHECKING, Any

from llk_env import _extras
from llk_env._drawing.scene import Scene
from llk_env._drawing.text import NUMBERS, draw_text, symbol_table

if TYPE_CHECKING:
    from llk_env._drawing.display import Viewer
    from llk_env._drawing.faces import Faces


def need_pygame(feature: str) -> None:
    _extras.require("render", feature)
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")


class Renderer:
    def __init__(self, symbols: Any, pictures: str | os.PathLike[str] | None, kinds: int) -> None:
        self._symbols = symbol_table(symbols, NUMBERS, range(1, kinds + 1))
        self._pictures = pictures
        self._faces: Faces | None = None
        self._viewer: Viewer | None = None
        if pictures is not None:
            self.faces()  # so that an unreadable picture is named at once

    def faces(self) -> "Faces":
        if self._faces is None:
            need_pygame("drawing a frame")
            from llk_env._drawing.faces import Faces

            self._faces = Faces(self._pictures)
        return self._faces

    def render(self, mode: str, scenes: Iterable[Scene], per_second: float) -> list[Any]:
        if mode == "ansi":
            return [draw_text(scene, self._symbols) for scene in scenes]
        faces = self.faces()
        from llk_env._drawing import display, painter

        if mode == "rgb_array":
            return [painter.pixels(painter.draw_frame(scene, faces)) for scene in scenes]
        frames = [painter.draw_frame(scene, faces) for scene in islice(scenes, display.MOST_SHOWN)]
        self._viewer = self._viewer or display.Viewer()
        self._viewer.show(frames, per_second)
        return [None] * len(frames)

    def close(self) -> None:
        if self._viewer:
            self._viewer.close()
            self._viewer = None
