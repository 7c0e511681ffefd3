"""Runs over seeds, their curves, and the baselines that ship with the package."""

import json

import pytest

from llk_agents import evaluate, load_recipe, load_results
from llk_agents.reports.curves import read_curves
from support import ROOT

SMALL = "LianLianKan-Gravity-4x4-v0"
IDS = [f"LianLianKan-{name}-v0" for name in ("Gravity-8x8", "Inward-8x12", "Hidden-8x18")]
CLEAN = f"env,seed,steps,clear_rate\n{SMALL},0,0,0.25\n{SMALL},0,100000,0.5\n{SMALL},1,0,0\n"


@pytest.mark.ecosystem
def test_seeds_are_trained_resumed_and_scored_as_one_method(llk, tmp_path):
    recipe, runs = tmp_path / "tiny.toml", tmp_path / SMALL
    recipe.write_text(
        "steps = 64\nenvs = 16\nevaluations = 1\n[env_arguments]\nkinds = 8\n"
        "[ppo]\nrollout_steps = 4"
    )
    assert (
        llk("train", "--config", recipe, "--env", SMALL, "--seed", 3, "--seeds", 1, "--out", runs)[
            0
        ]
        == 0
    )
    before = {path: path.stat().st_mtime_ns for path in runs.glob("seed-3/[!.]*")}
    assert (
        "already holds"
        in llk("train", "--config", recipe, "--seed", 2, "--seeds", 2, "--out", runs)[2]
    )
    assert llk("train", "--seeds", 2, "--out", runs, "--resume")[0] == 0
    assert sorted(path.name for path in runs.iterdir()) == ["seed-3", "seed-4"]
    assert before == {path: path.stat().st_mtime_ns for path in before}
    evaluation = evaluate([runs, runs / "seed-4"], SMALL, kinds=8, episodes=40)
    both, last = evaluation.results
    assert (both["episodes"], both["clear_rate_by_run"][1]) == (40, last["clear_rate"])
    assert [curve.label for curve in read_curves(str(runs))] == [str(runs)] * 2


def test_runs_may_join_a_folder_one_by_one(tmp_path):
    for seed, policy in ((4, "first"), (1, "greedy")):
        evaluate({"mine": {seed: policy}}, SMALL, episodes=30, out=tmp_path)
    (joined,), (whole,) = (
        load_results(tmp_path).results,
        evaluate({"mine": ["greedy", "first"]}, SMALL, episodes=30).results,
    )
    assert joined["clear_rate_by_run"] == whole["clear_rate_by_run"]
    assert joined["clear_rate_ci"] == whole["clear_rate_ci"]


@pytest.mark.parametrize(
    "text",
    [
        "My runs\r\n\r\n" + CLEAN.replace("\n", "\r\n") + ",,,\r\n",
        CLEAN.replace(",", ";").replace("0.", "0,"),
        CLEAN.replace("100000", "100000.0")
        .replace("0.5", "50%")
        .replace("clear_rate", "Clear Rate"),
        CLEAN.replace(",", "\t").replace("100000", "1e5") + CLEAN.replace(",", "\t"),
    ],
)
def test_a_curve_as_people_save_it(tmp_path, text):
    (tmp_path / "mine.csv").write_text(text, "utf-8-sig", newline="")
    curves = read_curves(str(tmp_path / "mine.csv"))
    assert [each[:4] for each in curves] == [
        (SMALL, "mine", [0, 1e5], [0.25, 0.5]),
        (SMALL, "mine", [0], [0]),
    ]


def test_a_variants_curve_needs_no_module(tmp_path):
    (tmp_path / "mine.csv").write_text(CLEAN.replace(SMALL, "absent:Fruit-v0"))
    assert read_curves(tmp_path / "mine.csv")[0].game == "Fruit-v0"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.5", "50", "line 3: clear_rate"),
        ("0.5", "0,5", "5 fields"),
        ("100000", "100.000", "line 3: steps.*thousands mark; got '100.000'"),
        ("100000", '"100,000"', "line 3: steps"),
        ("steps", "step", "columns"),
        (",1,", ",0,", "two clear rates"),
    ],
)
def test_a_bad_curve_is_named(tmp_path, old, new, message):
    (tmp_path / "mine.csv").write_text(CLEAN.replace(old, new))
    with pytest.raises(ValueError, match=message):
        read_curves(str(tmp_path / "mine.csv"))


@pytest.mark.ecosystem
def test_the_baselines_follow_the_protocol(llk, tmp_path):
    curves = read_curves([], baselines=True)
    assert sorted((each.game, each.label, each.steps[-1]) for each in curves) == sorted(
        (env_id, f"protocol {name}", load_recipe(f"protocol-{name}").steps)
        for env_id in IDS
        for name in ("ppo", "raw") * 5
    )
    evaluate({"mine": "first"}, IDS[1], boards="test", episodes=60, masks="compact", out=tmp_path)
    (evaluation,) = json.loads(llk("report", tmp_path, "--baselines", "--json")[1])["evaluations"]
    results = {each["policy"]: each for each in evaluation["results"]}
    assert results["first"]["difference"] == 0
    assert len(results["protocol ppo"]["clear_rate_by_run"]) == 5


@pytest.mark.ecosystem
def test_our_results_can_be_verified_and_are_the_ones_that_ship(llk):
    """One folder of each table is replayed, since all of them take minutes."""
    folders = [min(table.glob("LianLianKan-*")) for table in (ROOT / "results").glob("*/")]
    assert llk("verify", *folders)[0] == 0
    assert sum(path.stat().st_size for path in (ROOT / "results").rglob("*")) < 2 * 10**7
    assert llk("report", ROOT / "results" / "protocol", "--json") == llk(
        "report", "--baselines", "--json"
    )
