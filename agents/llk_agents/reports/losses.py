"""What a report says of one policy's lost games: how they ended, and where the mistakes fall."""

import math
import statistics
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from llk_agents.evaluation.lines import Episode
from llk_agents.evaluation.results import Evaluation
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

    def add(self, replay: Replay) -> None:
        self.endings[replay.ending] += 1
        self.most_pairs = max(self.most_pairs, int((replay.board > 0).sum()) // 2)
        if replay.ending == "mistake":
            self.mistakes.append(replay.pairs_until(replay.proof.losing_move or 0))

    @property
    def median_mistake(self) -> float:
        return statistics.median(self.mistakes)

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
    """In the order of their numbers, so that the first are spread over a method's runs."""
    lost = (each for each in evaluation.episodes_of(label) if not each["cleared"])
    return sorted(lost, key=lambda each: each["game"])


def losses_of(evaluation: Evaluation, label: str, bar: Any) -> Losses:
    lost = lost_games(evaluation, label)
    work = 0
    losses = Losses(label, len(evaluation.episodes_of(label)), len(lost))
    has_moves = bool(lost) and evaluation.games[label][0].moves_of(lost[0]["game"]) is not None
    for episode in lost[:MOST_EXAMINED]:
        is_shown = len(losses.shown) < _MOST_SHOWN
        if has_moves and (is_shown or work < _WORK_FOR_A_POLICY):
            replay = evaluation.replay(label, episode["game"], run := episode.get("run"))
            work += replay.proof.work
            losses.add(replay)
            if is_shown:
                name = f"Game {episode['game']}"
                losses.shown.append((name if run is None else f"{name} of run {run}", replay))
        bar.update()
    return losses
