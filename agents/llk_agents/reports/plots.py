"""Plots of results and of learning curves. Each returns its matplotlib figure."""

import io
import math
import os
import re
import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from llk_agents.evaluation.folders.loading import Folder
from llk_agents.evaluation.results import Evaluation
from llk_agents.evaluation.results_table import marks_of
from llk_agents.evaluation.statistics import margin
from llk_agents.evaluation.suite import Suite
from llk_agents.reports.baselines import stored_evaluations, warn_of_no_baselines
from llk_agents.reports.curves import Curve, Sources, read_curves, references_of
from llk_env.core import checks, extras
from llk_env.core.targets import check_writable
from llk_env.core.writing import write_whole
from llk_env.drawing.fonts import font_for

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Evaluations = Evaluation | Suite | Folder | Iterable[Evaluation | Suite | Folder]
File = str | os.PathLike[str] | None
_SUFFIXES = (".png", ".svg", ".pdf")
_TRUE_TYPE = 42  # publishers refuse matplotlib's default, type 3
_FEWEST_RUNS_FOR_A_BAND = 3  # That of two is over twelve times as wide as the gap between them.
_MARKERS = "osD^vP"  # so that lines can be told apart in grey


def check_can_plot(path: Path) -> None:
    extras.require("render", "a plot", "matplotlib")
    if path.suffix.lower() not in _SUFFIXES:
        raise ValueError(f"a plot's name must end in {', '.join(_SUFFIXES)}; got {path}")
    check_writable(path)


def listed(evaluations: Evaluations) -> list[Evaluation]:
    """Lists the evaluations that have a result, from any mix of evaluations, suites and folders."""
    is_one = isinstance(evaluations, Evaluation | Suite | str | os.PathLike)
    given: list[Any] = [evaluations] if is_one else list(evaluations)  # type: ignore[arg-type]
    folders = [each for each in given if isinstance(each, str | os.PathLike)]
    every = stored_evaluations(folders, baselines=False) if folders else []
    for each in given:
        if isinstance(each, Evaluation | Suite):
            every += each.evaluations.values() if isinstance(each, Suite) else [each]
        elif each not in folders:
            raise TypeError(
                f"expected an evaluation, a suite or a folder, got {checks.shown(each)}"
            )
    if not (found := [each for each in every if each.results]):
        raise ValueError("there is no result to show")
    return found


def plot_clear_rates(evaluations: Evaluations, path: File = None) -> "Figure":
    """Draws each policy's bar and interval. With a `path`, it saves them as PNG, SVG or PDF."""
    panels = listed(evaluations)
    most = max(len(each.results) for each in panels)
    figure, all_axes = _panels(len(panels), 5.2, 0.9 + 0.42 * most)
    for axes, evaluation in zip(all_axes, panels, strict=True):
        for place, result in enumerate(results := evaluation.results):
            rate = result["clear_rate"]
            low, high = result["clear_rate_ci"]
            errors = [[max(rate - low, 0)], [max(high - rate, 0)]]
            axes.barh(place, rate, 0.6, xerr=errors, color="#5b9bd5", capsize=4)
            marks = "".join(note[0] for note in marks_of(result, evaluation))
            axes.text(high + 0.015, place, f"{rate:.3f} {marks}", va="center")
        axes.set_yticks(range(len(results)), [checks.printable(one["policy"]) for one in results])
        axes.set_xticks([0, 0.2, 0.4, 0.6, 0.8, 1])
        axes.set(xlim=(0, 1.15), xlabel="clear rate, with its 95% interval")
        axes.invert_yaxis()
        axes.spines[["top", "right"]].set_visible(False)
        _title(axes, evaluation.title)
        for label in axes.get_yticklabels():
            _keep_as_text(label)
    return _finished(figure, path)


def plot_nodes(evaluations: Evaluations, path: File = None) -> "Figure":
    """Draws the clear rate against the nodes a game, for the policies that count them."""
    return _finished(_cost_figure(listed(evaluations), "nodes"), path)


