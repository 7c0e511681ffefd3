"""Evaluations as tables and plots, for `eval`, `table` and `report` alike."""

import argparse
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from llk_agents import TRACKS, Evaluation, Suite
from llk_agents.toolkit import plots, reports, results
from llk_cli._output import escaped, print_table
from llk_env.toolkit import check_writable

Row = dict[str, Any]
_ELSEWHERE = "† marks a network that was trained on another id."


def interval(value: float, bounds: Sequence[float], sign: str = "") -> str:
    return f"{value:{sign}.3f} [{bounds[0]:{sign}.3f}, {bounds[1]:{sign}.3f}]"


def _nodes(result: Mapping[str, Any]) -> int | None:
    return round(result["nodes_per_game"]) if result["nodes_per_game"] else None


def _seconds(result: Mapping[str, Any]) -> str:
    seconds = result["seconds_per_game"]
    return f"{seconds:.{4 if seconds < 0.01 else 3 if seconds < 1 else 1}f}"


def _mark(result: Mapping[str, Any], env: str) -> str:
    return " †" * (result.get("trained_on") not in (None, env.removeprefix("llk_env:")))


def _say(text: str, style: str) -> None:
    print(escaped(text, style), end="\n\n")


def _note(evaluations: Sequence[Evaluation]) -> str:
    marks = (_mark(result, each.env) for each in evaluations for result in each.results)
    return f" {_ELSEWHERE}" * any(marks)


def print_evaluation(evaluation: Evaluation, style: str = "text") -> None:
    """A row for each policy."""
    heading = f"{results.title_of(evaluation)}, 95% intervals.{_note([evaluation])}"
    if bounds := evaluation.perfect_play:
        least = "at most" if bounds[0] is None else f"from {bounds[0]:.3f} to"
        heading += f" Without shuffles, a perfect player clears {least} {bounds[1]:.3f}."
    _say(heading, style)
    rows = []
    for result in evaluation.results:
        gain = result["difference"]
        row: Row = {"policy": result["policy"] + _mark(result, evaluation.env)}
        if any("clear_rate_by_run" in each for each in evaluation.results):
            row["runs"] = len(result.get("clear_rate_by_run", [0]))
        if len({each["episodes"] for each in evaluation.results}) > 1:
            row["boards"] = result["episodes"]
        row |= {
            "clear rate": interval(result["clear_rate"], result["clear_rate_ci"]),
            "against the first": None
            if gain is None
            else interval(gain, result["difference_ci"] or (), "+"),
            "cleared share": f"{result['cleared_share']:.3f}",
            "track": result["track"],
            "nodes a game": _nodes(result),
            "mean return": f"{result['mean_return']:.2f}",
            "illegal moves": result["illegal_moves"],
            "ms a move": f"{result['ms_per_move']:.3f}",
            "seconds a game": _seconds(result),
        }
        if "median_blunder_move" in result:
            row["unwinnable deals"] = result["unwinnable_deals"]
            row["median losing move"] = result["median_blunder_move"]
        rows.append(row)
    if rows:
        print_table(rows, style)


def print_grid(evaluations: Sequence[Evaluation], style: str = "text") -> None:
    """A row for each policy, track by track, and a column for each evaluation."""
    first = evaluations[0].arguments.items()
    shared = {
        key: value
        for key, value in first
        if all(each.arguments.get(key) == value for each in evaluations)
    }
    names, rows, legend = list[str](), dict[str, Row](), ""
    heading = "Clear rates" + f", with {results.arguments_text(shared)}" * bool(shared)
    for evaluation in evaluations:
        name = reports.short_name(evaluation.env)
        own = results.arguments_text(
            {key: value for key, value in evaluation.arguments.items() if key not in shared}
        )
        if [each.env for each in evaluations].count(evaluation.env) > 1:
            name, own = f"{name}, {own}" if own else name, ""
        names.append(name + "'" * names.count(name))
        heading += f"; {own} on {name}" * bool(own)
    for name, evaluation in zip(names, evaluations, strict=True):
        for result in evaluation.results:
            label, cell = (
                reports.method_name(result["policy"], evaluation.env),
                f"{result['clear_rate']:.3f}",
            )
            if result["track"] in (TRACKS[-1], None) and _nodes(result):
                cell += f" ({_nodes(result):,}; {_seconds(result)} s)"
                legend = " In brackets: nodes and seconds a game."
            blank = {"track": result["track"], "policy": label} | dict.fromkeys(names)
            rows.setdefault(label, blank)[name] = cell + _mark(result, evaluation.env)
    _say(f"{heading}.{legend}{_note(evaluations)}", style)
    print_table(
        sorted(rows.values(), key=lambda row: (*TRACKS, row["track"]).index(row["track"])), style
    )


def print_rows(suite: Suite) -> None:
    """A row for each policy on each id."""
    rows = []
    for result in suite.results:
        training = None
        if "trained_on" in result:
            elsewhere = f" on {result['trained_on']}" if _mark(result, result["env"]) else ""
            training = f"{result['training_steps'] / 1e6:.1f}M{elsewhere}"
        rows.append(
            {
                "env": result["env"],
                "policy": result["policy"],
                "clear rate": interval(result["clear_rate"], result["clear_rate_ci"]),
                "nodes a game": _nodes(result),
                "ms a move": f"{result['ms_per_move']:.2f}",
                "training steps": training,
                "seconds a game": _seconds(result),
                "arguments": results.arguments_text(result["arguments"]),
            }
        )
    print_table(rows)


def print_left_out(suite: Suite) -> None:
    for each in suite.left_out:
        print(f"llk: left out of {each['env']}: {each['reason']}", file=sys.stderr)


def add_plots(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--plot", type=Path, metavar="FILE", help="draw the clear rates (.png, .svg or .pdf)")
    add("--plot-nodes", type=Path, metavar="FILE", help="draw them against the nodes a game")
    add("--plot-time", type=Path, metavar="FILE", help="draw them against the seconds a game")


def check_plots(options: argparse.Namespace) -> None:
    for path in filter(None, (options.plot, options.plot_nodes, options.plot_time)):
        check_writable(path)
        plots.check_can_plot(path)


def draw_plots(options: argparse.Namespace, evaluations: Sequence[Evaluation]) -> None:
    panels = [(results.title_of(each), each.results) for each in evaluations if each.results]
    if options.plot and panels:
        plots.plot_clear_rates(panels, options.plot)
    for cost, path in (("nodes", options.plot_nodes), ("seconds", options.plot_time)):
        if path and panels:
            plots.plot_cost(panels, cost, path)
