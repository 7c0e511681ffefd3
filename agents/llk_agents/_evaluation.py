"""Compares policies on the same boards."""

import contextlib
import csv
import io
import os
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gymnasium as gym

from llk_agents import _plots
from llk_agents._episodes import Start, make_env, play, starts
from llk_agents._policies import Policy, make_policy
from llk_agents._progress import progress_bar
from llk_agents._statistics import paired_difference, wilson
from llk_env import Rules, _checks, solve
from llk_env._atomic import write_whole
from llk_env._checks import Array
from llk_env._registry import DEFAULT_ID

Row = dict[str, Any]
Named = str | os.PathLike[str] | Policy

_DEFAULT_EPISODES = 1000
_BLUNDER_NODES = 5_000_000


@dataclass(frozen=True)
class Evaluation:
    """`results` has a dict for each policy, and `episodes` one for each game played."""

    __module__ = "llk_agents"

    env: str
    results: list[Row]
    episodes: list[Row]

    def write_csv(self, path: str | os.PathLike[str]) -> None:
        """A row for each episode."""
        text = io.StringIO()
        writer = csv.DictWriter(text, list(self.episodes[0]))
        writer.writeheader()
        for row in self.episodes:
            # A leading quote keeps a spreadsheet from running a name as a formula.
            guard = "'" if row["policy"].startswith(("=", "+", "-", "@", "\t", "\r")) else ""
            writer.writerow(row | {"policy": guard + row["policy"]})
        write_whole(Path(path), text.getvalue().encode())

    def plot(self, path: str | os.PathLike[str]) -> None:
        """The clear rates with their intervals, as PNG, SVG or PDF."""
        _plots.check_can_plot(Path(path))
        title = f"{self.env}, {self.results[0]['episodes']:,} boards"
        _plots.plot_clear_rates(title, self.results, Path(path))


def evaluate(
    policies: Named | Sequence[Named] | Mapping[str, Named],
    env_id: str = DEFAULT_ID,
    *,
    episodes: int | None = None,
    seed: int = 0,
    blunders: bool = False,
    progress: bool = False,
    **arguments: Any,
) -> Evaluation:
    """Plays every policy on the same boards.

    Args:
        policies: Names for `make_policy` or callables; in a dict, under labels of your own.
        env_id: One of `llk_env.ENV_IDS`.
        episodes: By default each of `boards` once, or 1,000 deals.
        seed: Episode `i` is reset with `seed + i`. The policies are seeded with `seed`.
        blunders: Also find the move at which each lost game became unwinnable.
        progress: Show a bar, if standard error is a terminal.
        **arguments: For the environment, such as `boards="test"`.
    """
    labelled = _labelled(policies)
    with contextlib.closing(make_env(env_id, arguments)) as env:
        game: Any = env.unwrapped
        plan = starts(game, episodes, seed, _DEFAULT_EPISODES)
        if blunders and (game.rules.gravity != "none" or game._config.shuffles):
            raise ValueError("blunders can be found only in games without gravity or shuffles")
        built = [each if callable(each) else make_policy(each, env, seed) for _, each in labelled]
        games = []
        for (label, _), policy in zip(labelled, built, strict=True):
            with progress_bar(len(plan), label, progress, unit="game", iterable=plan) as bar:
                games.append([_episode(env, policy, label, start, blunders) for start in bar])
    results = [_summary(rows, games[0]) for rows in games]
    return Evaluation(env_id, results, [row for rows in games for row in rows])


def _labelled(policies: Any) -> list[tuple[str, Named]]:
    if isinstance(policies, Mapping):
        labelled = [(str(label), each) for label, each in policies.items()]
    else:
        many = isinstance(policies, Sequence) and not isinstance(policies, str)
        labelled = [
            (getattr(each, "__name__", type(each).__name__) if callable(each) else str(each), each)
            for each in (policies if many else [policies])
        ]
    if not labelled:
        raise ValueError(f"policies must hold at least one policy, got {_checks.shown(policies)}")
    return labelled


def _episode(
    env: gym.Env[Any, Any], policy: Policy, label: str, start: Start, blunders: bool
) -> Row:
    first = env.reset(seed=start.seed, options=start.options)
    positions, total, illegal, seconds = [first[0].copy()], 0.0, 0, []
    for step in play(env, policy, label, start, first):
        total += step.reward
        illegal += step.info["illegal"]
        seconds.append(step.seconds)
        positions.append(step.observation.copy())
    row = {
        "policy": label,
        "seed": start.seed,
        "board_index": start.board_index,
        "cleared": step.info["is_success"],
        "return": total,
        "steps": len(seconds),
        "illegal_moves": illegal,
        "pairs_left": step.info["pairs_left"],
        "ms_per_move": 1000 * statistics.fmean(seconds),
    }
    if blunders:
        rules = env.get_wrapper_attr("rules")
        row["blunder_move"] = None if row["cleared"] else _blunder(positions, rules)
    return row


def _blunder(positions: list[Array], rules: Rules) -> int | None:
    """The step that made the game unwinnable; 0 if the deal was. None if none is proved to."""
    winnable, lost = -1, len(positions)
    while lost - winnable > 1:
        middle = (winnable + lost) // 2
        status = solve(positions[middle], rules, None, node_limit=_BLUNDER_NODES).status
        if status == "unknown":
            return None
        winnable, lost = (middle, lost) if status == "solved" else (winnable, middle)
    return lost if lost < len(positions) else None


def _summary(rows: list[Row], reference: list[Row]) -> Row:
    wins = [row["cleared"] for row in rows]
    difference, interval = paired_difference(wins, [row["cleared"] for row in reference])
    # The first game may include compiling, so it is left out of the timing when there are more.
    timed = rows[1:] or rows
    summary = {
        "policy": rows[0]["policy"],
        "episodes": len(rows),
        "clear_rate": sum(wins) / len(rows),
        "clear_rate_ci": list(wilson(sum(wins), len(rows))),
        "difference": None if rows is reference else difference,
        "difference_ci": None if rows is reference else list(interval),
        "mean_return": statistics.fmean(row["return"] for row in rows),
        "illegal_moves": sum(row["illegal_moves"] for row in rows),
        "ms_per_move": statistics.fmean(
            [row["ms_per_move"] for row in timed], [row["steps"] for row in timed]
        ),
    }
    if "blunder_move" in rows[0]:
        moves = [row["blunder_move"] for row in rows if row["blunder_move"]]
        summary["median_blunder_move"] = statistics.median(moves) if moves else None
        summary["unwinnable_deals"] = sum(row["blunder_move"] == 0 for row in rows)
    return summary
