"""Pictures of results: clear rates, and learning curves."""

import io
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from llk_env.toolkit import checks, extras, write_whole

PLOT_SUFFIXES = (".png", ".svg", ".pdf")


class Curve(NamedTuple):
    env: str
    label: str
    history: list[dict[str, float]]
    baselines: dict[str, float]


def check_can_plot(path: Path) -> None:
    extras.require("render", "a plot", "matplotlib")
    if path.suffix.lower() not in PLOT_SUFFIXES:
        raise ValueError(f"a plot's name must end in {', '.join(PLOT_SUFFIXES)}; got {path}")


def _figure(width: float, height: float) -> Any:
    from matplotlib.figure import Figure  # not pyplot, which would look for a display

    return Figure(figsize=(width, height), layout="constrained")


def _save(figure: Any, path: Path) -> None:
    data = io.BytesIO()
    figure.savefig(data, format=path.suffix[1:].lower(), dpi=110)
    write_whole(path, data.getvalue())


def _as_text(label: str) -> str:
    """A user's label, with nothing that matplotlib would read as mathematics."""
    return checks.printable(label).replace("$", r"\$")


def plot_clear_rates(title: str, results: Sequence[Mapping[str, Any]], path: Path) -> None:
    figure = _figure(7, 1.3 + 0.42 * len(results))
    axes = figure.subplots()
    for place, result in enumerate(results):
        rate, (low, high) = result["clear_rate"], result["clear_rate_ci"]
        errors = [[max(rate - low, 0)], [max(high - rate, 0)]]
        axes.barh(place, rate, 0.6, xerr=errors, color="#5b9bd5", capsize=4)
        axes.text(high + 0.015, place, f"{rate:.3f}", va="center")
    axes.set_yticks(range(len(results)), [_as_text(result["policy"]) for result in results])
    axes.set_xticks([0, 0.2, 0.4, 0.6, 0.8, 1])
    axes.set(xlim=(0, 1.12), xlabel="clear rate, with its 95% interval", title=_as_text(title))
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    _save(figure, path)


def plot_search(title: str, results: Sequence[Mapping[str, Any]], path: Path) -> None:
    """Policies that differ only in their budget, as in "search@5000", share a line."""
    lines: dict[str, list[Mapping[str, Any]]] = {}
    for result in results:
        if result.get("nodes_per_game"):
            lines.setdefault(result["policy"].split("@")[0], []).append(result)
    if not lines:
        raise ValueError("none of these policies counts nodes, so there is nothing to plot")
    figure = _figure(6.4, 4)
    axes = figure.subplots()
    for name, points in lines.items():
        points.sort(key=lambda point: point["nodes_per_game"])
        nodes, rates = (
            [point[key] for point in points] for key in ("nodes_per_game", "clear_rate")
        )
        errors = np.abs(np.transpose([point["clear_rate_ci"] for point in points]) - rates)
        axes.errorbar(nodes, rates, errors, marker="o", capsize=3, label=_as_text(name).lstrip("_"))
    axes.set(xscale="log", ylim=(0, 1.02), title=_as_text(title))
    axes.set(xlabel="mean nodes a game", ylabel="clear rate, with its 95% interval")
    axes.grid(alpha=0.25)
    axes.legend()
    _save(figure, path)


def plot_curves(curves: Sequence[Curve], path: Path) -> None:
    """A panel for each id, with its baselines drawn in."""
    baselines = {curve.env: curve.baselines for curve in curves}
    down = math.ceil(len(baselines) / 3)
    across = math.ceil(len(baselines) / down)
    figure = _figure(2 + 3.6 * across, 0.5 + 3.4 * down)
    panels = [figure.add_subplot(down, across, place + 1) for place in range(len(baselines))]
    labels = list(dict.fromkeys(curve.label for curve in curves))
    legend = {}
    for axes, env in zip(panels, baselines, strict=True):
        for curve in (curve for curve in curves if curve.env == env):
            steps = [row["steps"] / 1e6 for row in curve.history]
            rates = [row["valid_clear_rate"] for row in curve.history]
            colour = f"C{labels.index(curve.label)}"
            (legend[curve.label],) = axes.plot(steps, rates, marker=".", color=colour)
        for (name, rate), style in zip(baselines[env].items(), (":", "--"), strict=True):
            legend[name] = axes.axhline(rate, color="0.35", linestyle=style, linewidth=1.2)
        axes.set(title=env, xlabel="environment steps (millions)", ylim=(0, 1.02))
        axes.grid(alpha=0.25)
    names = sorted(legend, key=lambda name: name not in labels)
    texts = [_as_text(name).lstrip("_") for name in names]
    figure.legend([legend[name] for name in names], texts, loc="outside lower center", ncols=3)
    for axes in panels[::across]:
        axes.set_ylabel("clear rate on the valid boards")
    _save(figure, path)
