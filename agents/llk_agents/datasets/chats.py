"""Writes a policy's moves as chat messages, for fine-tuning a language model."""

import json
import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypedDict

from llk_agents.datasets.games import PlayedGames
from llk_agents.evaluation.schedule import Start
from llk_env import Setup
from llk_env.boards.sets import is_for_reporting
from llk_env.core.writing import whole_file
from llk_env.language import messages
from llk_env.language.held_out import may_be_test_puzzle
from llk_env.wrappers import Pixels, Text

_VERSION = 1


class ChatSummary(TypedDict):
    """What `write_chats` returns."""

    path: str
    episodes: int
    lines: int
    clear_rate: float


def write_chats(
    policy: Any,
    path: str | os.PathLike[str],
    env_id: str | None = None,
    *,
    episodes: int | None = None,
    seed: int = 0,
    image_cell: int | None = None,
    list_legal: bool = False,
    wins_only: bool = False,
    overwrite: bool = False,
    progress: bool = False,
    **arguments: Any,
) -> ChatSummary:
    """Writes JSON Lines: for each legal move, the prompt of `Text` and the policy's answer.

    On the three small ids, it leaves out positions that may be among Inspect's test puzzles.

    Args:
        policy: A name for `make_policy`, or a policy on the bare game.
        path: The file, which appears only once it is whole.
        env_id: As for `evaluate`.
        episodes: By default 100, or each of `boards` once.
        seed: Chooses the deals. With 0, game `i` is that of `reset(seed=i)`. `evaluate` never
            deals from these seeds.
        image_cell: Also write a labelled picture of each board, with tiles of this many pixels,
            into a folder beside the file.
        list_legal: List the legal pairs in each prompt.
        wins_only: Leave out the games that the policy lost.
        overwrite: Replace the file if there is one.
        progress: Show a bar, if standard error is a terminal.
        **arguments: For the environment.
    """
    target = Path(path)
    messages.check_target(target, overwrite, arguments, image_cell is not None)
    games = PlayedGames(policy, env_id, episodes, seed, arguments)
    setup, count, lines, wins = games.setup, games.schedule.episodes, 0, 0
    if is_for_reporting(boards := setup.arguments.get("boards")):
        warnings.warn(f"boards={boards!r} is for reporting; never train on this file", stacklevel=2)
    env = games.schedule.played.make()
    shown = Text(env if image_cell is None else Pixels(env, image_cell, True), list_legal)
    with whole_file(target, text=True) as file:
        for start, actions, won in games.each(progress):
            wins += won
            if wins_only and not won:
                continue
            for step, seen, reply in _moves(setup, shown, start, actions):
                about = {"env": setup.env_id, "seed": start.seed, "step": step, "cleared": won}
                line = _conversation(shown.instructions, seen, reply, target) | about
                file.write(json.dumps(line | {"version": _VERSION}, ensure_ascii=False) + "\n")
                lines += 1
    return {"path": str(target), "episodes": count, "lines": lines, "clear_rate": wins / count}


def _moves(
    setup: Setup, shown: Text, start: Start, actions: list[int]
) -> Iterator[tuple[int, Any, str]]:
    """Each legal move's number, what a model would have seen before it, and its reply."""
    seen, _ = shown.reset(seed=start.seed, options=start.options)
    step = 0
    is_test = is_for_reporting(setup.arguments.get("boards"))
    for action in actions:
        before = seen
        board = shown.get_wrapper_attr("unwrapped").observe()[0]
        seen, *_, info = shown.step(reply := messages.answer(setup.task.decode(action)))
        if not info["illegal"]:
            if is_test or not may_be_test_puzzle(setup, board):
                yield step, before, reply
            step += 1


def _conversation(instructions: str, seen: Any, reply: str, target: Path) -> dict[str, Any]:
    has_image = isinstance(seen, dict)
    prompt = f"{instructions}\n\n{seen['text'] if has_image else seen}"
    images = {"images": [messages.save_image(seen["image"], target)]} if has_image else {}
    return {"messages": messages.exchange(prompt, reply, has_image), **images}
