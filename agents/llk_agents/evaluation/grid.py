"""Several evaluations in one table, with a column for each, and the means over their ids."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from llk_agents.evaluation.folders.description import boards_checksum
from llk_agents.evaluation.results import Evaluation
from llk_agents.evaluation.results_table import (
    FEWER_BOARDS,
    TINY,
    Result,
    estimate,
    has_fewer_boards,
    has_search_costs,
    marks_of,
    nodes_of,
    seconds_of,
    wrappers_of,
)
from llk_agents.evaluation.scores import wins_of
from llk_agents.evaluation.statistics import interquartile_mean, mean_over_ids
from llk_agents.tables import Cell, Table, arguments_text
from llk_agents.tracks import TRACKS
from llk_env.core.wording import counted
from llk_env.planning.symmetry import canonical_keys

_OTHER_COLUMNS = ("track", "policy", "mean")
_BOARDS_COMPARED, _SHARED_BY_CHANCE = 1000, 0.05
_COSTS = "In round brackets: nodes and seconds a game."


def short_name(env_id: str) -> str:
    if not env_id.startswith("LianLianKan-"):
        return env_id
    return env_id.removeprefix("LianLianKan-").removesuffix("-v0")


def why_no_means(evaluations: Sequence[Evaluation]) -> str | None:
    """Says why the evaluations have no mean, or returns None if they have one."""
    if len({each.env for each in evaluations}) < len(evaluations):
        reason = "one comes twice, with settings that cannot be compared"
    elif _any_share_boards(evaluations):
        reason = "twins share their boards"
    elif len({str(each.arguments.get("boards")) for each in evaluations}) > 1:
        reason = "their boards are of different sets, and cannot be compared"
    else:
        return None
    return f"There is no mean over the ids, as {reason}."


def _any_share_boards(evaluations: Sequence[Evaluation]) -> bool:
    """Whether two played the same boards, so that their luck is not independent.

    A few boards in common are the chance of a tiny game, and leave an interval as it is.
    """
    keys = (canonical_keys(each.schedule.first_boards(_BOARDS_COMPARED)) for each in evaluations)
    return any(
        max(np.isin(one, other).mean(), np.isin(other, one).mean()) > _SHARED_BY_CHANCE
        for one, other in itertools.combinations(keys, 2)
    )


def over_ids(evaluations: Sequence[Evaluation]) -> list[dict[str, Any]]:
    """The mean and the interquartile mean over several ids, for each policy that played all their
    boards.
    """
    if len(evaluations) < 2 or why_no_means(evaluations):
        return []
    methods: dict[str, list[Any]] = {}
    for evaluation in evaluations:
        for result in evaluation.results:
            if not has_fewer_boards(result, evaluation):
                label = result["policy"]
                methods.setdefault(label, []).append(wins_of(evaluation.episodes_of(label)))
    rows = []
    for label, wins in methods.items():
        if len(wins) == len(evaluations):
            mean, mean_ci = mean_over_ids(wins)
            iqm, iqm_ci = interquartile_mean(wins)
            row = {"policy": label, "ids": len(wins), "runs": min(map(len, wins))}
            rows.append(
                row | {"mean": mean, "mean_ci": [*mean_ci], "iqm": iqm, "iqm_ci": [*iqm_ci]}
            )
    return rows


def means_table(evaluations: Sequence[Evaluation]) -> Table:
    rows = [
        {"policy": row["policy"], "runs": row["runs"]}
        | {"mean": estimate(row["mean"], row["mean_ci"])}
        | {"interquartile mean": estimate(row["iqm"], row["iqm_ci"])}
        for row in over_ids(evaluations)
    ]
    heading = f"Clear rates over the {len(evaluations)} ids, 95% intervals." if rows else ""
    return Table(why_no_means(evaluations) or heading, rows)


def grid_table(evaluations: Sequence[Evaluation]) -> Table:
    """Makes one table with a column for each evaluation, and its policies track by track."""
    heading, names = _columns(evaluations)
    rows: dict[str, dict[str, Any]] = {}
    notes = []
    for name, evaluation in zip(names, evaluations, strict=True):
        if evaluation.may_have_been_met:
            notes.append(TINY.format(short_name(evaluation.env)))
        for result in evaluation.results:
            blank = {"track": result["track"], "policy": result["policy"]} | dict.fromkeys(names)
            rows.setdefault(result["policy"], blank)[name], own_notes = _cell(result, evaluation)
            notes += own_notes
            if wrappers := wrappers_of(result):
                notes.append(f"{result['policy']} played under {wrappers}.")
    for mean in over_ids(evaluations):
        rows[mean["policy"]]["mean"] = estimate(mean["mean"], mean["mean_ci"])
    notes += [why_no_means(evaluations) or "", *_training_notes(evaluations)]
    by_track = sorted(rows.values(), key=lambda row: (*TRACKS, row["track"]).index(row["track"]))
    if len({row["track"] for row in by_track}) == 1:
        by_track = [{key: row[key] for key in row if key != "track"} for row in by_track]
    return Table(" ".join(filter(None, [heading, *dict.fromkeys(notes)])), by_track)


def column_names(evaluations: Sequence[Evaluation]) -> list[str]:
    return _columns(evaluations)[1]


def _columns(evaluations: Sequence[Evaluation]) -> tuple[str, list[str]]:
    """The table's heading and its columns' names.

    The heading has the settings that all columns share, and each name has the settings of that
    column alone.
    """
    shared = {
        key: value
        for key, value in evaluations[0].arguments.items()
        if all(each.arguments.get(key) == value for each in evaluations)
    }
    counts = [max(result["episodes"] for result in each.results) for each in evaluations]
    names: list[str] = []
    for evaluation, count in zip(evaluations, counts, strict=True):
        own = {key: value for key, value in evaluation.arguments.items() if key not in shared}
        if len({each.schedule.seed for each in evaluations}) > 1:
            own["seed"] = evaluation.schedule.seed
        boards = counted(count, "board") if len(set(counts)) > 1 else ""
        names.append(
            ", ".join(filter(None, [short_name(evaluation.env), arguments_text(own), boards]))
        )
    # Columns that are still alike differ in their boards.
    names = [
        f"{name}, {_which_boards(evaluation)}"
        if [*names, *_OTHER_COLUMNS].count(name) > 1
        else name
        for name, evaluation in zip(names, evaluations, strict=True)
    ]
    for place, name in enumerate(names):
        if name in names[:place]:
            names[place] = f"{name} ({place + 1})"
    heading = "Clear rates and 95% intervals"
    heading += f", on {counted(counts[0], 'board')}" if len(set(counts)) == 1 else ""
    return f"{heading}, with {arguments_text(shared)}." if shared else f"{heading}.", names


def _which_boards(evaluation: Evaluation) -> str:
    schedule = evaluation.schedule
    if schedule.played.board_count:
        return f"boards with checksum {boards_checksum(schedule)[:6]}"
    return f"deals from seed {schedule.first_seed}"


def _cell(result: Result, evaluation: Evaluation) -> tuple[Cell, list[str]]:
    """A result's cell in the grid, and the notes that the table needs to explain it."""
    cell = estimate(result["clear_rate"], result["clear_rate_ci"])
    notes = marks_of(result, evaluation)
    details = list(cell.details)
    marks = " ".join(note[0] for note in notes)
    if has_search_costs(result):
        details.append(f"({nodes_of(result):,}; {seconds_of(result)} s)")
        notes.append(_COSTS)
    if FEWER_BOARDS in notes:
        details.append(f"on {counted(result['episodes'], 'board')}")
    return Cell(cell.text, tuple(details), marks), notes


