"""`MoveScores`: what `evaluate_moves` returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, NotRequired, TypedDict

import numpy as np

from llk_agents.evaluation.results import game_arguments
from llk_agents.evaluation.results_table import (
    COLUMNS,
    ELSEWHERE,
    TINY,
    Column,
    Result,
    estimate,
    rows_of,
)
from llk_agents.evaluation.scores import training_of
from llk_agents.evaluation.statistics import accuracy, difference_in_accuracy
from llk_agents.tables import Table, with_arguments
from llk_env import Positions, Setup
from llk_env.core.types import Array
from llk_env.core.wording import counted
from llk_env.planning import UNDECIDED, WON

STARTS = ("boards", "deal", "levels")  # the arguments that positions take the place of
_UNDECIDED = "A move that the solver could not decide counts as wrong."


class MoveResult(TypedDict):
    """All moves of one policy. Intervals are at 95%, and treat a game as one sample."""

    policy: str
    accuracy: float
    """The share of the positions in which its move keeps the win."""
    accuracy_ci: list[float]
    difference: float | None
    """The accuracy minus that of the first policy."""
    difference_ci: list[float] | None
    illegal_moves: int
    undecided_moves: int
    """Among mistakes, the moves that have no verdict. They count as wrong."""
    accuracy_by_run: NotRequired[list[float]]
    """If the policy has several runs, the accuracy of each. The intervals then allow for seeds."""
    trained_on: NotRequired[str]
    """This and the keys below are as in `Result`."""
    training_steps: NotRequired[int | None]
    other_rules: NotRequired[bool]
    steps_by_run: NotRequired[list[int | None]]
    checkpoint_by_run: NotRequired[list[int | None]]
    wrappers: NotRequired[list[str]]


class PolicyMoves(NamedTuple):
    """The moves of one policy or run. `about` is as its entry in a results folder."""

    about: dict[str, Any]
    actions: list[int]


def _if_any(heading: str, key: str, cell: Callable[[Any], Any]) -> Column:
    return Column(heading, cell, lambda results: any(result.get(key) for result in results))


_SHARED = ("against {baseline}", "wrappers", "illegal moves", "training steps")
_COLUMNS = (
    Column("policy", lambda row: row["policy"]),
    _if_any("runs", "accuracy_by_run", lambda row: len(row.get("accuracy_by_run", [0]))),
    Column("accuracy", lambda row: estimate(row["accuracy"], row["accuracy_ci"])),
    *(column for column in COLUMNS if column.heading in _SHARED),
    _if_any("undecided moves", "undecided_moves", lambda row: row["undecided_moves"]),
)


@dataclass(frozen=True, repr=False)
class MoveScores:
    """The accuracy of some policies on the same positions, which prints as a table."""

    env: str
    results: list[MoveResult]
    """A dict for each policy."""
    arguments: dict[str, Any]
    """Every argument that makes the game differ from the id's."""
    set_name: str | None
    """The set that the positions are, if they are one."""
    positions: Positions
    actions: dict[str, Array] = field(compare=False)
    """By label, the action in each position, with a row for each run."""
    may_have_been_met: bool
    """Whether the game has so few boards that training on new deals meets these positions."""

    @classmethod
    def of(
        cls, setup: Setup, positions: Positions, set_name: str | None, played: Sequence[PolicyMoves]
    ) -> "MoveScores":
        """Scores the moves that some policies played."""
        methods: dict[str, list[PolicyMoves]] = {}
        for run in played:
            methods.setdefault(run.about["name"], []).append(run)
        actions = {label: np.array([run.actions for run in methods[label]]) for label in methods}
        results, baseline = [], None
        for label, runs in methods.items():
            is_right = _are_among(positions, actions[label], positions.verdicts == WON)
            results.append(_result_of(runs, positions, actions[label], is_right, baseline))
            baseline = is_right if baseline is None else baseline
        arguments = {key: each for key, each in game_arguments(setup).items() if key not in STARTS}
        return cls(setup.env_id, results, arguments, set_name, positions, actions, setup.is_tiny)

    def _table(self) -> Table:
        what = counted(len(self.positions), f"{self.set_name or ''} position".lstrip())
        title = f"{self.env}, {what} from {counted(len(np.unique(self.positions.game)), 'game')}"
        rows, notes = rows_of(self.results, _COLUMNS, "accuracy", _marks_of)
        notes += [_UNDECIDED for result in self.results if result["undecided_moves"]]
        if self.may_have_been_met:
            notes.append(TINY.format("This game"))
        heading = f"{with_arguments(title, self.arguments)}, 95% intervals."
        return Table(" ".join([heading, *dict.fromkeys(notes)]), rows)

    def __repr__(self) -> str:
        return self._table().as_text()

    def _repr_html_(self) -> str:
        return self._table().as_html()


def _marks_of(result: Result) -> list[str]:
    return [ELSEWHERE] if result.get("other_rules") else []


def _are_among(positions: Positions, actions: Array, among: Array) -> Array:
    """Says for each run and position whether the action is among some of the legal moves."""
    return np.array([((positions.legal == run[:, None]) & among).any(axis=1) for run in actions])


def _result_of(
    runs: list[PolicyMoves],
    positions: Positions,
    actions: Array,
    is_right: Array,
    baseline: Array | None,
) -> MoveResult:
    share, interval = accuracy(is_right, positions.game)
    gain = None if baseline is None else difference_in_accuracy(is_right, baseline, positions.game)
    result: Any = {
        "policy": runs[0].about["name"],
        "accuracy": share,
        "accuracy_ci": list(interval),
        "difference": gain and gain[0],
        "difference_ci": gain and list(gain[1]),
        "illegal_moves": int((~_are_among(positions, actions, positions.legal >= 0)).sum()),
        "undecided_moves": int(
            _are_among(positions, actions, positions.verdicts == UNDECIDED).sum()
        ),
    }
    if runs[0].about["run"] is not None:
        result["accuracy_by_run"] = is_right.mean(axis=1).tolist()
    if wrappers := list(dict.fromkeys(each for run in runs for each in run.about["wrappers"])):
        result["wrappers"] = wrappers
    return result | training_of([run.about for run in runs])