def plot_time(evaluations: Evaluations, path: File = None) -> "Figure":
    """Draws the clear rate against the seconds a game."""
    return _finished(_cost_figure(listed(evaluations), "seconds"), path)


def _cost_figure(panels: list[Evaluation], cost: str) -> "Figure":
    """Draws clear rates against a cost. Policies that differ only in their @N share a line."""
    key = f"{cost}_per_game"
    legend: dict[str, Any] = {}
    if not any(result.get(key) for each in panels for result in each.results):
        raise ValueError(f"none of these policies counts {cost}, so there is nothing to plot")
    figure, all_axes = _panels(len(panels), 4.4, 3.9)
    from matplotlib import ticker

    for axes, evaluation in zip(all_axes, panels, strict=True):
        lines: dict[str, list[Any]] = {}
        for result in (result for result in evaluation.results if result.get(key)):
            name = re.sub(r"(?<=.)@\d+$", "", result["policy"])
            lines.setdefault(name, []).append(result)
        for name, points in lines.items():
            points.sort(key=lambda point: point.get("nodes_per_game") or point[key])
            costs, rates = ([point[each] for point in points] for each in (key, "clear_rate"))
            errors = np.abs(np.transpose([point["clear_rate_ci"] for point in points]) - rates)
            style = _style([*legend, name].index(name))
            legend[name] = axes.errorbar(costs, rates, errors, capsize=3, **style)
        axes.set(xscale="log", ylim=(0, 1.02), xlabel=f"mean {cost} a game")
        decades = np.ptp(np.log10(axes.get_xlim()))
        axes.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5) if decades < 2.2 else (1,)))
        axes.xaxis.set_major_formatter(ticker.EngFormatter(sep="") if cost == "nodes" else "{x:g}")
        axes.xaxis.set_minor_formatter(ticker.NullFormatter())
        axes.grid(alpha=0.25)
        _title(axes, evaluation.title)
    all_axes[0].set_ylabel("clear rate, with its 95% interval")
    _legend(figure, legend)
    return figure


def plot_curves(
    runs: Sources, path: File = None, *, baselines: bool = False, encoding: str | None = None
) -> "Figure":
    """Draws learning curves, with a panel for each game.

    A method's runs are a mean with its 95% interval. Two runs are a mean and a thin line for each.

    Args:
        runs: Folders of runs or of seeds, CSV files, or "ppo", "raw" or "distilled". In a dict,
            under labels of your own, of which each may have a list.
        path: Where to save it: PNG, SVG or PDF.
        baselines: Add our runs of the learning protocol.
        encoding: Of CSV files, if it is not UTF-8.
    """
    curves = read_curves(runs, baselines, encoding)
    if baselines:
        ours = [curve.game for curve in read_curves([], baselines=True)]
        warn_of_no_baselines((curve.game for curve in curves), ours)
    return draw_curves(curves, path)


def draw_curves(curves: Sequence[Curve], path: File) -> "Figure":
    games = list(dict.fromkeys(curve.game for curve in curves))
    labels = list(dict.fromkeys(curve.label for curve in curves))
    figure, all_axes = _panels(len(games), 3.6, 3.4)
    legend, references = {}, {}
    from matplotlib import ticker

    for axes, game in zip(all_axes, games, strict=True):
        own = [curve for curve in curves if curve.game == game]
        for label in dict.fromkeys(curve.label for curve in own):
            runs = [curve for curve in own if curve.label == label]
            legend[label] = _draw_method(axes, runs, _style(labels.index(label)))
        for name, rate in references_of(own).items():
            dashes = ":" if name == "random" else "--"
            references[name] = axes.axhline(rate, color="0.35", ls=dashes, lw=1.2, label=name)
        axes.set_xlabel("environment steps")
        axes.xaxis.set_major_formatter(ticker.EngFormatter(sep=""))
        axes.grid(alpha=0.25)
        _title(axes, game)
    for axes in all_axes[:: all_axes[0].get_gridspec().ncols]:
        axes.set_ylabel("clear rate on the valid boards")
    _legend(figure, legend, references)
    return _finished(figure, path)


