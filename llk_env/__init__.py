"""LianLianKan (Shisen-Sho, Onet) for reinforcement learning. Importing it registers the ids."""

from llk_env import unpickling as _unpickling
from llk_env._core.actions import offered_actions
from llk_env._core.paths import find_path
from llk_env._core.rules import GRAVITY_MODES, Rules
from llk_env._core.task import Rewards, Task
from llk_env._core.types import DEFAULT_ID, EMPTY, HIDDEN, ILLEGAL_ACTION, NO_OP_ACTION, WALL
from llk_env._drawing.renderer import draw_board
from llk_env._engine.states import State
from llk_env._envs.setup import Setup
from llk_env._envs.single import LianLianKanEnv
from llk_env._envs.vector import LianLianKanVectorEnv
from llk_env._search.moves import apply_move, legal_moves
from llk_env._search.solver import Solution, solve
from llk_env._tasks.board_sets import load_boards, load_verdicts
from llk_env._tasks.files.boards import BoardFileNotice, read_board
from llk_env._tasks.layouts import LAYOUTS
from llk_env._tasks.registry import ENV_IDS, HIDDEN_IDS, SUITE_IDS
from llk_env._tasks.registry import register as _register

__version__ = "0.3.0"
__all__ = [
    "DEFAULT_ID",
    "EMPTY",
    "ENV_IDS",
    "GRAVITY_MODES",
    "HIDDEN",
    "HIDDEN_IDS",
    "ILLEGAL_ACTION",
    "LAYOUTS",
    "NO_OP_ACTION",
    "SUITE_IDS",
    "WALL",
    "BoardFileNotice",
    "LianLianKanEnv",
    "LianLianKanVectorEnv",
    "Rewards",
    "Rules",
    "Setup",
    "Solution",
    "State",
    "Task",
    "apply_move",
    "draw_board",
    "find_path",
    "legal_moves",
    "load_boards",
    "load_verdicts",
    "offered_actions",
    "read_board",
    "solve",
]

_register()
_unpickling.restore_paths()
