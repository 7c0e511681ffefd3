"""What a report says of one policy's lost games: how they ended, and where the mistakes fall."""

import math
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from llk_agents.evaluation.lines import Episode
from llk_agents.evaluation.results import Evaluation
from llk_agents.evaluation.results_table import move_text
from llk_agents.evaluation.scores import losing_pairs, median_move
from llk_env import Replay

MOST_EXAMINED = 1000  # lost games of a policy
_MOST_SHOWN = 20
_WORK_FOR_A_POLICY = 5_000_000_000  # in a proof's units: some tens of seconds
_MOST_BARS = 18


@dataclass
class Losses:
    """One policy's lost games, of which the first were examined."""

    label: str
    games: int
    lost: int
    shown: list[tuple[str, Replay]] = field(default_factory=list)  # each with its name
    endings: Counter[str] = field(default_factory=Counter)
    mistakes: list[int] = field(default_factory=list)  # each counted in pairs removed
    most_pairs: int = 0  # on a board

    @property
    def median_mistake(self) -> str | None:
        return move_text(median_move(self.mistakes))

    @property
    def moves_in_a_bar(self) -> int:
        return math.ceil(self.most_pairs / _MOST_BARS)

    @property
    def bars(self) -> dict[int, int]:
        """The number of mistakes in each bar of the chart, by the bar's first move."""
        width = self.moves_in_a_bar
        counts = Counter(move - (move - 1) % width for move in self.mistakes)
        return {first: counts[first] for first in range(1, self.most_pairs + 1, width)}

    @property
    def typical(self) -> Replay:
        """The first shown game that ended as most of the shown ones did."""
        ((ending, _),) = Counter(replay.ending for _, replay in self.shown).most_common(1)
        return next(replay for _, replay in self.shown if replay.ending == ending)


def lost_games(evaluation: Evaluation, label: str) -> list[Episode]:
    """Lists the lost games by number, so that the first are spread over a method's runs."""
    lost = (each for each in evaluation.episodes_of(label) if not each["cleared"])
    return sorted(lost, key=lambda each: each["game"])


def losses_of(evaluation: Evaluation, label: str, bar: Any) -> Losses:
    """Examines a policy's lost games. Mistakes that its results count are taken from there."""
    episodes, lost = evaluation.episodes_of(label), lost_games(evaluation, label)
    runs, losses, work = evaluation.games[label], Losses(label, len(episodes), len(lost)), 0
    result = next(each for each in evaluation.results if each["policy"] == label)
    if is_counted := "unwinnable_deals" in result:
        losses.mistakes = losing_pairs(runs, episodes, evaluation.schedule)
        losses.most_pairs = max(losses.mistakes, default=0)
        losses.endings.update(mistake=len(losses.mistakes), deal=result["unwinnable_deals"])
    has_moves = bool(lost) and runs[0].moves_of(lost[0]["game"]) is not None
    for episode in lost[:MOST_EXAMINED]:
        is_shown = len(losses.shown) < _MOST_SHOWN
        is_open = not is_counted or episode["blunder_move"] is None
        if has_moves and (is_shown or (is_open and work < _WORK_FOR_A_POLICY)):
            replay = evaluation.replay(label, episode["game"], run := episode.get("run"))
            work += replay.proof.work
            losses.most_pairs = max(losses.most_pairs, int((replay.board > 0).sum()) // 2)
            if is_open:
                _count(losses, replay, is_counted)
            if is_shown:
                name = f"Game {episode['game']}"
                losses.shown.append((name if run is None else f"{name} of run {run}", replay))
        bar.update()
    return losses


def _count(losses: Losses, replay: Replay, is_counted: bool) -> None:
    """Adds a game's ending. A proof that the results lack stays out, so that the figures agree."""
    ending = "undecided" if is_counted and replay.ending in ("mistake", "deal") else replay.ending
    losses.endings[ending] += 1
    if ending == "mistake":
        losses.mistakes.append(replay.pairs_until(replay.proof.losing_move or 0))
