"""`Evaluation`: what `evaluate` and `load_results` return."""

import functools
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from llk_agents.evaluation.games import PolicyGames, replay_of
from llk_agents.evaluation.lines import Episode
from llk_agents.evaluation.mistakes import mistakes_in
from llk_agents.evaluation.results_table import results_table
from llk_agents.evaluation.schedule import Schedule
from llk_agents.evaluation.scores import Result, common_episodes, result_of
from llk_agents.tables import save_csv, with_arguments
from llk_env import LianLianKanEnv, Positions, Replay, Setup
from llk_env.core import checks
from llk_env.core.wording import counted
from llk_env.core.writing import plain
from llk_env.tasks.arguments import ONLY_FOR_SHOW


def game_arguments(setup: Setup) -> dict[str, Any]:
    """The arguments that make a setup's game differ from its preset's."""
    return plain({key: each for key, each in setup.changes.items() if key not in ONLY_FOR_SHOW})


@dataclass(frozen=True, repr=False)
class Evaluation:
    """The results of an evaluation, which prints as a table.

    `results` has a dict for each policy, and `episodes` has a dict for each game.
    """

    env: str
    results: list[Result]
    episodes: list[Episode]
    arguments: dict[str, Any]
    """Every argument that makes the game differ from the id's."""
    missing: dict[str, int]
    """From `load_results`: how many games each unfinished policy lacks."""
    schedule: Schedule = field(compare=False)
    games: dict[str, list[PolicyGames]] = field(compare=False)  # by label, for each of its runs

    @classmethod
    def of(
        cls,
        schedule: Schedule,
        played: Sequence[PolicyGames],
        missing: dict[str, int] | None = None,
    ) -> "Evaluation":
        methods: dict[str, list[PolicyGames]] = {run.label: [] for run in played}
        for run in sorted(played, key=lambda run: run.about["run"] or 0):
            methods[run.label].append(run)
        scored = {label: each for label, runs in methods.items() if (each := common_episodes(runs))}
        games = {label: methods[label] for label in scored}
        first = next(iter(scored), "")
        results = [
            result_of(games[label], episodes, [] if label == first else scored[first], schedule)
            for label, episodes in scored.items()
        ]
        every = [episode for episodes in scored.values() for episode in episodes]
        arguments = game_arguments(schedule.setup)
        return cls(schedule.setup.env_id, results, every, arguments, missing or {}, schedule, games)

    @property
    def title(self) -> str:
        count = max((result["episodes"] for result in self.results), default=0)
        what = "board" if self.arguments.keys() & {"boards", "levels"} else "deal"
        return with_arguments(f"{self.env}, {counted(count, what)}", self.arguments)

    @property
    def perfect_play(self) -> tuple[float | None, float] | None:
        """On `unfiltered`, the bounds on what a perfect player clears without shuffles.

        They are a lowest and a highest clear rate. With hidden tiles the lowest is None, as nobody
        knows it. On other boards the whole value is None.
        """
        if not self.episodes or str(self.arguments.get("boards")) != "unfiltered":
            return None
        setup = self.schedule.setup
        played = {each["board_index"] for each in self.episodes}
        states = self.schedule.states
        verdicts = [state["verdict"] for state in states] if states else setup.sets.verdicts()
        counts = Counter(each for index, each in enumerate(verdicts) if index in played)
        least = None if setup.task.hidden else counts["solved"] / len(played)
        return least, 1 - counts["unsolvable"] / len(played)

    @property
    def may_have_been_met(self) -> bool:
        """Whether the game has so few boards that training on new deals meets those played here."""
        return "levels" not in self.arguments and self.schedule.setup.is_tiny

    def episodes_of(self, policy: str) -> list[Episode]:
        return common_episodes(self._runs_of(policy))

    def _runs_of(self, policy: str) -> list[PolicyGames]:
        if (label := str(policy)) not in self.games:
            known = ", ".join(map(repr, self.games))
            raise ValueError(f"there is no policy {label!r}; there are {known}")
        return self.games[label]

    def replay(self, policy: str, game: int, run: int | None = None) -> Replay:
        """One of a policy's games as a `Replay`.

        Games count from 0. If the policy has several runs, `run` chooses one, and the first is the
        default.
        """
        runs = {games.about["run"]: games for games in self._runs_of(policy)}
        if run is not None and run not in runs:
            known = "no runs" if None in runs else f"the runs {', '.join(map(str, runs))}"
            raise ValueError(f"{policy!r} has no run {run!r}; it has {known}")
        run = next(iter(runs)) if run is None else run
        if isinstance(game, bool) or game not in runs[run].episodes:
            known = _spans(sorted(runs[run].episodes))
            raise ValueError(f"{policy!r} has no game {checks.shown(game)}; its games are {known}")
        if (moves := runs[run].moves_of(game)) is None:
            raise ValueError(f"the games of {policy!r} were stored without their moves")
        which = f"game {game}" if run is None else f"run {run}, game {game}"
        title = with_arguments(f"{policy}, {which} of {self.env}", self.arguments)
        return replay_of(self.schedule, self._bare_game, int(game), moves, title)

    def mistakes(self, policy: str) -> Positions:
        """Gives the position in which each of a policy's games was lost, with every move labelled.

        `played` is the move that lost, and `game` the number for `replay`. It covers all the runs.
        A lost game is left out if its deal could not be won, or no move is proved to have lost it.
        """
        replays = (
            (each["game"], self.replay(policy, each["game"], each.get("run")))
            for each in self.episodes_of(policy)
            if not each["cleared"]
        )
        return mistakes_in(self.schedule.setup, replays)

    @functools.cached_property
    def _bare_game(self) -> LianLianKanEnv:
        return self.schedule.bare_game()

    def csv_rows(self) -> Iterator[dict[str, Any]]:
        """A row for each episode, with its policy's track and mean nodes."""
        for result in self.results:
            about = {"track": result["track"], "nodes_per_game": result["nodes_per_game"]}
            yield from ({**episode, **about} for episode in self.episodes_of(result["policy"]))

    def write_csv(self, path: str | os.PathLike[str]) -> None:
        """Writes a CSV file with a row for each game."""
        save_csv(Path(path), self.csv_rows)

    def __repr__(self) -> str:
        return results_table(self).as_text()

    def _repr_html_(self) -> str:
        return results_table(self).as_html()


def _spans(numbers: list[int]) -> str:
    """Rising numbers, such as "0 to 49, 100 to 149"."""
    known = set(numbers)
    firsts = [each for each in numbers if each - 1 not in known]
    lasts = [each for each in numbers if each + 1 not in known]
    spans = [str(a) if a == b else f"{a} to {b}" for a, b in zip(firsts, lasts, strict=True)]
    return ", ".join([*spans[:8], "and more"] if len(spans) > 8 else spans)
