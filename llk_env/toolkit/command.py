"""What the command needs for its flags, and for the game in a terminal. Not promised to users."""

from llk_env._drawing import text
from llk_env._drawing.renderer import need_pygame
from llk_env._drawing.scene import Scene
from llk_env._search.moves import refusal
from llk_env._tasks.arguments import OPTIONS
from llk_env._tasks.files.boards import read_labelled
from llk_env._tasks.files.labels import Reading
from llk_env._tasks.parsing import FILE_ARGUMENTS

__all__ = [
    "FILE_ARGUMENTS", "OPTIONS", "Reading", "Scene", "need_pygame", "read_labelled", "refusal",
    "text",
]  # fmt: skip
