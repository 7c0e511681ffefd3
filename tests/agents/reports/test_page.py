import html
import re
from statistics import median

import pytest

from llk_agents import evaluate, evaluate_suite, load_results, write_report
from llk_agents.reports.losses import Losses
from llk_agents.reports.plots import listed
from llk_agents.reports.ranking import headline, overview
from llk_env.wrappers import Text, TwoClick

SMALL = "LianLianKan-Gravity-6x6-v0"


def test_a_stored_game_is_the_one_that_was_played(tmp_path):
    played = evaluate("random", SMALL, boards="valid", episodes=30, blunders=True, out=tmp_path)
    stored = load_results(tmp_path)
    lost = [each for each in played.episodes if not each["cleared"]]
    assert lost
    for episode in lost:
        replay = stored.replay("random", episode["game"])
        assert (replay.mistake.move, len(replay.steps)) == (
            episode["blunder_move"],
            episode["steps"],
        )


def test_illegal_steps_count_and_a_game_with_shuffles_has_no_mistake():
    def stumbling(board, info):
        mask = info["action_mask"]
        return mask.argmin() if info["move"] == 0 else mask.argmax()

    both = evaluate(["first", stumbling], SMALL, boards="valid", episodes=20)
    game = next(each["game"] for each in both.episodes if not each["cleared"])
    plain, late = both.replay("first", game), both.replay("stumbling", game)
    assert (late.steps[0].is_legal, late.mistake.move) == (False, plain.mistake.move + 1)
    replay = evaluate("first", SMALL, boards="valid", episodes=20, shuffles=1).replay("first", game)
    assert any(step.shuffled for step in replay.steps)
    assert replay.mistake is None


def test_an_unknown_policy_or_game_lists_those_that_there_are(llk, tmp_path):
    evaluate(["first", "random"], SMALL, episodes=3, out=tmp_path)
    command = ["watch", tmp_path, "--record", tmp_path / "game.html"]
    assert "'first', 'random'" in llk(*command, "--policy", "mine")[2]
    assert "0 to 2" in llk(*command, "--policy", "first", "--game", 3)[2]
    assert llk(*command, "--policy", "first", "--game", 2)[0] == 0
    assert "first, game 2" in (tmp_path / "game.html").read_text("utf-8")


def test_the_report_counts_the_losses_and_shows_the_first_twenty(llk, tmp_path):
    label, page = "<b>猫", tmp_path / "report.html"
    command = ["eval", "--env", SMALL, "--boards", "valid", "--episodes", 100, "--html", page]
    assert llk(*command, "--policy", f"{label}=random")[0] == 0
    lost = sum(
        not each["cleared"]
        for each in evaluate("random", SMALL, boards="valid", episodes=100).episodes
    )
    text = page.read_text("utf-8")
    assert (text.count("</llk-replay>"), label in text, html.escape(label) in text) == (
        20,
        False,
        True,
    )
    assert f"lost {lost} of 100" in text
    assert f"19 more of its {lost} lost games" in text


