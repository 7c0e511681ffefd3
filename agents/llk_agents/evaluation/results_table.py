"""An evaluation as a table, with a row for each policy. Each column is a line of `COLUMNS`."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from llk_agents.tables import Cell, Table
from llk_agents.tracks import SEARCH

Result = Mapping[str, Any]
ELSEWHERE = "† marks a network that was trained on another game."
FEWER_BOARDS = "‡ marks a policy that played fewer boards, so it cannot be compared with the rest."
TINY = "{} has so few boards that training may have met these."
Results = Sequence[Result]


class Column(NamedTuple):
    heading: str
    # None leaves the cell empty, and a column of empty cells is left out.
    cell: Callable[[Result], Any]
    # If this is false for the results, the column is shown only on request.
    is_telling: Callable[[Results], bool] = bool


def estimate(value: float, bounds: Sequence[float], sign: str = "") -> Cell:
    return Cell(f"{value:{sign}.3f}", (f"[{bounds[0]:{sign}.3f}, {bounds[1]:{sign}.3f}]",))


def nodes_of(result: Result) -> int | None:
    return round(result["nodes_per_game"]) if result["nodes_per_game"] else None


def seconds_of(result: Result) -> str:
    seconds = result["seconds_per_game"]
    places = 1 if seconds >= 1 else 3 if seconds >= 0.01 else 4 if seconds >= 0.001 else 5
    return f"{seconds:.{places}f}"


def wrappers_of(result: Result) -> str | None:
    return ", ".join(name.removesuffix("()") for name in result.get("wrappers", ())) or None


def has_search_costs(result: Result) -> bool:
    return result["track"] in (SEARCH, None) and bool(nodes_of(result))


def _steps(counts: Sequence[int | None] | None) -> str | None:
    """Writes the runs' step counts: one number if they are all equal, or else one for each."""
    if not counts or None in counts:
        return None
    return "; ".join(f"{count:,}" for count in (counts if len(set(counts)) > 1 else counts[:1]))


def move_text(move: float | None) -> str | None:
    """Writes a median move, which is whole or lies halfway between two."""
    return None if move is None else f"{move:g}"


def _rates_of_runs(result: Result) -> str | None:
    return "; ".join(f"{rate:.3f}" for rate in result.get("clear_rate_by_run", ())) or None


def _difference(result: Result) -> Cell | None:
    gain = result["difference"]
    return None if gain is None else estimate(gain, result["difference_ci"], "+")


def _training_steps(result: Result) -> str | None:
    return _steps(result.get("steps_by_run", [result.get("training_steps")]))


def _any(key: str) -> Callable[[Results], bool]:
    return lambda results: any(result.get(key) for result in results)


def _boards_differ(results: Results) -> bool:
    return len({result["episodes"] for result in results}) > 1


def _any_searches(results: Results) -> bool:
    return any(map(has_search_costs, results))


def _never(results: Results) -> bool:
    return False


COLUMNS = (
    Column("policy", lambda row: row["policy"]),
    Column("runs", lambda row: len(row.get("clear_rate_by_run", [0])), _any("clear_rate_by_run")),
    Column("boards", lambda row: row["episodes"], _boards_differ),
    Column("clear rate", lambda row: estimate(row["clear_rate"], row["clear_rate_ci"])),
    Column("against {baseline}", _difference),
    Column("each run", _rates_of_runs),
    Column("cleared share", lambda row: f"{row['cleared_share']:.3f}"),
    Column("seconds a game", seconds_of),
    Column("track", lambda row: row["track"], _any_searches),
    Column("nodes a game", nodes_of, _any_searches),
    Column("wrappers", wrappers_of),
    Column("illegal moves", lambda row: row["illegal_moves"], _any("illegal_moves")),
    Column("training steps", _training_steps, _any("steps_by_run")),
    Column("checkpoint at step", lambda row: _steps(row.get("checkpoint_by_run"))),
    Column("unwinnable deals", lambda row: row.get("unwinnable_deals")),
    Column("median losing move{hindsight}", lambda row: move_text(row.get("median_blunder_move"))),
    Column("mean return", lambda row: f"{row['mean_return']:.2f}", _never),
    Column("ms a move", lambda row: f"{row['ms_per_move']:.3f}", _never),
)


def rows_of(
    results: Results,
    columns: Sequence[Column],
    figure: str,
    marks: Callable[[Result], list[str]],
    all_columns: bool = False,
    **words: str,
) -> tuple[list[dict[str, Any]], list[str]]:
    """Makes a row for each result, and the notes for the marks in the column `figure`."""
    words["baseline"] = results[0]["policy"] if results else ""
    shown = [column for column in columns if all_columns or column.is_telling(results)]
    shown = [column for column in shown if any(column.cell(each) is not None for each in results)]
    rows, notes = [], []
    for result in results:
        row = {column.heading.format(**words): column.cell(result) for column in shown}
        row[figure] = row[figure]._replace(marks=" ".join(note[0] for note in marks(result)))
        rows.append(row)
        notes += marks(result)
    return rows, notes


def results_table(evaluation: Any, all_columns: bool = False) -> Table:
    hindsight = ", in hindsight" if evaluation.schedule.setup.task.hidden else ""
    marks = functools.partial(marks_of, evaluation=evaluation)
    rows, notes = rows_of(
        evaluation.results, COLUMNS, "clear rate", marks, all_columns, hindsight=hindsight
    )
    notes += _notes_of_what_is_partial(evaluation)
    if evaluation.may_have_been_met:
        notes.append(TINY.format("This game"))
    if bounds := evaluation.perfect_play:
        least, most = bounds
        start = "at most " if least is None else "" if least == most else f"from {least:.3f} to "
        notes.append(f"Without shuffles, a perfect player clears {start}{most:.3f}.")
    return Table(" ".join([f"{evaluation.title}, 95% intervals.", *dict.fromkeys(notes)]), rows)


def _notes_of_what_is_partial(evaluation: Any) -> list[str]:
    notes = []
    if lacking := [f"{label} lacks {count:,}" for label, count in evaluation.missing.items()]:
        notes.append(f"This evaluation is unfinished: of their games, {', '.join(lacking)}.")
    played = {
        frozenset(each["game"] for each in evaluation.episodes_of(label))
        for label in evaluation.games
    }
    if len(played) > 1:
        notes.append("A difference counts only the boards that both policies played.")
    return notes


def has_fewer_boards(result: Result, evaluation: Any) -> bool:
    most = max(each["episodes"] for each in evaluation.results)
    return result["episodes"] < most or result["policy"] in evaluation.missing


def marks_of(result: Result, evaluation: Any) -> list[str]:
    """Lists the notes that apply to a result. Each begins with its mark."""
    notes = []
    if result.get("other_rules"):
        notes.append(ELSEWHERE)
    if has_fewer_boards(result, evaluation):
        notes.append(FEWER_BOARDS)
    return notes