def _training_notes(evaluations: Sequence[Evaluation]) -> Iterator[str]:
    def span(values: list[int]) -> str:
        low, high = min(values), max(values)
        return f"{low:,}" if low == high else f"{low:,} to {high:,}"

    trained: dict[str, list[Result]] = {}
    for result in (result for each in evaluations for result in each.results):
        if "steps_by_run" in result:
            trained.setdefault(result["policy"], []).append(result)
    for label, results in trained.items():
        runs = [len(result["steps_by_run"]) for result in results]
        steps = [each for result in results for each in result["steps_by_run"]]
        chosen = [each for result in results for each in result["checkpoint_by_run"]]
        length = "" if None in steps else f" of {span(steps)} steps"
        how = ", the best on valid" if "trained_on" in results[0] else ""
        checkpoint = "" if None in chosen else f"; checkpoint at step {span(chosen)}{how}"
        yield f"{label}: {span(runs)} {'run' if max(runs) == 1 else 'runs'}{length}{checkpoint}."


def result_rows(evaluations: Sequence[Evaluation]) -> Iterator[dict[str, Any]]:
    """Yields rows for a CSV file: plain numbers, with each end of an interval in its own column."""
    for evaluation in evaluations:
        about = {"env": evaluation.env, "arguments": arguments_text(evaluation.arguments)}
        for result in evaluation.results:
            runs = len(result.get("clear_rate_by_run", [0]))
            row: dict[str, Any] = {**about, **result, "runs": runs}
            for key in ("clear_rate", "difference"):
                row[f"{key}_low"], row[f"{key}_high"] = row.pop(f"{key}_ci") or (None, None)
            if "wrappers" in row:
                row["wrappers"] = wrappers_of(result)
            row["note"] = " ".join(marks_of(result, evaluation))
            for key in row.keys() & {"clear_rate_by_run", "steps_by_run", "checkpoint_by_run"}:
                row[key] = " ".join("?" if each is None else str(each) for each in row[key])
            yield row
    for mean in over_ids(evaluations):
        for key, name in (("mean", "mean over ids"), ("iqm", "interquartile mean over ids")):
            low, high = mean[f"{key}_ci"]
            row = {"env": name, "policy": mean["policy"]}
            yield row | {"clear_rate": mean[key], "clear_rate_low": low, "clear_rate_high": high}
