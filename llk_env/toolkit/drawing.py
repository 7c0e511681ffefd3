"""What the game in a window draws with. It imports pygame. Not promised to users."""

from llk_env._drawing import display, painter
from llk_env._drawing.faces import Faces

__all__ = ["Faces", "display", "painter"]
