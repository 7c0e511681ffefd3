"""From a policy's games to its `Result`."""

import statistics
from collections.abc import Sequence
from typing import Any, NotRequired, TypedDict

import numpy as np

from llk_agents.evaluation.games import PolicyGames, replay_of
from llk_agents.evaluation.lines import Episode
from llk_agents.evaluation.schedule import Schedule
from llk_agents.evaluation.statistics import Estimate, clear_rate, difference
from llk_env.core.types import Array


class Result(TypedDict):
    """All games of one policy. Intervals are at 95%."""

    policy: str
    episodes: int
    """The number of boards. If the policy has several runs, each run played all of them."""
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
    """If the policy has several runs, the clear rate of each.

    The intervals then allow for the seeds as well as the boards.
    """
    trained_on: NotRequired[str]
    """For one of our networks, the id that it was trained on."""
    training_steps: NotRequired[int | None]
    other_rules: NotRequired[bool]
    """Whether the network was trained on another size, other rules or other hiding than this
    game's.
    """
    steps_by_run: NotRequired[list[int | None]]
    """For trained runs, how many steps each had; None where that is not known."""
    checkpoint_by_run: NotRequired[list[int | None]]
    """The step at which the weights that played were saved."""
    wrappers: NotRequired[list[str]]
    """The wrappers that the policy played under, if any, the innermost first."""
    median_blunder_move: NotRequired[float | None]
    """With `blunders`, the median of the losing moves, counted in pairs removed."""
    unwinnable_deals: NotRequired[int]


def common_episodes(runs: Sequence[PolicyGames]) -> list[Episode]:
    """Lists a method's games, run by run, on only the boards that every run has played."""
    numbers = sorted(set.intersection(*(set(run.episodes) for run in runs)))
    return [run.episodes[number] for run in runs for number in numbers]


def _board_of(episode: Episode) -> int:
    return episode["seed"] if episode["board_index"] is None else episode["board_index"]


def wins_of(episodes: Sequence[Episode], boards: Any = None) -> Array:
    """Whether each game was won, in the shape (runs, boards).

    `boards` can limit it to some boards.
    """
    runs = len({each.get("run") for each in episodes})
    kept = [each["cleared"] for each in episodes if boards is None or _board_of(each) in boards]
    return np.reshape(kept, (runs, -1))


def lead_of(episodes: Sequence[Episode], others: Sequence[Episode]) -> Estimate | None:
    """Estimates the difference in clear rate on the boards that both played, if there are any."""
    common = set(map(_board_of, others)).intersection(map(_board_of, episodes))
    return difference(wins_of(episodes, common), wins_of(others, common)) if common else None


def result_of(
    runs: Sequence[PolicyGames],
    episodes: list[Episode],
    baseline: list[Episode],
    schedule: Schedule,
) -> Result:
    wins = wins_of(episodes)
    rate, interval = clear_rate(wins)
    nodes = round(sum(each["nodes"] or 0 for each in episodes))
    gain = lead_of(episodes, baseline)
    seconds = sum(each["seconds"] for each in episodes)
    result: Any = {
        "policy": runs[0].label,
        "episodes": wins.shape[1],
        "clear_rate": rate,
        "clear_rate_ci": list(interval),
        "difference": gain and gain[0],
        "difference_ci": gain and list(gain[1]),
        "mean_return": statistics.fmean(each["return"] for each in episodes),
        "illegal_moves": sum(each["illegal_moves"] for each in episodes),
        "ms_per_move": 1000 * seconds / max(sum(each["steps"] for each in episodes), 1),
        "cleared_share": statistics.fmean(each["cleared_share"] for each in episodes),
        "track": runs[0].track,
        "nodes_per_game": None if episodes[-1]["nodes"] is None else nodes / len(episodes),
        "seconds_per_game": seconds / len(episodes),
    }
    if "run" in episodes[0]:
        result["clear_rate_by_run"] = wins.mean(axis=1).tolist()
    result |= training_of([run.about for run in runs])
    if wrappers := list(dict.fromkeys(each for run in runs for each in run.about["wrappers"])):
        result["wrappers"] = wrappers
    if all("blunder_move" in each for each in episodes):
        moves = losing_pairs(runs, episodes, schedule)
        result["median_blunder_move"] = median_move(moves)
        result["unwinnable_deals"] = sum(each["blunder_move"] == 0 for each in episodes)
    return result


def losing_pairs(
    runs: Sequence[PolicyGames], episodes: list[Episode], schedule: Schedule
) -> list[int]:
    """Lists the stored losing moves in pairs removed, so that no click or illegal step counts."""
    by_run, game = {run.about["run"]: run for run in runs}, schedule.bare_game()
    pairs = []
    for episode in episodes:
        moves = by_run[episode.get("run")].moves_of(episode["game"])
        if moves and (step := episode["blunder_move"]):
            pairs.append(replay_of(schedule, game, episode["game"], moves).pairs_until(step))
    return pairs


def median_move(moves: Sequence[int]) -> float | None:
    return statistics.median(moves) if moves else None


def training_of(runs: list[dict[str, Any]]) -> dict[str, Any]:
    shared = {"trained_on", "training_steps"}.intersection(*runs)
    training = {key: runs[0][key] for key in sorted(shared)}
    if any(run.get("other_rules") for run in runs):
        training["other_rules"] = True
    if all("checkpoint_steps" in run for run in runs):
        training["steps_by_run"] = [run.get("steps_of_run", run["training_steps"]) for run in runs]
        training["checkpoint_by_run"] = [run["checkpoint_steps"] for run in runs]
    return training
