"""The games that `llk watch` shows, one after another: stored ones, or fresh ones."""

import itertools
import secrets
from collections.abc import Iterator
from typing import Any, NamedTuple

from llk_agents import Evaluation
from llk_agents.evaluation.games import replay_of
from llk_agents.evaluation.labels import runs_in
from llk_agents.evaluation.player import Player
from llk_agents.evaluation.results import game_arguments
from llk_agents.evaluation.schedule import Schedule
from llk_agents.evaluation.scored_game import setup_for
from llk_agents.policies.loading import warn_of_misfit
from llk_agents.tables import with_arguments
from llk_cli import flags
from llk_env import Replay
from llk_env.core.types import Move

SPEEDS = (0.25, 32.0)  # the slowest and the fastest, as a factor


class Showing(NamedTuple):
    replay: Replay
    ratings: list[dict[Move, float]]  # a network's, before each step


Showings = Iterator[Showing]


def stored_games(
    evaluation: Evaluation, label: str | None, game: int | None, run: int | None
) -> Showings:
    """Yields the stored game of that number, and after it the lost ones in turn."""
    if label is None and len(evaluation.games) != 1:
        raise ValueError(f"choose a policy with --policy: {', '.join(map(repr, evaluation.games))}")
    label = next(iter(evaluation.games)) if label is None else label
    episodes = evaluation.episodes_of(label)
    shown = episodes[0].get("run") if run is None else run
    lost = [each for each in episodes if each.get("run") == shown and not each["cleared"]]
    numbers = [each["game"] for each in lost or episodes]
    first = numbers[0] if game is None else game
    later = [each for each in numbers if each > first]
    for number in itertools.chain([first], later, itertools.cycle(numbers)):
        yield Showing(evaluation.replay(label, number, run), [])


def fresh_games(
    policy: str, env_id: str | None, arguments: dict[str, Any], seed: int | None
) -> Showings:
    """Plays the boards of `reset(seed=seed)` and of the next seeds, with a method's first run."""
    labelled = runs_in(flags.labelled([policy]))[0]
    setup = setup_for([labelled], env_id, arguments)
    for each in itertools.count(secrets.randbelow(10**6) if seed is None else seed):
        own = setup
        if setup.board_count:  # a schedule would take the first
            board = setup.boards[setup.make().reset(seed=each)[1]["board_index"]]
            own = setup.with_boards(board)
        schedule = Schedule(own, 1, each, each)
        player = Player(schedule, labelled)
        warn_of_misfit(player.source, setup.env_id, setup.task)
        (line,) = player.play([0])
        name = f"{labelled.label}, seed {each} of {setup.env_id}"
        title = with_arguments(name, game_arguments(setup))
        replay = replay_of(schedule, schedule.bare_game(), 0, line, title)
        yield Showing(replay, list(_ratings(player.policy, schedule, line["actions"])))


def _ratings(policy: Any, schedule: Schedule, actions: list[int]) -> Iterator[dict[Move, float]]:
    if hasattr(policy, "ratings"):
        env = schedule.setup.make()
        start = schedule.start(0)
        seen, info = env.reset(seed=start.seed, options=start.options)
        for action in actions:
            ratings = policy.ratings(seen, info)
            yield {schedule.setup.task.decode(each): ratings[each] for each in ratings}
            seen, *_, info = env.step(action)
