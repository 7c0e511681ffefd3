"""Two tasks for Inspect, which finds them by itself. They need the `inspect` extra.

```sh
inspect eval llk_env/puzzles llk_env/game -T env=LianLianKan-Inward-6x6-v0 --model PROVIDER/NAME
```
"""

import base64
import io
from collections import Counter
from typing import Any

import numpy as np

from llk_env.core import checks, extras

extras.require("inspect", "llk_env.inspect_tasks")

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageUser, ContentImage, ContentText, ModelOutput, get_model
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, generate, solver
from inspect_ai.util import LimitExceededError

from llk_env import language
from llk_env.core.types import Array
from llk_env.envs.setup import Setup
from llk_env.prompts.instructions import instructions_for
from llk_env.prompts.narration import judge
from llk_env.prompts.replies import cells_in
from llk_env.wrappers import Text
from llk_env.wrappers.pixels import PixelView

__all__ = ["game", "puzzles"]

_DEFAULT_ID = "LianLianKan-Inward-6x6-v0"
_REASONS = ("unreadable", "off_board", "same_cell", "empty", "hidden", "different", "blocked")
_OUT_OF_CONTEXT = "the conversation outgrew the model's context"
_CELL = 48  # pixels


@task
def puzzles(
    env: str = _DEFAULT_ID, count: int = 300, images: bool = False, thinking: bool = False
) -> Task:
    """One move in each of a fixed list of decisive positions, from games on the `test` boards.

    It reports the share of `legal` and of `winning` moves, and of each reason for an illegal one.

    Args:
        env: An id that `llk_env.language.puzzles` takes.
        count: How many positions, from the start of the list.
        images: Show the board as a picture, in place of the text. It needs the `render` extra.
        thinking: Whether the model's chat template opens `<think>` itself.
    """
    pictures = _Pictures(Setup(env)) if images else None
    samples = []
    for number, row in enumerate(language.puzzles(env, count, decisive=True, boards="test")):
        prompt = ChatMessageUser(content=row["prompt"][0]["content"])
        if pictures:
            prompt = pictures.message(np.array(row["board"]))
        about = {key: row[key] for key in ("board", "legal", "winning", "game")}
        samples.append(Sample([prompt], target=str(row["winning"]), id=number + 1, metadata=about))
    return Task(samples, solver=generate(), scorer=one_move(env, thinking), version=2)


@task
def game(
    env: str = _DEFAULT_ID,
    count: int = 50,
    images: bool = False,
    thinking: bool = False,
    max_illegal: int = 3,
    history: bool = False,
) -> Task:
    """Whole games on the `test` boards of any id, with no shuffles.

    It reports the share of boards `cleared`, and the means over games of `cleared_share`, of the
    share of `legal` moves, and of the share of each reason for an illegal one. `limit` is the
    share of games that ended because they outgrew the model's context.

    Args:
        env: One of `llk_env.ENV_IDS` or `llk_env.HIDDEN_IDS`.
        count: How many boards, from the start of the set.
        images: As for `puzzles`.
        thinking: As for `puzzles`.
        max_illegal: So many illegal moves end a game.
        history: Keep the earlier turns in the conversation. Otherwise each move is asked anew.
    """
    boards = Setup(env, boards="test", max_illegal=max_illegal).board_count
    numbers = range(checks.integer("count", count, 1, boards))
    samples = [
        Sample(f"Board {n} of {env}", id=n + 1, metadata={"board_index": n}) for n in numbers
    ]
    player = play(env, images, thinking, max_illegal, history)
    return Task(samples, solver=player, scorer=whole_game(), version=2)


class _Pictures:
    def __init__(self, setup: Setup) -> None:
        env: Any = setup.make()
        self._view = PixelView(env, _CELL, True, None)
        self._rules = instructions_for(setup.task, env.unwrapped.has_walls, pictured=True)

    def message(self, board: Array, note: str = "", with_rules: bool = True) -> ChatMessageUser:
        from PIL import Image

        data = io.BytesIO()
        Image.fromarray(self._view.observation(board, {})).save(data, "PNG")
        encoded = base64.b64encode(data.getvalue()).decode()
        picture = ContentImage(image=f"data:image/png;base64,{encoded}")
        text = f"{note}The picture shows the board."
        text = f"{self._rules}\n\n{text}" if with_rules else text
        return ChatMessageUser(content=[ContentText(text=text), picture])


