"""An evaluation as a table, with a row for each policy. Each column is a line of `COLUMNS`."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from llk_agents.tables import Cell, Table
from llk_agents.tracks import SEARCH

Result = Mapping[str, Any]
ELSEWHERE = "† marks a network that was trained on another game."
FEWER_BOARDS = "‡ marks a policy that played fewer boards, so it cannot be compared with the rest."


class Column(NamedTuple):
    heading: str
    cell: Callable[[Result], Any]  # None leaves it empty
    is_telling: Callable[[Sequence[Result]], bool] = lambda _: (
        True
    )  # or else it is shown on request


def estimate(value: float, bounds: Sequence[float], sign: str = "") -> Cell:
    return Cell(f"{value:{sign}.3f}", (f"[{bounds[0]:{sign}.3f}, {bounds[1]:{sign}.3f}]",))


def nodes_of(result: Result) -> int | None:
    return round(result["nodes_per_game"]) if result["nodes_per_game"] else None


def seconds_of(result: Result) -> str:
    seconds = result["seconds_per_game"]
    places = 1 if seconds >= 1 else 3 if seconds >= 0.01 else 4 if seconds >= 0.001 else 5
    return f"{seconds:.{places}f}"


def steps_text(counts: Sequence[int | None] | None) -> str | None:
    """One for each run; or just one, if they are all the same."""
    if not counts or None in counts:
        return None
    return "; ".join(f"{count:,}" for count in (counts if len(set(counts)) > 1 else counts[:1]))


def is_from_elsewhere(result: Result, env: str) -> bool:
    return result.get("trained_on", env) != env or result.get("other_rules", False)


def _difference(result: Result) -> Cell | None:
    gain = result["difference"]
    return None if gain is None else estimate(gain, result["difference_ci"], "+")


def _any_has(key: str) -> Callable[[Sequence[Result]], bool]:
    return lambda results: any(result.get(key) is not None for result in results)


def _differ_in(key: str) -> Callable[[Sequence[Result]], bool]:
    return lambda results: len({result[key] for result in results}) > 1


def _any_searches(results: Sequence[Result]) -> bool:
    return any(result["track"] in (SEARCH, None) and nodes_of(result) for result in results)


def _never(results: Sequence[Result]) -> bool:
    return False


COLUMNS = (
    Column("policy", lambda result: result["policy"]),
    Column(
        "runs",
        lambda result: len(result.get("clear_rate_by_run", [0])),
        _any_has("clear_rate_by_run"),
    ),
    Column("boards", lambda result: result["episodes"], _differ_in("episodes")),
    Column("clear rate", lambda result: estimate(result["clear_rate"], result["clear_rate_ci"])),
    Column("against {baseline}", _difference, _any_has("difference")),
    Column("cleared share", lambda result: f"{result['cleared_share']:.3f}"),
    Column("seconds a game", seconds_of),
    Column("track", lambda result: result["track"], _any_searches),
    Column("nodes a game", nodes_of, _any_searches),
    Column(
        "illegal moves",
        lambda result: result["illegal_moves"],
        lambda results: any(each["illegal_moves"] for each in results),
    ),
    Column(
        "training steps",
        lambda result: steps_text(result.get("steps_by_run", [result.get("training_steps")])),
        _any_has("steps_by_run"),
    ),
    Column(
        "checkpoint at step",
        lambda result: steps_text(result.get("checkpoint_by_run")),
        _any_has("steps_by_run"),
    ),
    Column(
        "unwinnable deals",
        lambda result: result.get("unwinnable_deals"),
        _any_has("unwinnable_deals"),
    ),
    Column(
        "median losing move{hindsight}",
        lambda result: result.get("median_blunder_move"),
        _any_has("unwinnable_deals"),
    ),
    Column("mean return", lambda result: f"{result['mean_return']:.2f}", _never),
    Column("ms a move", lambda result: f"{result['ms_per_move']:.3f}", _never),
)


def results_table(evaluation: Any, all_columns: bool = False) -> Table:
    results, notes = evaluation.results, []
    words = {"baseline": results[0]["policy"] if results else ""}
    words["hindsight"] = ", in hindsight" if evaluation.schedule.setup.task.hidden else ""
    shown = [column for column in COLUMNS if all_columns or column.is_telling(results)]
    shown = [column for column in shown if any(column.cell(each) is not None for each in results)]
    rows = []
    for result in results:
        row = {column.heading.format(**words): column.cell(result) for column in shown}
        marks = marks_of(result, evaluation)
        row["clear rate"] = row["clear rate"]._replace(marks=" ".join(note[0] for note in marks))
        rows.append(row)
        notes += marks
    if bounds := evaluation.perfect_play:
        least = "at most" if bounds[0] is None else f"from {bounds[0]:.3f} to"
        notes.append(f"Without shuffles, a perfect player clears {least} {bounds[1]:.3f}.")
    return Table(" ".join([f"{evaluation.title}, 95% intervals.", *dict.fromkeys(notes)]), rows)


def has_fewer_boards(result: Result, evaluation: Any) -> bool:
    most = max(each["episodes"] for each in evaluation.results)
    return result["episodes"] < most or result["policy"] in evaluation.missing


def marks_of(result: Result, evaluation: Any) -> list[str]:
    """The notes that apply to a result. Each begins with its mark."""
    applies = {
        ELSEWHERE: is_from_elsewhere(result, evaluation.env),
        FEWER_BOARDS: has_fewer_boards(result, evaluation),
    }
    return [note for note in applies if applies[note]]
