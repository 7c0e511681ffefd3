"""Observations as text, and replies as actions."""

import string
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import create_shared_memory

from llk_env.core import checks
from llk_env.core.actions import offered_actions
from llk_env.core.types import ILLEGAL_ACTION, WALL, Array, Info
from llk_env.drawing.scene import Scene
from llk_env.prompts.instructions import instructions_for
from llk_env.prompts.narration import SHUFFLED, Verdict, board_text, judge, symbols_of
from llk_env.wrappers.base import (
    BatchWrapper,
    Seen,
    Shell,
    SingleWrapper,
    Step,
    View,
    layers_of,
    spaces_of,
)
from llk_env.wrappers.pixels import PixelView

_LONGEST_SAMPLE = 4096  # of the action space; a reply may be longer
_NOTE_LENGTH = 200
_READ_KEYS = ("action_mask", "legal_actions", "legal_count", "shuffles_left", "illegal")


class Score(NamedTuple):
    """What a reply would get, if it were played."""

    reward: float
    reason: str
    """Empty for a legal move; otherwise as in `info["reason"]`."""
    action: int | None
    """None unless it names two different cells of the board."""
    ends_game: bool


class TextSpace(spaces.Text):
    """A space of texts that refuses shared memory, from which Gymnasium reads a text only once."""


@create_shared_memory.register(TextSpace)
def _refuse_shared_memory(space: TextSpace, *_: Any, **__: Any) -> Any:
    raise ValueError(
        "Text cannot go through shared memory: pass shared_memory=False to AsyncVectorEnv, or "
        "vector_kwargs={'shared_memory': False} to make_vec"
    )


class TextView(View):
    saved = ("_notes",)

    def __init__(self, env: Any, list_legal: bool, strict: bool, thinking: bool) -> None:
        seen, actions = spaces_of(env)
        self.game = env.unwrapped
        if not hasattr(self.game, "preview"):
            raise TypeError("Text needs a single or native vector environment of llk-env")
        task = self.game.task
        if actions != spaces.Discrete(task.action_count):
            raise TypeError("Text plays whole pairs, so it cannot go over TwoClick or Text")
        self._has_images = isinstance(seen, spaces.Box) and seen.dtype == np.uint8
        if not self._has_images and (seen.shape, seen.dtype) != (task.shape, np.int8):
            raise TypeError(f"Text needs boards as observations, got {seen}")
        self.source = self._source_of_boards(env) if self._has_images else None
        self._list_legal = checks.boolean("list_legal", list_legal)
        self._strict = checks.boolean("strict", strict)
        self._thinking = checks.boolean("thinking", thinking)
        if thinking and not strict:
            raise ValueError("thinking=True needs strict=True")
        self._symbols = symbols_of(self.game)
        self.game.warns_of_masks = False
        # From a step until its results are shown: each board's verdict, and its shuffles before.
        self._played: dict[int, tuple[Verdict, int]] = {}
        self._notes = [""] * getattr(env, "num_envs", 1)  # on each board's last move
        rows, cols = task.shape
        used = [self._symbols[k + 1] for k in range(task.kinds)]
        longest = (rows + 3) * (cols + 3) * (max(map(len, used)) + 14) + 2 * _NOTE_LENGTH
        longest += 24 * task.action_count if list_legal else 0
        text = TextSpace(longest, charset="".join(sorted(set(string.printable).union(*used))))
        self.space = spaces.Dict({"image": seen, "text": text}) if self._has_images else text
        self.action_space = spaces.Text(_LONGEST_SAMPLE, min_length=0, charset=string.printable)

    @staticmethod
    def _source_of_boards(env: Any) -> Shell | None:
        """The `Pixels` that drew the images. Other images are taken to show the game as it is."""
        views = ((layer, vars(layer).get("_view")) for layer in layers_of(env))
        return next((layer for layer, view in views if isinstance(view, PixelView)), None)

    def _games(self, observation: Any, info: Info) -> list[tuple[Array, Info]]:
        """Each game's board and info."""
        boards = observation
        if self._has_images:
            boards = (self.source.inner_observation() if self.source else self.game.observe())[0]
        if boards.ndim == 2:
            return [(boards, info)]
        keys = info.keys() & _READ_KEYS
        return [(board, {key: info[key][at] for key in keys}) for at, board in enumerate(boards)]

    def instructions(self, shell: Shell) -> str:
        games = self._games(*shell.inner_observation()) if self.game.revision else []
        has_walls = self.game.has_walls or any((board == WALL).any() for board, _ in games)
        return instructions_for(self.game.task, has_walls)

    def _judge(self, reply: Any, board: Array) -> Verdict:
        if not isinstance(reply, str | None):
            raise TypeError(f"a reply must be text, got {checks.shown(reply)}")
        return judge(reply or "", board, self.game.task, self._strict, self._thinking)

    def score(self, shell: Shell, replies: Sequence[str], index: int) -> list[Score]:
        if isinstance(replies, str):
            raise TypeError("replies must be a list of texts; for one, pass [reply]")
        games = self._games(*shell.inner_observation())
        board, _ = games[checks.integer("index", index, 0, len(games) - 1)]
        verdicts = [self._judge(reply, board) for reply in replies]
        outcomes = self.game.preview([each.action for each in verdicts], index)
        return [
            Score(reward, each.reason, None if each.action == ILLEGAL_ACTION else each.action, ends)
            for each, (reward, ends) in zip(verdicts, outcomes, strict=True)
        ]

    def restart(self, which: Array | bool) -> None:
        for index in np.flatnonzero(which).tolist():
            self._notes[index] = ""
            self._played.pop(index, None)

    def step(self, shell: Shell, action: Any, acting: Array | bool) -> Step:
        games = self._games(*shell.inner_observation())
        is_batch = isinstance(acting, np.ndarray)
        if is_batch and (isinstance(action, str) or len(action) != len(games)):
            raise ValueError(f"actions must be a list of {len(games)} replies")
        moves = np.full(len(games), ILLEGAL_ACTION)
        played = {}
        for index in np.flatnonzero(acting).tolist():
            board, info = games[index]
            verdict = self._judge(action[index] if is_batch else action, board)
            moves[index] = verdict.action
            played[index] = (verdict, int(info["shuffles_left"]))
        result = shell.env.step(moves if is_batch else int(moves[0]))
        self._played = played
        self._notes = [""] * len(games)
        return result

    def _tell(self, index: int, board: Array, info: Info) -> tuple[str, str]:
        """One game's text, and the reason why its last move was illegal."""
        task, reason = self.game.task, ""
        if index in self._played:
            verdict, shuffles = self._played.pop(index)
            if info["illegal"]:
                reason = verdict.reason or "blocked"  # a wrapper beneath showed another board
                self._notes[index] = f"Your last move was illegal: {verdict.words or reason}.\n"
            elif info["shuffles_left"] < shuffles:
                self._notes[index] = f"{SHUFFLED}\n"
        scene = Scene(board, int(info["shuffles_left"]))
        legal = offered_actions(info)
        text = self._notes[index] + board_text(scene, task, self._symbols)
        if not len(legal):
            text += "\nThe game is over." if scene.pairs_left else "\nThe board is clear. You win."
        elif self._list_legal:
            moves = map(task.decode, legal.tolist())
            text += "\nLegal pairs: " + "; ".join(f"{a}, {b}" for a, b in moves)
        return text, reason

    def _seen(self, image: Any, info: Info, text: Any, reason: Any) -> Seen:
        observation = {"image": image, "text": text} if self._has_images else text
        return observation, info | {"reason": reason}

    def show(self, observation: Any, info: Info) -> Seen:
        told = [self._tell(at, *game) for at, game in enumerate(self._games(observation, info))]
        if np.ndim(info["shuffles_left"]) == 0:
            return self._seen(observation, info, *told[0])
        texts, reasons = zip(*told, strict=True)
        return self._seen(observation, info, texts, np.array(reasons, object))

    def show_ended(self, observation: Any, info: Info, index: int) -> Seen:
        board = observation
        if self.source:
            board = self.source.inner_observation()[1]["final_obs"][index]
        elif self._has_images:
            board = self.game.final_boards[index]
        return self._seen(observation, info, *self._tell(index, board, info))


