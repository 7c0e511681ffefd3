"""Trains `ppo` on few and on many levels, and draws how well that carries over to new deals.

python tools/draw_generalisation.py runs/generalisation docs/images/generalisation.png

Finished runs in the folder are not trained again.
"""

import sys
from pathlib import Path

from matplotlib.figure import Figure

from llk_agents import Result, evaluate, load_recipe, train_seeds

ENV_ID, LEVELS, SEEDS, STEPS = "LianLianKan-Gravity-8x8-v0", (100, 1000, 10_000), 3, 500_000


def results_on(levels: int, runs: Path) -> tuple[Result, Result]:
    """Trains on some levels, and scores on them and on `unfiltered`. Both hold lost deals."""
    recipe = load_recipe("protocol-ppo").replace(
        env=ENV_ID, steps=STEPS, env_arguments={"levels": levels}
    )
    train_seeds(recipe, folder := runs / f"levels-{levels}", SEEDS, resume=True, progress=True)
    (seen,) = evaluate(folder, ENV_ID, levels=levels, episodes=min(levels, 1000)).results
    (new,) = evaluate(folder, ENV_ID, boards="unfiltered").results
    return seen, new


if __name__ == "__main__":
    figure = Figure(figsize=(6, 3.8), layout="constrained")
    axes, pairs = figure.subplots(), [results_on(levels, Path(sys.argv[1])) for levels in LEVELS]
    for label, results in zip(
        ("its training levels", "unfiltered"), zip(*pairs, strict=True), strict=True
    ):
        rates = [result["clear_rate"] for result in results]
        lows, highs = zip(*(result["clear_rate_ci"] for result in results), strict=True)
        (line,) = axes.plot(LEVELS, rates, marker="o", label=f"on {label}")
        axes.fill_between(LEVELS, lows, highs, color=line.get_color(), alpha=0.2, linewidth=0)
        print(f"on {label}:", *(f"{rate:.3f}" for rate in rates))
    axes.set(xscale="log", xlabel="training levels", ylabel="clear rate, with its 95% interval")
    axes.set(title=f"ppo on {ENV_ID}, {SEEDS} seeds")
    axes.grid(alpha=0.25)
    axes.legend()
    figure.savefig(sys.argv[2], dpi=110)