def words_of(evaluations, tmp_path):
    write_report(evaluations, tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    return " ".join(re.sub(r"<(script|style)>.*?</\1>|<.*?>", " ", page, flags=re.S).split())


@pytest.mark.parametrize(
    "options",
    [{"on_illegal": "terminate"}, {"max_illegal": 2}, {"wrappers": [Text], "max_illegal": 2}],
)
def test_games_that_illegal_moves_ended_are_counted_apart(options, tmp_path):
    def stumbling(seen, info):
        return "I wonder" if isinstance(seen, str) else info["action_mask"].argmin()

    words = words_of(evaluate(stumbling, SMALL, boards="valid", episodes=3, **options), tmp_path)
    assert "cleared ended by illegal moves stumbling 3 0 3" in words
    assert "could still be won" not in words


def test_charts_and_medians_count_pairs_and_not_clicks(tmp_path):
    def clicks(seen, info):
        return info["action_mask"].argmax()

    options = {"boards": "valid", "episodes": 40, "blunders": True, "wrappers": [TwoClick]}
    evaluation = evaluate(["first", clicks], SMALL, **options)
    pairs, doubled = (
        [each["blunder_move"] for each in evaluation.episodes_of(label) if each["blunder_move"]]
        for label in ("first", "clicks")
    )
    assert doubled == [2 * move for move in pairs] != []
    assert [each["median_blunder_move"] for each in evaluation.results] == [median(pairs)] * 2
    assert words_of(evaluation, tmp_path).count(f"The median is move {median(pairs):g}.") == 2


@pytest.mark.filterwarnings("ignore:a game ended after")
@pytest.mark.parametrize(("blunders", "examined"), [(False, 1000), (True, 1000), (True, 2)])
def test_mistakes_before_illegal_moves_have_one_count_and_one_median(
    blunders, examined, monkeypatch, tmp_path
):
    def stumbling(board, info):
        mask = info["action_mask"]
        return mask.argmax() if (board > 0).sum() > 12 else mask.argmin()

    monkeypatch.setattr("llk_agents.reports.losses.MOST_EXAMINED", examined)
    options = {"boards": "valid", "episodes": 20, "max_illegal": 1}
    truth = evaluate(stumbling, SMALL, blunders=True, **options).episodes
    moves = [each["blunder_move"] for each in truth if each["blunder_move"]]
    assert any(each["blunder_move"] and each["illegal_moves"] for each in truth)
    words = words_of(evaluate(stumbling, SMALL, blunders=blunders, **options), tmp_path)
    assert f"stumbling 20 0 {len(moves)} " in words
    assert f"with a proved mistake: {len(moves)} of 20." in words
    assert f"The median is move {median(moves):g}." in words
    assert (f" {median(moves):g} How the games ended" in words) == blunders


def test_each_run_has_its_own_rate(tmp_path):
    evaluation = evaluate({"mine": ["first", "greedy"]}, SMALL, boards="valid", episodes=10)
    rates = "{:.3f}; {:.3f}".format(*evaluation.results[0]["clear_rate_by_run"])
    assert rates in str(evaluation)
    assert rates in words_of(evaluation, tmp_path)


@pytest.mark.parametrize(("pairs", "bars"), [(18, 18), (32, 16), (48, 16), (72, 18)])
def test_flat_data_gives_flat_bars(pairs, bars):
    losses = Losses("m", 0, 0, mistakes=list(range(1, pairs + 1)), most_pairs=pairs)
    assert list(losses.bars.values()) == [pairs // bars] * bars


def test_the_page_says_that_a_lead_is_no_chance_and_ranks_nothing_partial(tmp_path):
    options = {"boards": "valid", "episodes": 100, "out": tmp_path / "results"}
    words = words_of(evaluate(["random", "greedy"], SMALL, **options), tmp_path)
    assert re.search(
        r"greedy has the best clear rate\. Its lead over random.* too large to be", words
    )
    assert "unfinished" not in words
    evaluate("rollout", SMALL, shard=(0, 2), **options)
    with pytest.warns(UserWarning, match="missing"):
        words = words_of(str(tmp_path / "results"), tmp_path)
    for phrase in (
        "greedy has the best clear rate. Its lead over random",
        "rollout has unplayed games, and is not ranked.",
        "unfinished: of their games, rollout lacks 50",
        "both policies played",
    ):
        assert phrase in words


def test_a_tie_is_called_one_and_a_small_lead_may_be_chance():
    tie = evaluate({"a": "first", "b": "first"}, SMALL, boards="valid", episodes=2)
    assert "a and b tied for the best clear rate" in headline(tie)
    close = evaluate(["first", "greedy"], SMALL, boards="valid", episodes=10)
    assert headline(close).endswith("may be chance.")


def test_the_overview_marks_each_leader():
    ids = [SMALL, "LianLianKan-Inward-6x6-v0"]
    suite = evaluate_suite(["random", "rollout"], ids, boards="valid", episodes=20)
    worse, better = re.findall("<th scope=.row.*?</tr>", overview(listed(suite)).as_html())
    assert (worse.count("<strong>"), better.count("<strong>")) == (0, 3)


def test_a_page_names_its_game_and_states_its_rules(tmp_path):
    evaluation = evaluate("first", "LianLianKan-v0", gravity="left", shuffles=1, episodes=1)
    words = words_of(evaluation, tmp_path)
    assert re.search("Results on LianLianKan-v0, with [^.]*gravity=left", words)
    assert "gravity=left" in evaluation.replay("first", 0).title
    assert "on 1 board," in overview([evaluation]).heading
    assert re.search("Rules: gravity left; .* 2 turns; it may use the border .*; 1 shuffle", words)


def test_a_watched_game_is_named_with_what_differs(llk, tmp_path):
    llk("watch", "--env", SMALL, "--gravity", "left", "--record", tmp_path / "game.html")
    assert f"of {SMALL}, with gravity=left" in (tmp_path / "game.html").read_text("utf-8")


def test_a_game_without_baselines_is_told_which_have_them(llk, tmp_path):
    evaluate("first", SMALL, episodes=1, out=tmp_path)
    status, _, errors = llk("report", tmp_path, "--baselines")
    assert status == 0
    assert re.search(f"no baselines for {SMALL}; only LianLianKan-Gravity-8x8-v0", errors)


def test_a_suite_shows_as_its_grid():
    suite = evaluate_suite("first", [SMALL, "LianLianKan-v0"], boards="valid", episodes=2)
    assert "| Gravity-6x6" in repr(suite)
    assert ">Gravity-6x6</th>" in suite._repr_html_()


def test_an_evaluation_shows_as_its_table(llk):
    evaluation = evaluate(["first", "greedy"], SMALL, episodes=5)
    printed = llk("eval", "--env", SMALL, "--episodes", 5, "--policy=first", "--policy=greedy")[1]
    assert printed.splitlines()[0] == str(evaluation).splitlines()[0]
    assert "against first" in printed
    assert "illegal" not in printed
    assert "<table" in evaluation._repr_html_()


@pytest.mark.ecosystem
def test_the_report_of_100_000_games_is_under_2_mb(tmp_path):
    write_report(evaluate("first", SMALL, episodes=100_000), tmp_path / "report.html")
    assert (tmp_path / "report.html").stat().st_size < 2 * 10**6