def _draw_method(axes: Any, runs: list[Curve], style: dict[str, str]) -> Any:
    """Draws the mean of a method's runs and how far they spread, and returns the mean's line."""
    # Only where every run has a value, which lies on the line between two of its points.
    steps = np.unique(np.concatenate([run.steps for run in runs]))
    steps = steps[steps >= max(run.steps[0] for run in runs)]
    steps = steps[steps <= min(run.steps[-1] for run in runs)]
    rates = np.array([np.interp(steps, run.steps, run.rates) for run in runs])
    mean, half = rates.mean(axis=0), margin(rates)
    (line,) = axes.plot(steps, mean, markersize=3, label=runs[0].label, **style)
    if len(runs) >= _FEWEST_RUNS_FOR_A_BAND:
        band = np.clip([mean - half, mean + half], 0, 1)
        axes.fill_between(steps, *band, color=style["color"], alpha=0.2, lw=0)
    # Without a band each run has a line, and with one, each that goes on beyond it.
    for run in runs if len(runs) > 1 else ():
        is_shown = len(runs) < _FEWEST_RUNS_FOR_A_BAND or not len(steps)
        if is_shown or run.steps[-1] > steps[-1]:
            own = np.array(run.steps if is_shown else np.clip(run.steps, steps[-1], None))
            rates = np.interp(own, run.steps, run.rates)
            axes.plot(own, rates, color=style["color"], alpha=0.6, lw=0.7)
    return line


def _panels(count: int, width: float, height: float) -> tuple["Figure", list[Any]]:
    """Makes a figure with up to three panels across, each of this size in inches."""
    extras.require("render", "a plot", "matplotlib")
    from matplotlib.figure import Figure  # not pyplot, which would look for a display

    down = math.ceil(count / 3)
    across = math.ceil(count / down)
    figure = Figure(figsize=(1.6 + width * across, 0.5 + height * down), layout="constrained")
    return figure, [figure.add_subplot(down, across, place + 1) for place in range(count)]


def _style(number: int) -> dict[str, str]:
    return {"color": f"C{number}", "marker": _MARKERS[number % len(_MARKERS)]}


def _keep_as_text(text: Any) -> None:
    """Keeps a user's label from being read as mathematics, and finds a font for it."""
    from matplotlib import font_manager

    text.set_parse_math(False)
    if not text.get_text().isascii() and (path := font_for(text.get_text())):
        font_manager.fontManager.addfont(path)
        text.set_family([*text.get_family(), font_manager.get_font(path).family_name])


def _title(axes: Any, text: str) -> None:
    _keep_as_text(axes.set_title(textwrap.fill(checks.printable(text), 48), fontsize=10))


def _legend(figure: "Figure", *groups: dict[str, Any]) -> None:
    names, lines = zip(*(each for group in groups for each in group.items()), strict=True)
    across = max(1, int(figure.get_figwidth() / (0.7 + 0.085 * max(map(len, names)))))
    # The names come afterwards, as matplotlib would leave out any that begins with _.
    legend = figure.legend(lines, [" "] * len(names), loc="outside lower center", ncols=across)
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set_text(checks.printable(name))
        _keep_as_text(text)


def _finished(figure: "Figure", path: File) -> "Figure":
    if path is not None:
        import matplotlib

        check_can_plot(target := Path(path))
        with matplotlib.rc_context({"pdf.fonttype": _TRUE_TYPE}):
            figure.savefig(data := io.BytesIO(), format=target.suffix[1:].lower(), dpi=110)
        write_whole(target, data.getvalue())
    return figure
