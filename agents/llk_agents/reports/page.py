"""The report's page: the table, and for each policy the moves that lost its games."""

import os
import statistics
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from llk_agents.evaluation.results import Evaluation
from llk_agents.evaluation.results_table import results_table
from llk_agents.reports.plots import Evaluations, listed
from llk_env import Replay
from llk_env.core.progress import progress_bar
from llk_env.core.targets import check_writable
from llk_env.core.writing import write_whole

_SHOWN, _MOST_EXAMINED = 20, 1000  # lost games of a policy
_WORK_FOR_A_POLICY = 5_000_000_000  # in a proof's units: some tens of seconds
_BINS = 10


@dataclass
class Losses:
    """One policy's lost games, of which the first were examined."""

    label: str
    games: int
    lost: int
    shown: list[tuple[str, Replay]] = field(default_factory=list)  # each with its name
    verdicts: Counter[str] = field(default_factory=Counter)
    moves: list[int] = field(default_factory=list)  # of the mistakes
    bins: list[int] = field(default_factory=lambda: [0] * _BINS)  # by the share of pairs then gone

    def add(self, replay: Replay) -> None:
        proof = replay.proof
        if move := proof.losing_move:
            self.moves.append(move)
            gone = 1 - (replay.steps[move - 1].before > 0).sum() / (replay.board > 0).sum()
            self.bins[int(_BINS * gone + 1e-9)] += 1
        if move is not None:
            self.verdicts["mistake" if move else "deal"] += 1
        else:
            self.verdicts["stopped" if proof.last_won == len(replay.steps) else "undecided"] += 1

    @property
    def median_move(self) -> float:
        return statistics.median(self.moves)


def check_can_write_report(path: Path) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"a report's name must end in .html; got {path}")
    check_writable(path)


def write_report(
    evaluations: Evaluations, path: str | os.PathLike[str], *, progress: bool = False
) -> None:
    """Writes one page with the table, and each policy's first lost games at their mistakes.

    It examines a policy's first 1,000 losses at most, and fewer where the proofs take long.
    """
    from llk_env.replay.page import templates

    check_can_write_report(target := Path(path))
    every = listed(evaluations)
    lost = (_lost(each, label) for each in every for label in each.games)
    total = sum(min(len(games), _MOST_EXAMINED) for games in lost)
    with progress_bar(total, "finding mistakes", progress, unit="game") as bar:
        parts = [(each, [_losses(each, label, bar) for label in each.games]) for each in every]
    replays = [replay for _, part in parts for losses in part for _, replay in losses.shown]
    template = templates(__package__).get_template("report.html")
    page = template.render(parts=parts, replays=replays, table_of=results_table)
    write_whole(target, page.encode())


def _lost(evaluation: Evaluation, label: str) -> list[Any]:
    """By number, so that the first are spread over a method's runs."""
    lost = (each for each in evaluation.episodes_of(label) if not each["cleared"])
    return sorted(lost, key=lambda each: each["game"])


def _losses(evaluation: Evaluation, label: str, bar: Any) -> Losses:
    lost = _lost(evaluation, label)
    work = 0
    losses = Losses(label, len(evaluation.episodes_of(label)), len(lost))
    has_moves = bool(lost) and evaluation.games[label][0].moves_of(lost[0]["game"]) is not None
    can_prove = not evaluation.schedule.setup.task.shuffles
    for episode in lost[:_MOST_EXAMINED]:
        is_shown = len(losses.shown) < _SHOWN
        if has_moves and (is_shown or (can_prove and work < _WORK_FOR_A_POLICY)):
            replay = evaluation.replay(label, episode["game"], run := episode.get("run"))
            work += replay.proof.work
            if can_prove:
                losses.add(replay)
            if is_shown:
                name = f"Game {episode['game']}"
                losses.shown.append((name if run is None else f"{name} of run {run}", replay))
        bar.update()
    return losses