class _Instructing(Shell):
    @property
    def instructions(self) -> str:
        """This task's rules and the form of an answer, for a prompt."""
        return self._view.instructions(self)


class _BatchText(_Instructing, BatchWrapper):
    def score(self, replies: Sequence[str], index: int) -> list[Score]:
        """As `Text.score`, on the board `index`."""
        return self._view.score(self, replies, index)


class Text(_Instructing, SingleWrapper):
    """For language models: the observation is the board as text, and an action is a reply.

    A reply ends with its answer: `<answer>(row, col), (row, col)</answer>`, or is just two cells.
    Thinking is never read. `info["reason"]` is "" for a legal move, or else "unreadable",
    "off_board", "same_cell", "empty", "hidden", "different" or "blocked", and the next text says it
    in words.

    Over `Pixels`, the observation is a dict of "image" and "text". A batch gives a tuple of texts,
    and takes a list of replies.

    Args:
        env: A single or a native vector environment.
        list_legal: Also list the legal pairs.
        strict: With False, the move is the last two cells of the last `<answer>`, or else of the
            whole reply. That pays an echo of the legal pairs.
        thinking: Whether the chat template opens `<think>` itself, so that a reply must close it.
    """

    __module__ = "llk_env.wrappers"  # the path that pickles and specs store
    view_class, batch_class = TextView, _BatchText

    def __init__(
        self, env: Any, list_legal: bool = False, *, strict: bool = True, thinking: bool = False
    ) -> None:
        super().__init__(env, list_legal=list_legal, strict=strict, thinking=thinking)

    def score(self, replies: Sequence[str]) -> list[Score]:
        """What each reply would get in the present position. The game is left as it is.

        The rewards are the environment's own: no wrapper that changes rewards is applied.
        """
        return self._view.score(self, replies, 0)
