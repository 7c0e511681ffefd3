"""What an evaluation returns, and how it is saved."""

import csv
import os
import statistics
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, NotRequired, TypedDict, cast

import numpy as np

from llk_agents._evaluation import plots
from llk_agents._evaluation.statistics import clear_rate, difference
from llk_env import Task, load_verdicts
from llk_env.toolkit import Array, checks, whole_file
from llk_env.unpickling import pickled_as

_MOVES = ("actions", "shuffles", "replies")  # which only a results folder keeps

# As "return" is a keyword, that key cannot be declared in a class.
_Return = TypedDict("_Return", {"return": float})


class Episode(_Return):
    """One game of one policy. Its "return" is the sum of its rewards."""

    policy: str
    seed: int
    board_index: int | None
    cleared: bool
    steps: int
    illegal_moves: int
    pairs_left: int
    ms_per_move: float
    blunder_move: NotRequired[int | None]
    """The step, from 1, that made the board unwinnable; 0 if the deal was."""
    cleared_share: float
    """The share of the pairs that were removed."""
    seconds: float
    """The time in the policy. A call of `act_batch` is shared among its games."""
    nodes: float | None
    """The positions that it made, if it counts them."""
    run: NotRequired[int]
    """Which of a method's runs played it."""


class Result(TypedDict):
    """All games of one policy. Intervals are at 95%."""

    policy: str
    episodes: int
    """The boards played; a method's runs have each played them all."""
    clear_rate: float
    clear_rate_ci: list[float]
    difference: float | None
    """The clear rate minus that of the first policy."""
    difference_ci: list[float] | None
    mean_return: float
    illegal_moves: int
    ms_per_move: float
    cleared_share: float
    """The mean share of the pairs that were removed."""
    track: str | None
    """One of `TRACKS`, if the policy says which."""
    nodes_per_game: float | None
    """The mean number of positions that it made, if it counts its `nodes`."""
    seconds_per_game: float
    clear_rate_by_run: NotRequired[list[float]]
    """For a method's runs. Its intervals then cover the seeds as well as the boards."""
    trained_on: NotRequired[str]
    """For a network of ours, the id; and then the steps of its training."""
    training_steps: NotRequired[int]
    median_blunder_move: NotRequired[float | None]
    unwinnable_deals: NotRequired[int]


@pickled_as("llk_agents")
@dataclass(frozen=True)
class Evaluation:
    """`results` has a dict for each policy, and `episodes` one for each game played."""

    env: str
    results: list[Result]
    episodes: list[Episode]
    arguments: dict[str, Any] = field(default_factory=dict)
    """Every argument that differs from the id's."""
    missing: dict[str, int] = field(default_factory=dict)
    """From `load_results`: how many games each unfinished policy lacks."""

    def __setstate__(self, saved: dict[str, Any]) -> None:
        vars(self).update({"arguments": {}, "missing": {}} | saved)

    @property
    def perfect_play(self) -> tuple[float | None, float] | None:
        """On `unfiltered`, the least and the most that a perfect player clears without shuffles.

        With hidden tiles nobody knows the least, so it is None.
        """
        if not self.episodes or str(self.arguments.get("boards")) != "unfiltered":
            return None
        verdicts, played = load_verdicts(self.env), {row["board_index"] for row in self.episodes}
        counts = Counter(each for index, each in enumerate(verdicts) if index in played)
        is_hidden = Task.from_id(self.env, hidden=self.arguments.get("hidden")).hidden
        least = None if is_hidden else counts["solved"] / len(played)
        return least, 1 - counts["unsolvable"] / len(played)

    def write_csv(self, path: str | os.PathLike[str]) -> None:
        """A row for each episode, with its policy's track and mean nodes."""
        write_rows(Path(path), lambda: csv_rows(self))

    def plot(self, path: str | os.PathLike[str]) -> None:
        """The clear rates with their intervals, as PNG, SVG or PDF."""
        plots.plot_clear_rates([(title_of(self), self.results)], Path(path))

    def plot_nodes(self, path: str | os.PathLike[str]) -> None:
        """The clear rate against the nodes a game, for the policies that count them."""
        plots.plot_cost([(title_of(self), self.results)], "nodes", Path(path))

    def plot_time(self, path: str | os.PathLike[str]) -> None:
        """The clear rate against the seconds a game."""
        plots.plot_cost([(title_of(self), self.results)], "seconds", Path(path))


def arguments_text(arguments: dict[str, Any]) -> str:
    def shown(value: Any) -> str:
        return f"{len(value):,} of your own" if isinstance(value, list | dict) else str(value)

    return checks.printable(", ".join(f"{key}={shown(value)}" for key, value in arguments.items()))


def title_of(evaluation: Evaluation) -> str:
    count = max((result["episodes"] for result in evaluation.results), default=0)
    given = evaluation.arguments
    what = "boards" if given.keys() & {"boards", "levels"} else "deals"
    return f"{evaluation.env}, {count:,} {what}" + f", with {arguments_text(given)}" * bool(given)


