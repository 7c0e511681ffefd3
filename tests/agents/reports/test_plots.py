import pytest

from llk_agents import evaluate, plot_clear_rates, plot_curves, plot_nodes, plot_time
from llk_env.drawing import fonts

SMALL = "LianLianKan-Gravity-4x4-v0"


@pytest.mark.parametrize(
    ("plot", "cost"), [(plot_nodes, "nodes_per_game"), (plot_time, "seconds_per_game")]
)
def test_a_plot_of_costs_has_a_point_for_each_budget(plot, cost):
    evaluation = evaluate(["rollout@1", "rollout@64"], "LianLianKan-Inward-6x6-v0", episodes=20)
    (points,) = plot(evaluation).axes[0].containers
    expected = sorted([each[cost], each["clear_rate"]] for each in evaluation.results)
    assert sorted(points.lines[0].get_xydata().tolist()) == expected


def test_the_bars_are_the_clear_rates():
    evaluation = evaluate(["random", "greedy"], "LianLianKan-Inward-6x6-v0", episodes=20)
    lengths = [bar.get_width() for bar in plot_clear_rates(evaluation).axes[0].patches]
    assert lengths == [each["clear_rate"] for each in evaluation.results]


def test_curves_scale_to_their_data_and_embed_truetype(tmp_path):
    rows = [f"LianLianKan-Inward-8x12-v0,0,{steps},{steps / 10**4}" for steps in (0, 1000)]
    (tmp_path / "mine.csv").write_text("\n".join(["env,seed,steps,clear_rate", *rows]))
    figure = plot_curves([tmp_path / "mine.csv"], tmp_path / "curves.pdf")
    assert figure.axes[0].get_ylim()[1] < 0.15
    assert {"random", "first"} <= {line.get_label() for line in figure.axes[0].lines}
    written = (tmp_path / "curves.pdf").read_bytes()
    assert b"FontFile2" in written
    assert b"Type3" not in written


@pytest.mark.parametrize(("seeds", "thin", "bands"), [(1, 0, 0), (2, 2, 0), (3, 0, 1)])
def test_seeds_that_are_too_few_for_a_band_get_a_line_each(tmp_path, seeds, thin, bands):
    rows = [f"Own-v0,{seed},{steps},0.{seed + 4}" for seed in range(seeds) for steps in (0, 10)]
    (tmp_path / "mine.csv").write_text("\n".join(["env,seed,steps,clear_rate", *rows]))
    with pytest.warns(UserWarning, match="no baselines for Own-v0; only LianLianKan"):
        (axes,) = plot_curves([tmp_path / "mine.csv"], baselines=True).axes
    assert [line.get_ydata()[0] for line in axes.lines[1:]] == [0.4, 0.5][:thin]
    assert len(axes.collections) == bands


@pytest.mark.ecosystem
@pytest.mark.filterwarnings("error:Glyph")
def test_seeds_that_stopped_at_different_steps_are_drawn_to_their_ends(tmp_path):
    rows = [f"Own-v0,{seed},{10 * step},0.5" for seed in range(3) for step in range(seed + 2)]
    (tmp_path / "mine.csv").write_text("\n".join(["env,seed,steps,clear_rate", *rows]))
    (axes,) = plot_curves([tmp_path / "mine.csv"], tmp_path / "curves.png").axes
    assert sorted(max(line.get_xdata()) for line in axes.lines) == [10, 20, 30]


def test_chinese_labels_get_a_font_that_has_them(tmp_path):
    if not fonts.font_for("贪心"):
        pytest.skip("needs a Chinese font")
    assert plot_clear_rates(evaluate({"贪心": "greedy"}, SMALL, episodes=2), tmp_path / "a.png")
