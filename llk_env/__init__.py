"""LianLianKan (Shisen-Sho, Onet) for reinforcement learning. Importing it registers the ids."""

from llk_env._core.paths import find_path
from llk_env._core.rules import GRAVITY_MODES, Rules
from llk_env._engine.settings import Rewards
from llk_env._engine.states import State
from llk_env._envs.single import LianLianKanEnv
from llk_env._envs.vector import LianLianKanVectorEnv
from llk_env._search.moves import apply_move, legal_moves
from llk_env._search.solver import Solution, solve
from llk_env._tasks.board_sets import load_boards
from llk_env._tasks.files.boards import BoardFileNotice, read_board
from llk_env._tasks.layouts import LAYOUTS
from llk_env._tasks.registry import ENV_IDS
from llk_env._tasks.registry import register as _register
from llk_env._tasks.task import Task

__version__ = "0.2.0"
__all__ = [
    "ENV_IDS",
    "GRAVITY_MODES",
    "LAYOUTS",
    "BoardFileNotice",
    "LianLianKanEnv",
    "LianLianKanVectorEnv",
    "Rewards",
    "Rules",
    "Solution",
    "State",
    "Task",
    "apply_move",
    "find_path",
    "legal_moves",
    "load_boards",
    "read_board",
    "solve",
]

_register()
