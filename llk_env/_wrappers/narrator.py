"""Writes a game's boards as text, and judges replies."""

import string
import textwrap
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from llk_env._core import checks
from llk_env._core.actions import encode
from llk_env._core.types import EMPTY, WALL, Array
from llk_env._drawing.scene import Scene
from llk_env._drawing.text import LETTERS, draw_text
from llk_env._envs.base import GameHost
from llk_env._kernels.episode import FAULT, RUNNING
from llk_env._search.moves import legal_moves, refusal
from llk_env._wrappers.instructions import instructions_for
from llk_env._wrappers.replies import cells_in
from llk_env._wrappers.views import shows_selection

_LONGEST_SAMPLED_REPLY = 4096
_NOTE_LENGTH = 200


class Score(NamedTuple):
    """What a reply would get, if it were played."""

    reward: float
    reason: str
    """Empty for a legal move; otherwise as in `info["reason"]`."""
    action: int | None
    """None unless it names two different cells of the board."""
    ends_game: bool


class Verdict(NamedTuple):
    action: int  # or FAULT
    reason: str = ""
    words: str = ""


class Narrator:
    """Writes a game's boards and reads its replies. Pickles name this class."""

    def __init__(self, env: Any, seen: Any, actions: Any, list_legal: bool) -> None:
        self.game = game = env.unwrapped
        if not isinstance(game, GameHost):
            raise TypeError("Text needs a single or native vector environment of llk-env")
        if actions != spaces.Discrete(game.task.action_count):
            raise TypeError("Text plays whole pairs, so it cannot go over TwoClick or Text")
        self._list_legal = checks.boolean("list_legal", list_legal)
        self._has_images = isinstance(seen, spaces.Box) and seen.dtype == np.uint8
        if not self._has_images:
            shows_selection("Text", seen)
        has_own = game._renderer.contents["symbols"] is not None
        self._symbols = game._renderer.symbols if has_own else LETTERS
        self._notes = [""] * game._engine.count  # on each board's last move
        (rows, cols), used = game.task.shape, [self._symbols[k + 1] for k in range(game.kinds)]
        longest = (rows + 3) * (cols + 3) * (max(map(len, used)) + 14) + 2 * _NOTE_LENGTH
        longest += 24 * game.task.action_count * list_legal
        charset = "".join(sorted(set(string.printable).union(*used)))
        text = spaces.Text(longest, charset=charset)
        self.space = spaces.Dict({"image": seen, "text": text}) if self._has_images else text
        self.replies = spaces.Text(_LONGEST_SAMPLED_REPLY, min_length=0, charset=string.printable)

    def instructions(self) -> str:
        engine = self.game._engine
        has_walls = min(engine.settings.starts.min(), engine.boards().min()) == WALL
        return instructions_for(self.game.task, bool(has_walls))

    def judge(self, index: int, reply: str | None) -> Verdict:
        if not isinstance(reply, str | None):
            raise TypeError(f"a reply must be text, got {checks.shown(reply)}")
        if (cells := cells_in(reply or "")) is None:
            return Verdict(FAULT, "unreadable", "no two cells were found in the reply")
        rows, cols = shape = self.game.task.shape
        for row, col in cells:
            if not (0 <= row < rows and 0 <= col < cols):
                return Verdict(FAULT, "off_board", f"{(row, col)} is off the board")
        action = FAULT if cells[0] == cells[1] else encode(*cells, shape)
        refused = refusal(self.game._engine.board(index), *cells, self.game.rules)
        if refused is None:
            return Verdict(action)
        return Verdict(
            action, refused.reason, f"you chose {cells[0]} and {cells[1]}, but {refused.words}"
        )

    def score(self, index: int, replies: Sequence[str]) -> list[Score]:
        self.game._require_start("score")
        if isinstance(replies, str):
            raise TypeError("replies must be a list of texts; for one, pass [reply]")
        if self.game._engine.status[index] != RUNNING:
            raise ValueError("cannot score replies: the episode is over")
        verdicts = [self.judge(index, reply) for reply in replies]
        outcomes = self.game._engine.preview(index, [each.action for each in verdicts])
        return [
            Score(reward, each.reason, None if each.action == FAULT else each.action, ends)
            for each, (reward, ends) in zip(verdicts, outcomes, strict=True)
        ]

    def note(self, index: int, verdict: Verdict | None = None, shuffled: bool = False) -> None:
        """Keeps what the board's next text is to say of the move that led to it."""
        self._notes[index] = "No pair was left, so the tiles were shuffled.\n" * shuffled
        if verdict and verdict.reason:
            self._notes[index] = f"Your last move was illegal: {verdict.words}.\n"

    def shuffles_left(self) -> Array:
        return np.array(self.game._engine.episodes["shuffles_left"])

    def text(self, index: int, board: Array, shuffles_left: int, is_over: bool) -> str:
        grid = draw_text(Scene(board, shuffles_left), self._symbols).splitlines()[:-1]
        pairs = int((board > EMPTY).sum()) // 2
        lines = [textwrap.dedent("\n".join(filter(None, grid))), f"Pairs left: {pairs}."]
        if self.game.task.shuffles:
            lines[-1] += f" Shuffles left: {shuffles_left}."
        if is_over:
            lines.append("The game is over." if pairs else "The board is clear. You win.")
        elif self._list_legal:
            moves = legal_moves(board, self.game.rules)
            lines.append("Legal pairs: " + "; ".join(f"{a}, {b}" for a, b in moves))
        return self._notes[index] + "\n".join(lines)

    def current(self, index: int) -> str:
        engine = self.game._engine
        shuffles_left, is_over = (
            engine.episodes["shuffles_left"][index],
            engine.status[index] != RUNNING,
        )
        return self.text(index, engine.board(index), int(shuffles_left), is_over)

    def observation(self, beneath: Any, text: Any) -> Any:
        return {"image": beneath, "text": text} if self._has_images else text
