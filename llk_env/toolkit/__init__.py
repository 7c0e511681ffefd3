"""The plumbing that `llk_agents` and `llk_cli` share with this package. Not promised to users.

What a baseline needs of the game itself is public, so none of that is here.
"""

from llk_env._core import checks, extras
from llk_env._core.memory import check_fits
from llk_env._core.types import Array, Board, Cell, Info
from llk_env._core.writing import check_writable, whole_file, write_whole
from llk_env._kernels.jit import Compiling
from llk_env._language import messages
from llk_env._search.sweeps import best_first, next_level
from llk_env._tasks import board_sets
from llk_env._tasks.files.encoding import read_text
from llk_env._tasks.registry import checked_id

__all__ = [
    "Array", "Board", "Cell", "Compiling", "Info", "best_first", "board_sets", "check_fits",
    "check_writable", "checked_id", "checks", "extras", "messages", "next_level", "read_text",
    "whole_file", "write_whole",
]  # fmt: skip
