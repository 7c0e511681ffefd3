import csv
import io
import shutil
import subprocess

import numpy as np
import pytest

from llk_agents import evaluate
from llk_agents.evaluation.statistics import interquartile_mean

IDS = [f"LianLianKan-{name}-v0" for name in ("Gravity-4x4", "Inward-4x6", "Gravity-8x8")]
LABELS = ["m", "m/", "v0", "a_b & 50%", "全角\u3000空格"]


def stored(folder, policies, env_id, **options):
    evaluate(policies, env_id, **{"episodes": 4, "boards": "valid", "out": folder} | options)
    return folder


def test_a_label_is_never_rewritten_or_merged(llk, tmp_path):
    folders = [stored(tmp_path / each, dict.fromkeys(LABELS, "first"), each) for each in IDS[:2]]
    rows = llk("report", *folders, "--grid")[1].splitlines()[4:]
    assert [row.split("|")[1].strip(" ") for row in rows] == LABELS


@pytest.mark.parametrize("form", ["text", "markdown", "latex", "csv"])
def test_cells_that_cannot_be_compared_say_so(llk, tmp_path, form):
    folders = [tmp_path / name for name in ("whole", "part")]
    for folder, env_id in zip(folders, IDS, strict=False):
        stored(folder, "first", env_id, episodes=60)
    stored(folders[1], {"mine": "greedy"}, IDS[1], episodes=60, shard=(0, 2))
    output = llk("report", *folders, "--grid", "--format", form)[1]
    assert ("fewer boards" if form == "csv" else "on 50 boards") in output
    assert "\r" not in output
    mixed = [
        stored(tmp_path / "a", "first", IDS[0]),
        stored(tmp_path / "b", "first", IDS[1], boards="test"),
    ]
    output = llk("report", *mixed, "--grid", "--format", form)[1]
    assert "boards=valid" in output
    assert "boards=test" in output
    assert "mean over" not in output.replace("no mean", "")
    assert ("cannot be compared" in output) == (form != "csv")  # which has no cell to mark


def test_the_grid_has_intervals_and_the_mean_over_the_ids(llk, tmp_path):
    evaluations = [evaluate("first", each, episodes=20, out=tmp_path / each) for each in IDS]
    output = llk("report", *(tmp_path / each for each in IDS), "--grid")[1]
    results = [each.results[0] for each in evaluations]
    for result in results:
        assert (
            "{:.3f} [{:.3f}, {:.3f}]".format(result["clear_rate"], *result["clear_rate_ci"])
            in output
        )
    mean = np.mean([result["clear_rate"] for result in results])
    assert output.splitlines()[-1].split("|")[-2].startswith(f" {mean:.3f} [")
    rows = csv.DictReader(io.StringIO(llk("report", tmp_path, "--format", "csv")[1]))
    assert {"nodes_per_game", "ms_per_move", "illegal_moves"} < set(rows.fieldnames)


def test_each_id_weighs_the_same_however_many_runs_it_has():
    high, middle, low = (np.arange(100)[None] < wins for wins in (90, 50, 10))
    for ids in ([high.repeat(5, 0), middle, low], [high, middle, low.repeat(5, 0)]):
        assert interquartile_mean(ids)[0] == pytest.approx(0.5)


@pytest.mark.ecosystem
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles_and_fits_the_page(llk, tmp_path):
    labels = dict.fromkeys(["a_b & 50%", r"\input{x} #1 ~^$", "[3] <*>"], "rollout")
    folders = [
        stored(tmp_path / each, labels | {"raw": "raw"}, each, boards="test") for each in IDS[::2]
    ]
    (tmp_path / "table.tex").write_text(
        llk("report", *folders, "--baselines", "--grid", "--format", "latex")[1]
    )
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}"
        r"\begin{document}\input{table}\end{document}"
    )
    subprocess.run(["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, check=True, input=b"")
    assert "Overfull" not in (tmp_path / "paper.log").read_text("latin-1")
