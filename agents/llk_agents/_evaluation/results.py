"""What an evaluation returns, and how it is saved."""

import csv
import itertools
import os
import statistics
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NotRequired, TypedDict

from llk_agents._evaluation.plots import check_can_plot, plot_clear_rates, plot_search
from llk_agents._evaluation.statistics import paired_difference, wilson
from llk_agents._tracks import TRACKS
from llk_env.toolkit import checks, whole_file
from llk_env.unpickling import pickled_as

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


class Result(TypedDict):
    """All games of one policy. Intervals are at 95%."""

    policy: str
    episodes: int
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
    median_blunder_move: NotRequired[float | None]
    unwinnable_deals: NotRequired[int]


@pickled_as("llk_agents")
@dataclass(frozen=True)
class Evaluation:
    """`results` has a dict for each policy, and `episodes` one for each game played."""

    env: str
    results: list[Result]
    episodes: list[Episode]

    def write_csv(self, path: str | os.PathLike[str]) -> None:
        """A row for each episode, which ends with its policy's track and mean nodes."""
        write_rows(Path(path), csv_rows(self))

    def plot(self, path: str | os.PathLike[str]) -> None:
        """The clear rates with their intervals, as PNG, SVG or PDF."""
        check_can_plot(Path(path))
        plot_clear_rates(self._title(), self.results, Path(path))

    def plot_nodes(self, path: str | os.PathLike[str]) -> None:
        """The clear rate against the nodes a game, for the policies that count them."""
        check_can_plot(Path(path))
        plot_search(self._title(), self.results, Path(path))

    def _title(self) -> str:
        return f"{self.env}, {self.results[0]['episodes']:,} boards"


def csv_rows(evaluation: Evaluation) -> Iterator[dict[str, Any]]:
    episodes = iter(evaluation.episodes)
    for result in evaluation.results:
        about = {key: result.get(key) for key in ("track", "nodes_per_game")}
        for episode in itertools.islice(episodes, result["episodes"]):
            yield {**episode, **about}


def write_rows(path: Path, rows: Iterator[dict[str, Any]]) -> None:
    first = next(rows)
    with whole_file(path, text=True) as file:
        writer = csv.DictWriter(file, list(first))
        writer.writeheader()
        for row in itertools.chain([first], rows):
            writer.writerow({key: _as_cell(value) for key, value in row.items()})


def _as_cell(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    # A leading quote keeps a spreadsheet from running a name as a formula.
    return "'" * value.startswith(("=", "+", "-", "@", "\t", "\r")) + checks.printable(value)


def summarise(
    episodes: list[Episode], reference: list[Episode], policy: Any, nodes: int | None
) -> Result:
    """`reference` is the first policy's episodes."""
    wins, count = [row["cleared"] for row in episodes], len(episodes)
    difference, interval = paired_difference(wins, [row["cleared"] for row in reference])
    # The first game may include compiling, so it is left out of the timing when there are more.
    timed = episodes[1:] or episodes
    result: Result = {
        "policy": episodes[0]["policy"],
        "episodes": count,
        "clear_rate": sum(wins) / count,
        "clear_rate_ci": list(wilson(sum(wins), count)),
        "difference": None if episodes is reference else difference,
        "difference_ci": None if episodes is reference else list(interval),
        "mean_return": statistics.fmean(row["return"] for row in episodes),
        "illegal_moves": sum(row["illegal_moves"] for row in episodes),
        "ms_per_move": statistics.fmean(
            [row["ms_per_move"] for row in timed], [row["steps"] for row in timed]
        ),
        "cleared_share": statistics.fmean(row["cleared_share"] for row in episodes),
        "track": track if (track := getattr(policy, "track", None)) in TRACKS else None,
        "nodes_per_game": None if nodes is None else nodes / count,
    }
    if "blunder_move" in episodes[0]:
        moves = [move for row in episodes if (move := row["blunder_move"])]
        result["median_blunder_move"] = statistics.median(moves) if moves else None
        result["unwinnable_deals"] = sum(row["blunder_move"] == 0 for row in episodes)
    return result
