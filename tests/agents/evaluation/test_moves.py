import json
import re
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest

from llk_agents import evaluate, evaluate_moves
from llk_agents.evaluation import mistakes
from llk_agents.evaluation.statistics import accuracy, difference_in_accuracy
from llk_env import Positions, Task, label_positions, load_positions, offered_actions
from llk_env.planning import LOST, UNDECIDED, WON, Model
from llk_env.wrappers import Text, TwoClick
from support import ROOT, needs_torch

ENV_ID = "LianLianKan-Gravity-8x8-v0"
TASK = Task.from_id(ENV_ID)


@pytest.fixture(scope="module")
def positions():
    return load_positions(ENV_ID, "valid")[:120]


def last(board, info):
    return offered_actions(info)[-1]


def test_accuracy_is_the_share_of_moves_that_keep_the_win(positions):
    def illegal(board, info):
        return info["action_mask"].argmin()

    scores = evaluate_moves(["first", last, "solver", illegal], positions=positions)
    ends = (positions.legal >= 0).sum(axis=1) - 1
    expected = [positions.verdicts[:, 0].mean(), positions.verdicts[range(120), ends].mean(), 1, 0]
    assert [each["accuracy"] for each in scores.results] == expected
    assert [each["illegal_moves"] for each in scores.results] == [0, 0, 0, 120]
    assert scores.results[2]["difference"] == pytest.approx(1 - expected[0])
    assert np.array_equal(scores.actions["first"], positions.legal[:, :1].T)
    assert str(scores).startswith(f"{ENV_ID}, 120 positions from 120 games, 95% intervals.\n")
    assert "against first" in scores._repr_html_()


def test_a_policy_plays_under_its_wrappers(positions):
    class Clicks:
        """Takes the first legal pair, in two clicks."""

        def act_batch(self, observations, infos):
            return infos["action_mask"].argmax(axis=1)

    boards = iter(positions.legal[:, 0])

    def talk(text, info):
        return "<answer>{}, {}</answer>".format(*TASK.decode(next(boards)))

    for policy, wrapper in ((Clicks(), TwoClick), (talk, Text)):
        scores = evaluate_moves([policy, "first"], ENV_ID, positions=positions, wrappers=[wrapper])
        assert np.array_equal(*scores.actions.values())
        assert wrapper.__name__ in str(scores)


def test_a_wrapper_may_not_play_first(positions):
    class Opens(gym.Wrapper):
        def reset(self, **options):
            return self.env.step(last(*self.env.reset(**options)))[::4]

    with pytest.raises(ValueError, match="plays as it resets"):
        evaluate_moves(last, positions=positions, wrappers=[Opens])


def test_runs_and_seeds(positions):
    both, alone = evaluate_moves({"a": ["first", last], "b": last}, positions=positions).results
    assert both["accuracy_by_run"][1] == alone["accuracy"]
    assert np.ptp(both["accuracy_ci"]) > np.ptp(alone["accuracy_ci"])
    moves = [evaluate_moves("random", positions=positions, seed=seed) for seed in (0, 0, 1)]
    assert moves[0] == moves[1] != moves[2]


