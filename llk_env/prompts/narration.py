"""A board in words, and the verdict on a reply to it. Neither needs an environment."""

from typing import Any, NamedTuple

from llk_env.core.types import ILLEGAL_ACTION, Array
from llk_env.drawing.scene import Scene
from llk_env.drawing.text import LETTERS, NUMBERS, Symbols, draw_grid
from llk_env.planning.moves import refusal
from llk_env.prompts.replies import cells_in, lenient_cells_in
from llk_env.tasks.task import Task

SHUFFLED = "No pair was left, so the tiles were shuffled."
_NO_ANSWER = "the reply must end with its <answer>, with just two cells in it"


class Verdict(NamedTuple):
    action: int
    reason: str = ""  # empty for a legal move
    words: str = ""


def judge(reply: str, board: Array, task: Task, strict: bool, thinking: bool) -> Verdict:
    cells = cells_in(reply, thinking) if strict else lenient_cells_in(reply)
    if cells is None:
        words = _NO_ANSWER if strict else "no two cells were found in the reply"
        return Verdict(ILLEGAL_ACTION, "unreadable", words)
    for row, col in cells:
        if not (0 <= row < task.shape[0] and 0 <= col < task.shape[1]):
            return Verdict(ILLEGAL_ACTION, "off_board", f"{(row, col)} is off the board")
    action = ILLEGAL_ACTION if cells[0] == cells[1] else task.encode(*cells)
    if refused := refusal(board, *cells, task.rules):
        words = f"you chose {cells[0]} and {cells[1]}, but {refused.words}"
        return Verdict(action, refused.reason, words)
    return Verdict(action)


def symbols_of(game: Any) -> Symbols:
    """Picks the user's symbols, or else letters, which a model will not take for coordinates."""
    return NUMBERS | own if (own := game.faces["symbols"]) else LETTERS


def board_text(scene: Scene, task: Task, symbols: Symbols) -> str:
    text = f"{draw_grid(scene.board, symbols)}\nPairs left: {scene.pairs_left}."
    return f"{text} Shuffles left: {scene.shuffles_left}." if task.shuffles else text
