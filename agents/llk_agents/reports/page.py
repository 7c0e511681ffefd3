"""The report's page: which policy is better, how the games ended, and the moves that lost them."""

import os
from pathlib import Path
from typing import NamedTuple

from llk_agents.evaluation.grid import column_names
from llk_agents.evaluation.results import Evaluation
from llk_agents.evaluation.results_table import results_table
from llk_agents.reports.losses import MOST_EXAMINED, Losses, losses_of, lost_games
from llk_agents.reports.plots import Evaluations, listed
from llk_agents.reports.ranking import headline, overview
from llk_agents.tables import Table, with_arguments
from llk_env.core.progress import progress_bar
from llk_env.core.targets import check_writable
from llk_env.core.writing import write_whole
from llk_env.replay.rule_words import rules_in_words

_ENDINGS = {
    "mistake": "lost by a proved mistake",
    "illegal": "ended by illegal moves",
    "deal": "on a deal that could not be won",
    "shuffles": "stuck, in a game with shuffles",
    "stopped": "stopped before a dead end",
    "undecided": "lost, but the solver could not say where",
}


class _Section(NamedTuple):
    """One evaluation."""

    name: str
    rules: str
    lead: str
    results: Table
    endings: Table
    policies: list[Losses]


def check_can_write_report(path: Path) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"a report's name must end in .html; got {path}")
    check_writable(path)


def write_report(
    evaluations: Evaluations,
    path: str | os.PathLike[str],
    *,
    all_columns: bool = False,
    progress: bool = False,
) -> None:
    """Writes one page with the results, and each policy's first lost games at their mistakes.

    `evaluations` is an evaluation, a suite, a results folder, or a list of those. The page examines
    at most a policy's first 1,000 lost games, and fewer if their proofs take long.
    """
    from llk_env.replay.page import templates

    check_can_write_report(target := Path(path))
    every = listed(evaluations)
    lost = (lost_games(each, label) for each in every for label in each.games)
    total = sum(min(len(games), MOST_EXAMINED) for games in lost)
    sections = []
    with progress_bar(total, "finding mistakes", progress, unit="game") as bar:
        names = (
            column_names(every)
            if len(every) > 1
            else [with_arguments(every[0].env, every[0].arguments)]
        )
        for name, each in zip(names, every, strict=True):
            policies = [losses_of(each, label, bar) for label in each.games]
            tables = results_table(each, all_columns), _endings_table(each, policies)
            task = each.schedule.setup.task
            rules = rules_in_words(task.rules, task.shuffles, task.hidden)
            sections.append(_Section(name, rules, headline(each), *tables, policies))
    replays = [
        replay for each in sections for losses in each.policies for _, replay in losses.shown
    ]
    grid = overview(every) if len(every) > 1 else None
    template = templates(__package__).get_template("report.html")
    write_whole(target, template.render(sections=sections, replays=replays, grid=grid).encode())


def _endings_table(evaluation: Evaluation, policies: list[Losses]) -> Table:
    """Counts how each policy's games ended. A column is there only if some game belongs in it."""
    rows = []
    for losses in policies:
        row = {"policy": losses.label, "games": losses.games, "cleared": losses.games - losses.lost}
        row |= {words: losses.endings[ending] for ending, words in _ENDINGS.items()}
        rows.append(row | {"lost, and not examined": losses.lost - losses.endings.total()})
    shown = [key for key in rows[0] if key == "cleared" or any(row[key] for row in rows)]
    notes = []
    if evaluation.schedule.setup.task.hidden:
        notes.append("Tiles were hidden, so a mistake is judged in hindsight.")
    if _ENDINGS["illegal"] in shown:
        notes.append("A game counts as ended by illegal moves only if it was not already lost.")
    return Table(" ".join(notes), [{key: row[key] for key in shown} for row in rows])
