import html
import re

import pytest

from llk_agents import evaluate, load_results, write_report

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
    assert f"{lost} of 100" in re.sub(r"<.*?>", "", text)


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
