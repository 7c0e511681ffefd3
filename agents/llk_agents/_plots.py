"""Pictures of results: clear rates, and learning curves."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from llk_env import _extras
from llk_env._atomic import write_whole

PLOT_SUFFIXES = (".png", ".svg", ".pdf")


class Curve(NamedTuple):
    env: str
    label: str
    history: list[dict[str, float]]
    baselines: dict[str, float]


def check_can_plot(path: Path) -> None:
    _extras.require("render", "a plot", "matplotlib")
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
    return label.replace("$", r"\$")


def plot_clear_rates(title: str, results: Sequence[dict[str, Any]], path: Path) -> None:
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


def plot_curves(curves: Sequence[Curve], path: Path) -> None:
    """A panel for each id, with its baselines drawn in."""
    baselines = {curve.env: curve.baselines for curve in curves}
    figure = _figure(2 + 3.6 * len(baselines), 3.7)
    panels = figure.subplots(1, len(baselines), squeeze=False)[0]
    for axes, env in zip(panels, baselines, strict=True):
        for curve in (curve for curve in curves if curve.env == env):
            steps = [row["steps"] / 1e6 for row in curve.history]
            rates = [row["valid_clear_rate"] for row in curve.history]
            axes.plot(steps, rates, marker=".", label=_as_text(curve.label).lstrip("_"))
        for (name, rate), style in zip(baselines[env].items(), (":", "--"), strict=True):
            axes.axhline(rate, color="0.35", linestyle=style, linewidth=1.2, label=name)
        axes.set(title=env, xlabel="environment steps (millions)", ylim=(0, 1.02))
        axes.grid(alpha=0.25)
        axes.legend(loc="lower right", fontsize="small", ncols=2)
    panels[0].set_ylabel("clear rate on the valid boards")
    _save(figure, path)
