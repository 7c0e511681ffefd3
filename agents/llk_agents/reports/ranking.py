"""Which policy leads. One that has not played every game is never ranked."""

from collections.abc import Sequence

from llk_agents.evaluation.grid import column_names, grid_table, over_ids
from llk_agents.evaluation.results import Evaluation
from llk_agents.evaluation.results_table import estimate, has_fewer_boards
from llk_agents.evaluation.scores import lead_of
from llk_agents.tables import Table


def headline(evaluation: Evaluation) -> str:
    """Says which policy did best, whether chance can explain its lead, and which is not ranked."""
    rates = _ranked_rates(evaluation)
    sentences = [_lead(evaluation, rates)] if len(rates) > 1 else []
    unranked = [label for label in evaluation.games | evaluation.missing if label not in rates]
    if unranked and len(rates) + len(unranked) > 1:
        verbs = (
            "has unplayed games, and is" if len(unranked) == 1 else "have unplayed games, and are"
        )
        sentences.append(f"{_listed(unranked)} {verbs} not ranked.")
    return " ".join(sentences)


def overview(evaluations: Sequence[Evaluation]) -> Table:
    """Returns the terminal's grid, with each column's leaders marked."""
    grid = grid_table(evaluations)
    columns = dict(zip(column_names(evaluations), map(_ranked_rates, evaluations), strict=True))
    columns["mean"] = {row["policy"]: row["mean"] for row in over_ids(evaluations)}
    leaders = {
        name: _leaders(rates)
        for name, rates in columns.items()
        if len(rates) > 1 and any(rates.values())
    }
    rows = [dict(row) for row in grid.rows]
    for row in rows:
        for name in (name for name in leaders if row["policy"] in leaders[name]):
            row[name] = row[name]._replace(is_best=True)
    return Table(grid.heading + (" The best of each game is in bold." if leaders else ""), rows)


def _ranked_rates(evaluation: Evaluation) -> dict[str, float]:
    complete = (each for each in evaluation.results if not has_fewer_boards(each, evaluation))
    return {each["policy"]: each["clear_rate"] for each in complete}


def _leaders(rates: dict[str, float]) -> list[str]:
    # Equal rates that are means of different runs may differ in their last bits.
    return [label for label, rate in rates.items() if rate > max(rates.values()) - 1e-12]


def _lead(evaluation: Evaluation, rates: dict[str, float]) -> str:
    if len(leaders := _leaders(rates)) > 1:
        return f"{_listed(leaders)} tied for the best clear rate, {rates[leaders[0]]:.3f}."
    best, second = sorted(rates, key=lambda label: -rates[label])[:2]
    lead = lead_of(evaluation.episodes_of(best), evaluation.episodes_of(second))
    if lead is None:
        return f"{best} and {second} have no board in common, so they cannot be compared."
    chance = "is too large to be chance" if lead[1][0] > 0 else "may be chance"
    return (
        f"{best} has the best clear rate. Its lead over {second}, {estimate(*lead, '+')}, {chance}."
    )


def _listed(labels: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(labels[:-1]), labels[-1]]))