def games_by_result(evaluation: Evaluation) -> Iterator[tuple[Result, list[Episode]]]:
    first = 0
    for result in evaluation.results:
        count = result["episodes"] * len(result.get("clear_rate_by_run", [0]))
        yield result, evaluation.episodes[first : first + count]
        first += count


def csv_rows(evaluation: Evaluation) -> Iterator[dict[str, Any]]:
    for result, episodes in games_by_result(evaluation):
        about = {key: result.get(key) for key in ("track", "nodes_per_game")}
        for episode in episodes:
            later = {
                key: value for key, value in episode.items() if key in ("seconds", "nodes", "run")
            }
            yield {key: value for key, value in episode.items() if key not in later} | about | later


def write_rows(path: Path, rows: Callable[[], Iterator[dict[str, Any]]]) -> None:
    with whole_file(path, text=True) as file:
        write_csv(file, rows)


def write_csv(file: Any, rows: Callable[[], Iterator[dict[str, Any]]]) -> None:
    """`rows` is called twice, first to find every column."""
    writer = csv.DictWriter(file, list(dict.fromkeys(key for row in rows() for key in row)))
    writer.writeheader()
    writer.writerows({key: _as_cell(value) for key, value in row.items()} for row in rows())


def _as_cell(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    # A leading quote keeps a spreadsheet from running a name as a formula.
    return "'" * value.startswith(("=", "+", "-", "@", "\t", "\r")) + checks.printable(value)


class Games(NamedTuple):
    """The games of one policy, or of one run of a method."""

    about: dict[str, Any]  # as a results folder describes the policy
    rows: list[dict[str, Any]]  # each an `Episode`, with the policy's "track"


def without_moves(line: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in line.items() if key not in _MOVES}


def evaluation_of(
    env: str, arguments: dict[str, Any], methods: Sequence[list[Games]], missing: Any = None
) -> Evaluation:
    """A method's runs are scored on the boards that all of them have played."""
    evaluation = Evaluation(env, [], [], arguments, missing or {})
    for runs in methods:
        common = set.intersection(*({row["seed"] for row in run.rows} for run in runs))
        rows = [
            row
            for run in sorted(runs, key=lambda run: run.about["run"] or 0)
            for row in sorted(run.rows, key=lambda row: row["seed"])
            if row["seed"] in common
        ]
        if rows:
            episodes = [{key: row[key] for key in row if key != "track"} for row in rows]
            about = runs[0].about | {"track": rows[0]["track"]}
            add_result(evaluation, cast(list[Episode], episodes), about)
    return evaluation


def _board_of(row: Episode) -> int:
    return row["seed"] if row["board_index"] is None else row["board_index"]


def wins_of(episodes: list[Episode], boards: Any = None) -> Array:
    """Shape (runs, boards); on only some boards, if those are given."""
    runs = len({row.get("run") for row in episodes})
    kept = [row["cleared"] for row in episodes if boards is None or _board_of(row) in boards]
    return np.reshape(kept, (runs, -1))


def add_result(evaluation: Evaluation, episodes: list[Episode], about: Any) -> None:
    """`episodes` are in order of run, and then of board."""
    wins, nodes = wins_of(episodes), [row["nodes"] for row in episodes]
    (rate, interval), gain = clear_rate(wins), None
    reference = next(games_by_result(evaluation))[1] if evaluation.results else []
    if common := set(map(_board_of, episodes)) & set(map(_board_of, reference)):
        gain = difference(wins_of(episodes, common), wins_of(reference, common))
    seconds = sum(row["seconds"] for row in episodes)
    result: Any = {
        "policy": episodes[0]["policy"],
        "episodes": wins.shape[1],
        "clear_rate": rate,
        "clear_rate_ci": list(interval),
        "difference": gain and gain[0],
        "difference_ci": gain and list(gain[1]),
        "mean_return": statistics.fmean(row["return"] for row in episodes),
        "illegal_moves": sum(row["illegal_moves"] for row in episodes),
        "ms_per_move": 1000 * seconds / max(sum(row["steps"] for row in episodes), 1),
        "cleared_share": statistics.fmean(row["cleared_share"] for row in episodes),
        "track": about["track"],
        "nodes_per_game": None
        if nodes[-1] is None
        else round(sum(filter(None, nodes))) / len(nodes),
        "seconds_per_game": seconds / len(episodes),
    }
    if "run" in episodes[0]:
        result["clear_rate_by_run"] = wins.mean(axis=1).tolist()
    result |= {key: about[key] for key in ("trained_on", "training_steps") if key in about}
    if "blunder_move" in episodes[0]:
        moves = [move for row in episodes if (move := row["blunder_move"])]
        result["median_blunder_move"] = statistics.median(moves) if moves else None
        result["unwinnable_deals"] = sum(row["blunder_move"] == 0 for row in episodes)
    evaluation.results.append(result)
    evaluation.episodes.extend(episodes)
