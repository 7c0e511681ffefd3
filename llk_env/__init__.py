"""LianLianKan (Shisen-Sho, Onet) for reinforcement learning. Importing it registers the ids."""

from llk_env.board_files.formats import BoardFileNotice, read_board
from llk_env.boards.sets import load_boards, load_verdicts
from llk_env.core.actions import offered_actions
from llk_env.core.gravity import GRAVITY_MODES
from llk_env.core.paths import find_path
from llk_env.core.rules import Rules
from llk_env.core.types import DEFAULT_ID, EMPTY, HIDDEN, ILLEGAL_ACTION, NO_OP_ACTION, WALL
from llk_env.drawing.renderer import draw_board
from llk_env.engine.states import State
from llk_env.envs.board_space import BoardSpace
from llk_env.envs.packs import write_pack
from llk_env.envs.setup import Setup
from llk_env.envs.single import LianLianKanEnv
from llk_env.envs.variants import register
from llk_env.envs.vector import LianLianKanVectorEnv
from llk_env.planning.moves import apply_move, legal_moves
from llk_env.planning.solver import Solution, solve
from llk_env.positions.labelling import label_positions
from llk_env.positions.sets import load_positions
from llk_env.positions.table import Positions
from llk_env.replay import Mistake, Replay
from llk_env.tasks.ids import ENV_IDS, HIDDEN_IDS, SUITE_IDS
from llk_env.tasks.ids import register_ours as _register_ours
from llk_env.tasks.layouts import LAYOUTS
from llk_env.tasks.task import Rewards, Task

__version__ = "0.6.0"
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
    "BoardSpace",
    "LianLianKanEnv",
    "LianLianKanVectorEnv",
    "Mistake",
    "Positions",
    "Replay",
    "Rewards",
    "Rules",
    "Setup",
    "Solution",
    "State",
    "Task",
    "apply_move",
    "draw_board",
    "find_path",
    "label_positions",
    "legal_moves",
    "load_boards",
    "load_positions",
    "load_verdicts",
    "offered_actions",
    "read_board",
    "register",
    "solve",
    "write_pack",
]

_register_ours()
