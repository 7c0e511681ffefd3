"""An environment's render modes."""

import os
from collections.abc import Iterable
from itertools import islice
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from llk_env.board_files.faces import read_pictures
from llk_env.core import checks, extras
from llk_env.core.types import HIDDEN, MAX_KINDS
from llk_env.drawing.scene import Scene
from llk_env.drawing.text import NUMBERS, draw_text, read_symbols, symbol_table
from llk_env.tasks.task import Task

if TYPE_CHECKING:
    from llk_env.drawing.display import Viewer
    from llk_env.drawing.faces import Faces


def need_pygame(feature: str) -> None:
    extras.require("render", feature)
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")


class Renderer:
    def __init__(self, symbols: Any, pictures: Any, task: Task) -> None:
        own = read_symbols(symbols)
        self.symbols = symbol_table(own, NUMBERS, range(1, task.kinds + 1), task.hidden)
        self._pictures = read_pictures(pictures)
        # The two arguments as they are pickled, with no need of the user's files.
        self.contents: dict[str, Any] = {"symbols": own, "pictures": self._pictures}
        self._faces: Faces | None = None
        self._viewer: Viewer | None = None
        if pictures is not None:
            self.faces()  # so that an unreadable picture is named at once

    def faces(self) -> "Faces":
        if self._faces is None:
            need_pygame("drawing a frame")
            from llk_env.drawing.faces import Faces

            symbols = self.contents["symbols"]
            self._faces = Faces(self._pictures, symbols, lettered=False)
        return self._faces

    def render(self, mode: str, scenes: Iterable[Scene], per_second: float) -> list[Any]:
        if mode == "ansi":
            return [draw_text(scene, self.symbols) for scene in scenes]
        faces = self.faces()
        from llk_env.drawing import display, painter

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


def draw_board(board: ArrayLike, mode: str = "rgb_array", *, shuffles_left: int = 0) -> Any:
    """Draws any board as `render` would show it, such as a JAX state's, won or lost.

    `mode` is "rgb_array", which needs the `render` extra, or "ansi". Tiles may be `HIDDEN`.
    """
    (cells,) = checks.byte_stack("board", checks.grids("board", board, lowest=HIDDEN))
    scene = Scene(cells, checks.integer("shuffles_left", shuffles_left, 0))
    renderer = Renderer(None, None, Task(cells.shape, MAX_KINDS))
    return renderer.render(checks.choice("mode", mode, ("rgb_array", "ansi")), [scene], 0)[0]
