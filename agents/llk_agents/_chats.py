"""Writes a policy's moves as chat messages, for fine-tuning a language model."""

import json
import os
import warnings
from pathlib import Path
from typing import Any, TypedDict, cast

from llk_agents._evaluation.blocks import Job, policy_for
from llk_agents._evaluation.entrants import Entrant, label_policies
from llk_agents._evaluation.episodes import Schedule, Start, play_games
from llk_agents._evaluation.players import SinglePlayer
from llk_agents._policies.protocol import BatchPolicy, Policy
from llk_agents._progress import progress_bar
from llk_env import DEFAULT_ID, LianLianKanEnv, Setup
from llk_env.toolkit import board_sets, messages, whole_file
from llk_env.wrappers import Pixels, Text

_VERSION = 1
_DEFAULT_EPISODES = 100


class ChatSummary(TypedDict):
    """What `write_chats` returns."""

    path: str
    episodes: int
    lines: int
    clear_rate: float


def write_chats(
    policy: str | os.PathLike[str] | Policy | BatchPolicy,
    path: str | os.PathLike[str],
    env_id: str = DEFAULT_ID,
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

    Args:
        policy: A name for `make_policy`, or a policy on the bare game.
        path: The file, which appears only once it is whole.
        env_id: One of `llk_env.ENV_IDS`.
        episodes: By default 100, or each of `boards` once.
        seed: As for `evaluate`.
        image_cell: Also write a labelled picture of each board, with tiles of this many pixels,
            into a folder beside the file.
        list_legal: List the legal pairs in each prompt.
        wins_only: Leave out the games that the policy lost.
        overwrite: Replace the file if there is one.
        progress: Show a bar, if standard error is a terminal.
        **arguments: For the environment.
    """
    target = Path(path)
    messages.check_target(target, overwrite, arguments.values())
    if board_sets.is_for_reporting(boards := arguments.get("boards")):
        warnings.warn(f"boards={boards!r} is for reporting; never train on this file", stacklevel=2)
    ((label, given),) = label_policies([policy])
    setup = Setup(env_id, **arguments)
    env, twin = setup.make(), setup.make()
    schedule = Schedule.of(setup, episodes, seed, _DEFAULT_EPISODES)
    player = SinglePlayer(
        env, policy_for(Entrant(label, None, given), Job(setup, schedule), env), label
    )
    # A second game follows the first move by move, and says how a model would see it.
    shown = Text(twin if image_cell is None else Pixels(twin, image_cell, True), list_legal)
    lines = wins = 0
    with (
        whole_file(target, text=True) as file,
        progress_bar(schedule.episodes, label, progress) as bar,
    ):
        for (start,) in schedule.groups(1):
            moves, won = _game(player, shown, start)
            wins += won
            for step, (seen, reply) in enumerate(moves if won or not wins_only else ()):
                about = {"env": env_id, "seed": start.seed, "step": step, "cleared": won}
                line = _conversation(shown.instructions, seen, reply, target)
                file.write(
                    json.dumps(line | about | {"version": _VERSION}, ensure_ascii=False) + "\n"
                )
                lines += 1
            bar.update()
    rate = wins / schedule.episodes
    return {"path": str(target), "episodes": schedule.episodes, "lines": lines, "clear_rate": rate}


def _game(player: SinglePlayer, shown: Text, start: Start) -> tuple[list[tuple[Any, str]], bool]:
    game, twin, moves = player.env.unwrapped, cast(LianLianKanEnv, shown.unwrapped), []
    seen, _ = shown.reset(seed=start.seed, options=start.options)
    for turn in play_games(player, player.reset([start])):
        reply = messages.answer(twin.decode(int(turn.action)))
        before, seen = seen, shown.step(reply)[0]
        if twin.get_state() != cast(LianLianKanEnv, game).get_state():
            raise ValueError("the policy spent a shuffle by itself, which a reply cannot do")
        if not turn.info["illegal"]:
            moves.append((before, reply))
    return moves, turn.info["is_success"]


def _conversation(instructions: str, seen: Any, reply: str, target: Path) -> dict[str, Any]:
    has_image = isinstance(seen, dict)
    prompt = f"{instructions}\n\n{seen['text'] if has_image else seen}"
    images = {"images": [messages.save_image(seen["image"], target)]} if has_image else {}
    return {"messages": messages.exchange(prompt, reply, has_image), **images}
