"""What `llk_agents` and `llk_cli` use of this package beyond its public names.

This list keeps them out of its private modules. It is not promised to users.
"""

from llk_env._core import checks, extras
from llk_env._core.actions import (
    action_cells,
    action_number,
    compact,
    count_actions,
    decode,
    encode,
    legal_table,
)
from llk_env._core.extras import MissingExtraError
from llk_env._core.memory import check_fits
from llk_env._core.pickling import PickledByPublicName
from llk_env._core.rules import sweep_lanes
from llk_env._core.types import EMPTY, MAX_CELLS, MAX_KINDS, WALL, Array, Board, Cell, Info
from llk_env._core.writing import check_writable, whole_file, write_whole
from llk_env._drawing.renderer import need_pygame
from llk_env._drawing.scene import Scene
from llk_env._drawing.text import LETTERS, Symbols, draw_text, read_symbols, symbol_table
from llk_env._engine.deals import dealt_from_seeds
from llk_env._engine.positions import most_pairs
from llk_env._search.moves import origins_after, refusal
from llk_env._search.solver import node_cost, solve_until
from llk_env._tasks.arguments import OPTIONS, checked_arguments, with_defaults
from llk_env._tasks.board_sets import SETS_FOLDER, SETS_VERSION, checksum, deal_seeds
from llk_env._tasks.files.boards import read_labelled
from llk_env._tasks.files.encoding import read_text
from llk_env._tasks.files.labels import Reading
from llk_env._tasks.parsing import FILE_ARGUMENTS, parse_arguments, set_misfit
from llk_env._tasks.registry import DEFAULT_ID, PRESETS, checked_id
from llk_env._wrappers.base import batch_masks
from llk_env._wrappers.replies import as_reply

__all__ = [
    "DEFAULT_ID",
    "EMPTY",
    "FILE_ARGUMENTS",
    "LETTERS",
    "MAX_CELLS",
    "MAX_KINDS",
    "OPTIONS",
    "PRESETS",
    "SETS_FOLDER",
    "SETS_VERSION",
    "WALL",
    "Array",
    "Board",
    "Cell",
    "Info",
    "MissingExtraError",
    "PickledByPublicName",
    "Reading",
    "Scene",
    "Symbols",
    "action_cells",
    "action_number",
    "as_reply",
    "batch_masks",
    "check_fits",
    "check_writable",
    "checked_arguments",
    "checked_id",
    "checks",
    "checksum",
    "compact",
    "count_actions",
    "deal_seeds",
    "dealt_from_seeds",
    "decode",
    "draw_text",
    "encode",
    "extras",
    "legal_table",
    "most_pairs",
    "need_pygame",
    "node_cost",
    "origins_after",
    "parse_arguments",
    "read_labelled",
    "read_symbols",
    "read_text",
    "refusal",
    "set_misfit",
    "solve_until",
    "sweep_lanes",
    "symbol_table",
    "whole_file",
    "with_defaults",
    "write_whole",
]