def test_the_command_takes_a_set_or_a_file_that_names_its_game(llk, tmp_path):
    output = llk("moves", "--env=Gravity-8x8", "--policy=first", "--positions=valid", "--json")[1]
    expected = load_positions(ENV_ID, "valid").verdicts[:, 0].mean()
    assert json.loads(output)["results"][0]["accuracy"] == expected
    label_positions(ENV_ID, 20, rows=4, cols=5, border=False).save(path := tmp_path / "a.npz")
    assert "border=False" in llk("moves", "--positions", path)[1]
    assert "another game: they have rows=4" in llk("moves", "--env=v0", "--positions", path)[2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"gravity": "up"}, "another game: they have gravity='down'"),
        ({"kinds": 8}, "another game: they have kinds=16"),
        ({"hidden": True}, "hidden"),
        ({"shuffles": 1}, "shuffles=0"),
        ({"boards": "test"}, "the positions are the boards"),
        ({"positions": "tset"}, "valid, test, Positions or their file"),
        ({"positions": __file__}, "no file of positions"),
    ],
)
def test_what_cannot_be_scored_is_refused(positions, arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        evaluate_moves("first", ENV_ID, **{"positions": positions} | arguments)


def test_mistakes_are_the_moves_that_lost(tmp_path):
    played = evaluate(["first", "solver"], ENV_ID, boards="valid", episodes=30)
    found, model = played.mistakes("first"), Model(TASK.rules)
    assert found.game.tolist() == [each["game"] for each in played.episodes if not each["cleared"]]
    for row, game in enumerate(found.game):
        mistake = played.replay("first", game).mistake
        assert np.array_equal(found.boards[row], mistake.board)
        assert (found.move[row], TASK.decode(found.played[row])) == (
            mistake.move - 1,
            mistake.played,
        )
    expected = model.verdicts(model.expand(found.boards).board)
    assert np.array_equal(found.verdicts[found.legal >= 0], expected)
    found.save(tmp_path / "a.npz")
    assert Positions.load(tmp_path / "a.npz") == found
    assert evaluate_moves("first", positions=found).results[0]["accuracy"] == 0
    assert played.mistakes("solver").boards.shape == (0, 8, 8)
    with pytest.raises(ValueError, match="hidden"):
        evaluate("first", ENV_ID, hidden=True, episodes=1).mistakes("first")


def test_an_undecided_move_of_a_mistake_is_counted_apart(monkeypatch):
    monkeypatch.setattr(mistakes, "nodes_for_a_move", lambda *_: 0)
    found = evaluate("first", ENV_ID, boards="valid", episodes=20).mistakes("first")
    assert set(found.verdicts[found.legal >= 0]) == {WON, LOST, UNDECIDED}
    scores = evaluate_moves(last, positions=found)
    assert scores.results[0]["undecided_moves"] > 0
    assert "could not decide" in str(scores)


@pytest.mark.parametrize("games", [8, 100])
@pytest.mark.parametrize("truth", [0.6, 0.97])
@pytest.mark.parametrize(("likeness", "runs"), [(0.01, 1), (0.6, 1), (0.6, 3)])
def test_the_intervals_cover_the_truth_nine_times_in_ten(games, truth, likeness, runs):
    """Games have from 1 to about 30 positions, and `likeness` is their correlation."""
    generator, covered = np.random.default_rng(0), []

    def moves(game, share):
        weight = 1 / likeness - 1
        chances = generator.beta(weight * share, weight * (1 - share), games)[game]
        chances = chances * generator.uniform(0.98, 1, (runs, 1)) / 0.99 if runs > 1 else chances
        return generator.random((runs, len(game))) < chances

    for _ in range(200):
        game = np.repeat(np.arange(games), generator.geometric(0.15, games))
        ours, theirs = moves(game, truth), moves(game, truth - 0.05)
        intervals = accuracy(ours, game)[1], difference_in_accuracy(ours, theirs, game)[1]
        covered.append(
            [low <= at <= high for (low, high), at in zip(intervals, (truth, 0.05), strict=True)]
        )
    assert np.mean(covered, axis=0).min() >= 0.9


def test_copies_of_a_position_add_no_certainty():
    is_right, game = np.arange(400)[None] % 4 > 0, np.arange(400)
    alone, copied = accuracy(is_right, game), accuracy(is_right.repeat(9, axis=1), game.repeat(9))
    assert alone[1] == pytest.approx((0.705, 0.790), abs=0.002) == copied[1]
    assert accuracy(is_right, 0 * game)[1] == pytest.approx((0.118, 0.985), abs=0.002)


def test_one_wrong_move_hardly_widens_the_interval():
    game = np.arange(3000) // 5
    lows = [accuracy(np.arange(3000)[None] >= wrong, game)[1][0] for wrong in (0, 1)]
    assert lows == pytest.approx([0.994, 0.993], abs=0.001)


def test_a_tiny_game_says_that_training_may_have_met_its_positions(positions):
    tiny = label_positions("LianLianKan-Gravity-4x4-v0", 5)
    assert "may have met these" in repr(evaluate_moves("first", positions=tiny))
    assert "may have met these" not in repr(evaluate_moves("first", positions=positions))


def test_a_policy_that_does_not_load_is_refused_before_a_set_is_built(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text("")
    monkeypatch.delattr("llk_env.positions.sets.build_set")
    with pytest.raises(ValueError, match="nope"):
        evaluate_moves(f"{tmp_path / 'mine.py'}:nope", "LianLianKan-v0")


@needs_torch
def test_a_run_names_its_game_and_a_network_of_another_game_is_marked():
    run = ROOT / "tests" / "stored" / "release-5" / "run"
    played = evaluate(run, episodes=1)
    own = label_positions(played.env, 10, **played.arguments)
    assert evaluate_moves(run, positions=own).env == played.env
    with pytest.raises(ValueError, match="another game"):
        evaluate_moves(run, positions=load_positions(ENV_ID, "valid"))
    with pytest.warns(UserWarning, match="another game"):
        assert "†" in str(
            evaluate_moves(run, ENV_ID, positions=load_positions(ENV_ID, "valid")[:9])
        )


@pytest.mark.ecosystem
def test_the_example_learns_from_labels():
    command = [sys.executable, ROOT / "examples" / "learn_from_labels.py", "10000"]
    output = subprocess.check_output(command, text=True)
    figures = dict(re.findall(r"mine (.*): (.*)", output))
    assert float(figures["accuracy"]) > 0.7  # `random` has 0.60, and clears 0.31
    assert float(figures["clear rate"]) > 0.4
