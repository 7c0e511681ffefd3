"""The games that `llk watch` shows, one after another: stored ones, or fresh ones."""

import itertools
import secrets
from collections.abc import Iterator
from typing import Any, NamedTuple

from llk_agents import Evaluation
from llk_agents.evaluation.games import replay_of
from llk_agents.evaluation.labels import by_label, runs_of, setup_for
from llk_agents.evaluation.player import Player
from llk_agents.evaluation.schedule import Schedule
from llk_agents.policies.loading import warn_of_misfit
from llk_cli import flags
from llk_env import Replay, Setup
from llk_env.core.types import Move


class Showing(NamedTuple):
    replay: Replay
    ratings: list[dict[Move, float]]  # a network's, before each step


Showings = Iterator[Showing]


def stored_games(
    evaluation: Evaluation, label: str | None, game: int | None, run: int | None
) -> Showings:
    """The game of that number; after it, the lost ones in turn."""
    if label is None and len(evaluation.games) != 1:
        raise ValueError(f"choose a policy with --policy: {', '.join(map(repr, evaluation.games))}")
    label = next(iter(evaluation.games)) if label is None else label
    episodes = evaluation.episodes_of(label)
    own = [
        each
        for each in episodes
        if each.get("run") == (episodes[0].get("run") if run is None else run)
    ]
    numbers = [each["game"] for each in own if not each["cleared"]] or [
        each["game"] for each in episodes
    ]
    first = numbers[0] if game is None else game
    later = [each for each in numbers if each > first]
    for number in itertools.chain([first], later, itertools.cycle(numbers)):
        yield Showing(evaluation.replay(label, number, run), [])


def fresh_games(
    policy: str, env_id: str | None, arguments: dict[str, Any], seed: int | None
) -> Showings:
    """On the boards of `reset(seed=seed)` and of the next seeds. A method's first run plays."""
    ((label, given),) = by_label(flags.labelled([policy])).items()
    labelled = runs_of(label, given)[0]
    setup = setup_for([labelled], env_id, arguments)
    for each in itertools.count(secrets.randbelow(10**6) if seed is None else seed):
        _, info = setup.make().reset(seed=each)
        own = setup
        if setup.board_count:  # a schedule would take the first
            own = setup.replace(
                boards=setup.boards[info["board_index"]], levels=None, deal=None, layout=None
            )
        player = Player(schedule := Schedule(own, 1, each, each), labelled)
        warn_of_misfit(labelled.source, setup.task)
        (line,) = player.play([0])
        replay = replay_of(
            schedule, schedule.bare_game(), 0, line, f"{label}, seed {each} of {setup.env_id}"
        )
        yield Showing(replay, list(_ratings(player.policy, own, each, line["actions"])))


def _ratings(
    policy: Any, setup: Setup, seed: int, actions: list[int]
) -> Iterator[dict[Move, float]]:
    if hasattr(policy, "ratings"):
        env = setup.make()
        seen, info = env.reset(seed=seed, options={"board_index": 0} if setup.board_count else None)
        for action in actions:
            yield {
                setup.task.decode(each): rating
                for each, rating in policy.ratings(seen, info).items()
            }
            seen, *_, info = env.step(action)
