"""The benchmark: every policy on the `test` boards of each task that tells policies apart."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from llk_agents.evaluation.evaluate import evaluate
from llk_agents.evaluation.grid import grid_table
from llk_agents.evaluation.labels import Policies, by_label
from llk_agents.evaluation.results import Evaluation
from llk_agents.tables import Table, save_csv
from llk_env import SUITE_IDS, Setup
from llk_env.core import checks
from llk_env.tasks.arguments import OPTIONS
from llk_env.tasks.ids import bare_id


@dataclass(frozen=True, repr=False)
class Suite:
    """An `Evaluation` for each id. It prints as a table."""

    evaluations: dict[str, Evaluation]

    @property
    def results(self) -> list[dict[str, Any]]:
        """Each `Result`, with its id under "env", and the "arguments" that differ from the id's."""
        return [
            {"env": env_id, **result, "arguments": evaluation.arguments}
            for env_id, evaluation in self.evaluations.items()
            for result in evaluation.results
        ]

    def write_csv(self, path: str | os.PathLike[str]) -> None:
        """Writes a CSV file with a row for each game, and the id in a first column."""

        def rows() -> Iterator[dict[str, Any]]:
            for env_id, evaluation in self.evaluations.items():
                yield from ({"env": env_id, **row} for row in evaluation.csv_rows())

        save_csv(Path(path), rows)

    def _grid(self) -> Table:
        played = [each for each in self.evaluations.values() if each.results]
        return grid_table(played) if played else Table("", [])

    def __repr__(self) -> str:
        return self._grid().as_text()

    def _repr_html_(self) -> str:
        return self._grid().as_html()


def _available(env_id: str, name: str, wanted: int, options: dict[str, Any]) -> int:
    """How many boards an id's set has, up to those that are wanted."""
    arguments = {key: options[key] for key in options.keys() & OPTIONS.keys()}
    wanted = checks.integer("episodes", wanted, 1)
    return len(Setup(env_id, boards=name, **arguments).sets.boards(name, wanted))


def evaluate_suite(
    policies: Policies,
    env_ids: Sequence[str] = SUITE_IDS,
    *,
    boards: str = "test",
    episodes: int | None = None,
    shuffles: int | None = 0,
    out: str | os.PathLike[str] | None = None,
    **options: Any,
) -> Suite:
    """Plays every policy on a set of boards of each id.

    Args:
        policies: As for `evaluate`. A policy given by name is built again for each id.
        env_ids: By default the nine of `llk_env.SUITE_IDS`.
        boards: The set to play.
        episodes: Play at most this many boards of each id.
        shuffles: None gives each id its own, with which even `random` clears Onet and Shapes.
        out: A folder that gets a results folder for each id, named after that id.
        **options: For `evaluate`, such as `seed`, `wrappers` or `workers`.
    """
    labelled = by_label(policies, numbered=out is None)
    suite = Suite({})
    if shuffles is not None:
        options["shuffles"] = shuffles
    for env_id in env_ids:
        count = episodes and _available(env_id, boards, episodes, options)
        options["out"] = out and Path(out, bare_id(env_id))
        try:
            suite.evaluations[env_id] = evaluate(
                labelled, env_id, boards=boards, episodes=count, **options
            )
        except KeyboardInterrupt as stop:
            if (finished := vars(stop).get("finished")) and finished.results:
                suite.evaluations[env_id] = finished
            vars(stop)["finished"] = suite
            raise
    if not suite.evaluations:
        raise ValueError("env_ids holds no id")
    return suite
