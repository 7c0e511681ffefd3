"""The game in words: boards as text, and replies as actions."""

import string
import textwrap
from collections.abc import Sequence
from typing import Any, NamedTuple, cast

import numpy as np
from gymnasium import spaces
from gymnasium.vector import VectorEnv
from gymnasium.vector.utils import batch_space

from llk_env._core import checks
from llk_env._core.actions import encode
from llk_env._core.types import EMPTY, WALL, Array, Info
from llk_env._drawing.scene import Scene
from llk_env._drawing.text import LETTERS, draw_text
from llk_env._envs.base import GameHost
from llk_env._envs.single import LianLianKanEnv
from llk_env._envs.vector import LianLianKanVectorEnv
from llk_env._kernels.episode import FAULT, RUNNING
from llk_env._search.moves import legal_moves, refusal
from llk_env._wrappers.base import BatchWrapper, SingleWrapper, final_infos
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


class _Verdict(NamedTuple):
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

    def judge(self, index: int, reply: str | None) -> _Verdict:
        if not isinstance(reply, str | None):
            raise TypeError(f"a reply must be text, got {checks.shown(reply)}")
        if (cells := cells_in(reply or "")) is None:
            return _Verdict(FAULT, "unreadable", "no two cells were found in the reply")
        rows, cols = shape = self.game.task.shape
        for row, col in cells:
            if not (0 <= row < rows and 0 <= col < cols):
                return _Verdict(FAULT, "off_board", f"{(row, col)} is off the board")
        action = FAULT if cells[0] == cells[1] else encode(*cells, shape)
        refused = refusal(self.game._engine.board(index), *cells, self.game.rules)
        if refused is None:
            return _Verdict(action)
        return _Verdict(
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

    def note(self, index: int, verdict: _Verdict | None = None, shuffled: bool = False) -> None:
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


class SingleTalking(SingleWrapper):
    def __init__(self, env: Any, list_legal: bool = False) -> None:
        super().__init__(env, list_legal=list_legal)
        self._narrator = Narrator(env, env.observation_space, env.action_space, list_legal)
        self.observation_space, self.action_space = self._narrator.space, self._narrator.replies

    @property
    def instructions(self) -> str:
        """This task's rules and the form of an answer, for a prompt."""
        return self._narrator.instructions()

    def score(self, replies: Sequence[str]) -> list[Score]:
        """What each reply would get in the present position. The game is left as it is."""
        return self._narrator.score(0, replies)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, Info]:
        beneath, info = self.env.reset(seed=seed, options=options)
        self._narrator.note(0)
        return self._narrator.observation(beneath, self._narrator.current(0)), info | {"reason": ""}

    def step(self, action: str | None) -> tuple[Any, Any, bool, bool, Info]:
        narrator, game = self._narrator, cast(LianLianKanEnv, self.unwrapped)
        game._require_start("step")
        verdict, shuffles = narrator.judge(0, action), narrator.shuffles_left()[0]
        with game._standing_in(FAULT if verdict.action == FAULT else None):
            beneath, reward, terminated, truncated, info = self.env.step(max(verdict.action, 0))
        narrator.note(
            0, verdict if info["illegal"] else None, bool(info["shuffles_left"] < shuffles)
        )
        info = info | {"reason": verdict.reason if info["illegal"] else ""}
        return (
            narrator.observation(beneath, narrator.current(0)),
            reward,
            terminated,
            truncated,
            info,
        )


class BatchTalking(BatchWrapper):
    def __init__(self, env: VectorEnv[Any, Any, Any], list_legal: bool = False) -> None:
        super().__init__(env)
        seen, actions = env.single_observation_space, env.single_action_space
        self._narrator = narrator = Narrator(env, seen, actions, list_legal)
        self.single_observation_space, self.single_action_space = narrator.space, narrator.replies
        self.observation_space = batch_space(narrator.space, env.num_envs)
        self.action_space = batch_space(narrator.replies, env.num_envs)

    @property
    def instructions(self) -> str:
        """This task's rules and the form of an answer, for a prompt."""
        return self._narrator.instructions()

    def score(self, replies: Sequence[str], index: int) -> list[Score]:
        """What each reply would get on the board `index`. The game is left as it is."""
        return self._narrator.score(checks.integer("index", index, 0, self.num_envs - 1), replies)

    def _seen(self, beneath: Any, info: Info, reasons: Array) -> tuple[Any, Info]:
        texts = tuple(map(self._narrator.current, range(self.num_envs)))
        return self._narrator.observation(beneath, texts), _with_reasons(info, reasons)

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Any, Info]:
        beneath, info = self.env.reset(seed=seed, options=options)
        for index in np.flatnonzero(info["_pairs_left"]).tolist():
            self._narrator.note(index)
        return self._seen(beneath, info, np.full(self.num_envs, "", object))

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, Info]:
        narrator, games = self._narrator, cast(LianLianKanVectorEnv, self.unwrapped)
        games._require_start("step")
        if isinstance(actions, str) or len(actions) != self.num_envs:
            raise ValueError(f"actions must be a list of {self.num_envs} replies")
        playing, shuffles = ~games._ignores_actions(), narrator.shuffles_left()
        verdicts = [
            narrator.judge(index, reply) if playing[index] else _Verdict(0)
            for index, reply in enumerate(actions)
        ]
        moves = np.array([each.action for each in verdicts])
        with games._standing_in(moves == FAULT, moves):
            beneath, rewards, terminated, truncated, info = self.env.step(np.maximum(moves, 0))
        reasons, finals = (
            np.array([each.reason for each in verdicts], object),
            dict(final_infos(info)),
        )
        if finals:
            info["final_info"] = _with_reasons(info["final_info"], reasons)
        for index, verdict in enumerate(verdicts):
            left = int(
                finals[index]["shuffles_left"] if index in finals else info["shuffles_left"][index]
            )
            narrator.note(index, verdict, bool(playing[index] and left < shuffles[index]))
            if index in finals:
                is_over = not _has_legal(finals[index])
                text = narrator.text(index, games._final_boards[index], left, is_over)
                info["final_obs"][index] = narrator.observation(info["final_obs"][index], text)
                narrator.note(index)
                reasons[index] = ""
        observations, info = self._seen(beneath, info, reasons)
        return observations, rewards, terminated, truncated, info


def _has_legal(info: Info) -> bool:
    return bool(info["legal_count"] if "legal_count" in info else info["action_mask"].any())


def _with_reasons(info: Info, reasons: Array) -> Info:
    present = info["_pairs_left"]
    return info | {"reason": np.where(present, reasons, cast(Any, None)), "_reason": present.copy()}
