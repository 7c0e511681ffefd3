"""LianLianKan (Shisen-Sho, Onet) for reinforcement learning. Importing it registers the ids."""

from llk_env._board_sets import load_boards
from llk_env._env import LianLianKanEnv
from llk_env._files.boards import BoardFileNotice, read_board
from llk_env._layouts import LAYOUTS
from llk_env._moves import apply_move, legal_moves
from llk_env._paths import find_path
from llk_env._registry import ENV_IDS
from llk_env._registry import register as _register
from llk_env._rules import GRAVITY_MODES, Rules
from llk_env._solver import Solution, solve
from llk_env._vector import LianLianKanVectorEnv

__version__ = "0.1.0"
__all__ = [
    "ENV_IDS",
    "GRAVITY_MODES",
    "LAYOUTS",
    "BoardFileNotice",
    "LianLianKanEnv",
    "LianLianKanVectorEnv",
    "Rules",
    "Solution",
    "apply_move",
    "find_path",
    "legal_moves",
    "load_boards",
    "read_board",
    "solve",
]

_register()
