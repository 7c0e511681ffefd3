"""What the playable game draws with. It imports pygame. Not promised to users."""

from llk_env._drawing import painter
from llk_env._drawing.display import open_window, require_display
from llk_env._drawing.faces import Faces, blend
from llk_env._drawing.painter import BAR_HEIGHT, FAINT, GOLD, PANEL, SKY, SOCKET, TEXT, Geometry

__all__ = [
    "BAR_HEIGHT",
    "FAINT",
    "GOLD",
    "PANEL",
    "SKY",
    "SOCKET",
    "TEXT",
    "Faces",
    "Geometry",
    "blend",
    "open_window",
    "painter",
    "require_display",
]
