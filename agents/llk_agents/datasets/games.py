"""Plays one policy, as `evaluate` would, for those who write its games down."""

from collections.abc import Iterator
from typing import Any

from llk_agents.evaluation.labels import runs_in
from llk_agents.evaluation.player import Player
from llk_agents.evaluation.schedule import Schedule, Start
from llk_agents.evaluation.scored_game import game_of
from llk_agents.policies.loading import warn_of_misfit
from llk_env.core.progress import progress_bar

_DEFAULT_EPISODES = 100


class PlayedGames:
    def __init__(
        self,
        policy: Any,
        env_id: str | None,
        episodes: int | None,
        seed: int,
        arguments: dict[str, Any],
    ) -> None:
        labelled, *others = runs_in(policy)
        if others:
            raise ValueError(f"{labelled.label} holds several runs; name the folder of one")
        self.label = labelled.label
        self.setup = game_of([labelled], env_id, arguments)
        self.schedule = Schedule.of(self.setup, episodes, seed, _DEFAULT_EPISODES)
        self._player = Player(self.schedule, labelled)
        warn_of_misfit(self._player.source, self.setup.env_id, self.setup.task)

    def each(self, progress: bool) -> Iterator[tuple[Start, list[int], bool]]:
        """A game's start, its actions, and whether it was won."""
        with progress_bar(self.schedule.episodes, self.label, progress, unit="game") as bar:
            for line in self._player.lines():
                if "shuffles" in line:
                    raise ValueError("the policy spent a shuffle, which no action can stand for")
                yield Start(line["seed"], line["board_index"]), line["actions"], line["cleared"]
                bar.update()
