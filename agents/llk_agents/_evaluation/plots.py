"""Pictures of results: clear rates, and learning curves."""

import io
import math
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from llk_agents._evaluation.statistics import margin
from llk_env.toolkit import checks, extras, write_whole

PLOT_SUFFIXES = (".png", ".svg", ".pdf")


Panel = tuple[str, Sequence[Mapping[str, Any]]]  # a title, and its results


class Curve(NamedTuple):
    """One run. Those with the same id and label are one method's."""

    env: str
    label: str
    steps: Sequence[float]
    rates: Sequence[float]
    baselines: dict[str, float]


def check_can_plot(path: Path) -> None:
    extras.require("render", "a plot", "matplotlib")
    if path.suffix.lower() not in PLOT_SUFFIXES:
        raise ValueError(f"a plot's name must end in {', '.join(PLOT_SUFFIXES)}; got {path}")


def _panels(path: Path, count: int, width: float, height: float) -> tuple[Any, list[Any]]:
    """A figure with up to three panels across, each of this size in inches."""
    check_can_plot(path)
    from matplotlib.figure import Figure  # not pyplot, which would look for a display

    down = math.ceil(count / 3)
    across = math.ceil(count / down)
    figure = Figure(figsize=(1.6 + width * across, 0.5 + height * down), layout="constrained")
    return figure, [figure.add_subplot(down, across, place + 1) for place in range(count)]


def _save(figure: Any, path: Path) -> None:
    data = io.BytesIO()
    figure.savefig(data, format=path.suffix[1:].lower(), dpi=110)
    write_whole(path, data.getvalue())


def _as_text(label: str) -> str:
    """A user's label, with nothing that matplotlib would read as mathematics."""
    return checks.printable(label).replace("$", r"\$")


def _title(axes: Any, text: str) -> None:
    axes.set_title(textwrap.fill(_as_text(text), 48), fontsize=10)


def _legend(figure: Any, lines: dict[str, Any]) -> None:
    texts = [_as_text(name).lstrip("_") for name in lines]
    figure.legend([*lines.values()], texts, loc="outside lower center", ncols=4)


def plot_clear_rates(panels: Sequence[Panel], path: Path) -> None:
    figure, all_axes = _panels(
        path, len(panels), 5.2, 0.9 + 0.42 * max(len(each) for _, each in panels)
    )
    for axes, (title, results) in zip(all_axes, panels, strict=True):
        for place, result in enumerate(results):
            rate, (low, high) = result["clear_rate"], result["clear_rate_ci"]
            errors = [[max(rate - low, 0)], [max(high - rate, 0)]]
            axes.barh(place, rate, 0.6, xerr=errors, color="#5b9bd5", capsize=4)
            axes.text(high + 0.015, place, f"{rate:.3f}", va="center")
        axes.set_yticks(range(len(results)), [_as_text(result["policy"]) for result in results])
        axes.set_xticks([0, 0.2, 0.4, 0.6, 0.8, 1])
        axes.set(xlim=(0, 1.12), xlabel="clear rate, with its 95% interval")
        axes.invert_yaxis()
        axes.spines[["top", "right"]].set_visible(False)
        _title(axes, title)
    _save(figure, path)


def plot_cost(panels: Sequence[Panel], cost: str, path: Path) -> None:
    """Against "nodes" or "seconds". Policies that differ only in their @N share a line."""
    key, legend = f"{cost}_per_game", dict[str, Any]()
    if not any(result.get(key) for _, results in panels for result in results):
        raise ValueError(f"none of these policies counts {cost}, so there is nothing to plot")
    figure, all_axes = _panels(path, len(panels), 4.4, 3.9)
    from matplotlib import ticker

    for axes, (title, results) in zip(all_axes, panels, strict=True):
        lines: dict[str, list[Mapping[str, Any]]] = {}
        for result in (result for result in results if result.get(key)):
            lines.setdefault(result["policy"].split("@")[0], []).append(result)
        for name, points in lines.items():
            points.sort(key=lambda point: point.get("nodes_per_game") or point[key])
            costs, rates = ([point[each] for point in points] for each in (key, "clear_rate"))
            errors = np.abs(np.transpose([point["clear_rate_ci"] for point in points]) - rates)
            colour = f"C{[*legend, name].index(name)}"
            legend[name] = axes.errorbar(costs, rates, errors, marker="o", capsize=3, color=colour)
        axes.set(xscale="log", ylim=(0, 1.02), xlabel=f"mean {cost} a game")
        axes.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_major_formatter(ticker.EngFormatter(sep="") if cost == "nodes" else "{x:g}")
        axes.xaxis.set_minor_formatter(ticker.NullFormatter())
        axes.grid(alpha=0.25)
        _title(axes, title)
    all_axes[0].set_ylabel("clear rate, with its 95% interval")
    _legend(figure, legend)
    _save(figure, path)


def plot_curves(curves: Sequence[Curve], path: Path) -> None:
    """A panel for each id. A method's runs are a mean, with a band for its 95% interval."""
    envs, labels = (list(dict.fromkeys(each)) for each in list(zip(*curves, strict=True))[:2])
    (figure, all_axes), legend, others = _panels(path, len(envs), 3.6, 3.4), {}, {}
    for axes, env in zip(all_axes, envs, strict=True):
        own = [curve for curve in curves if curve.env == env]
        for label in dict.fromkeys(curve.label for curve in own):
            runs, colour = (
                [curve for curve in own if curve.label == label],
                f"C{labels.index(label)}",
            )
            # Only where every run has a value, which lies on the line between two of its points.
            steps = np.unique(np.concatenate([run.steps for run in runs]))
            steps = steps[steps >= max(run.steps[0] for run in runs)]
            steps = steps[steps <= min(run.steps[-1] for run in runs)]
            rates = np.array([np.interp(steps, run.steps, run.rates) for run in runs])
            mean, half = rates.mean(axis=0), margin(rates)
            (legend[label],) = axes.plot(steps / 1e6, mean, marker=".", color=colour)
            axes.fill_between(steps / 1e6, mean - half, mean + half, color=colour, alpha=0.2, lw=0)
        baselines = {name: rate for curve in own for name, rate in curve.baselines.items()}
        for (name, rate), style in zip(baselines.items(), (":", "--"), strict=False):
            others[name] = axes.axhline(rate, color="0.35", linestyle=style, linewidth=1.2)
        axes.set(xlabel="environment steps (millions)", ylim=(0, 1.02))
        axes.grid(alpha=0.25)
        _title(axes, env)
    for axes in all_axes[:: all_axes[0].get_gridspec().ncols]:
        axes.set_ylabel("clear rate on the valid boards")
    _legend(figure, others | legend)
    _save(figure, path)