def _reply(output: ModelOutput) -> str:
    """Returns a model's reply. If Inspect has split off its thinking, the closing tag goes back."""
    parts = output.message.content if output.choices else ""
    has_thought = any(getattr(part, "type", "") == "reasoning" for part in parts)
    return f"</think>{output.completion}" if has_thought else output.completion


def _is_out_of_context(output: ModelOutput) -> bool:
    """Whether the context ran out, so that the text is the provider's complaint, and no move."""
    return bool(output.choices) and output.stop_reason == "model_length"


@scorer(metrics={"*": [mean(), stderr(cluster="game")]})  # puzzles of one game are alike
def one_move(env: str, thinking: bool) -> Scorer:
    setup = Setup(env)

    async def score(state: TaskState, target: Target) -> Score:
        reply = _reply(state.output)
        about = state.metadata
        cells = cells_in(reply, thinking)
        verdict = judge(reply, np.array(about["board"]), setup.task, True, thinking)
        (winning,) = language.winning_reward([reply], winning=[about["winning"]], thinking=thinking)
        reason, words = verdict.reason, verdict.words
        if _is_out_of_context(state.output):
            winning, reason, words = 0.0, "limit", _OUT_OF_CONTEXT
        value = {"winning": winning, "legal": float(not reason)}
        value |= {each: float(each == reason) for each in (*_REASONS, "limit")}
        words = words or ("it keeps the win" if winning else "it is legal, but loses")
        return Score(value=value, answer=cells and str(cells), explanation=words)

    return score


@solver
def play(env: str, images: bool, thinking: bool, max_illegal: int, history: bool) -> Solver:
    setup = Setup(env, boards="test", shuffles=0, max_illegal=max_illegal)
    pictures = _Pictures(setup) if images else None

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        shown = Text(setup.make(), thinking=thinking)
        text, info = shown.reset(seed=0, options={"board_index": state.metadata["board_index"]})
        state.messages = []
        reasons: list[str] = []
        pairs, is_over = info["pairs_left"], False
        while not is_over:
            with_rules = not (history and reasons)
            if pictures:
                note = text.partition("\n")[0] + "\n" if info["reason"] else ""
                prompt = pictures.message(shown.inner_observation()[0], note, with_rules)
            else:
                rules = f"{shown.instructions}\n\n" if with_rules else ""
                prompt = ChatMessageUser(content=rules + text)
            state.messages.append(prompt)
            state.output = await get_model().generate(state.messages if history else [prompt])
            if _is_out_of_context(state.output):
                state.store.set("limit", True)
                turns = len(reasons)
                raise LimitExceededError(
                    "custom", value=turns, limit=turns, message=_OUT_OF_CONTEXT
                )
            text, _, terminated, truncated, info = shown.step(_reply(state.output))
            reasons, is_over = [*reasons, info["reason"]], terminated or truncated
            # After each move, since one of Inspect's limits may end the sample at any time.
            state.store.set("reasons", reasons)
            state.store.set("cleared_share", 1 - info["pairs_left"] / pairs)
            state.messages.append(state.output.message)
        return state

    return solve


@scorer(metrics={"*": [mean(), stderr()]})
def whole_game() -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        reasons = Counter(state.store.get("reasons", []))
        share = state.store.get("cleared_share", 0.0)
        moves = max(reasons.total(), 1)
        value = {"cleared": float(share == 1), "cleared_share": share, "legal": reasons[""] / moves}
        value |= {reason: reasons[reason] / moves for reason in _REASONS}
        value["limit"] = float(state.store.get("limit", False))
        words = f"{reasons['']} of {reasons.total()} moves were legal"
        return Score(value=value, explanation=words)

    return score
