import csv

import numpy as np
import pytest

from llk_agents import PolicyError, evaluate
from llk_agents._evaluation.statistics import paired_difference, wilson
from llk_env import LianLianKanEnv, load_boards, solve


def first(observation, info):
    return info["action_mask"].argmax()


def test_wilson_intervals():
    assert wilson(50, 100) == pytest.approx((0.4038, 0.5962), abs=1e-4)
    assert wilson(0, 10) == pytest.approx((0, 0.2775), abs=1e-4)
    assert wilson(10, 10)[1] == 1


def test_the_paired_interval_covers_the_truth_95_times_in_100():
    generator, covered = np.random.default_rng(0), 0
    for _ in range(1000):
        luck = generator.random(200)
        ours, theirs = luck < 0.8, (luck > 0.05) & (luck < 0.75)
        _, (low, high) = paired_difference(ours.tolist(), theirs.tolist())
        covered += low <= 0.1 <= high
    assert 930 <= covered <= 975


def test_each_policy_meets_each_board_once():
    seen = {"a": [], "b": []}

    def watcher(label):
        def policy(observation, info):
            if info["pairs_left"] == 48:
                seen[label].append(observation)
            return first(observation, info)

        return policy

    boards = load_boards("LianLianKan-v0", "valid")[:12]
    results = evaluate({label: watcher(label) for label in seen}, boards=boards).results
    assert np.array_equal(seen["a"], boards)
    assert np.array_equal(seen["b"], boards)
    assert (results[0]["difference"], results[1]["difference"]) == (None, 0)
    with pytest.raises(ValueError, match="12 boards"):
        evaluate("first", boards=boards, episodes=13)


def test_random_clears_its_fair_share_of_solvable_deals():
    assert 0.62 < evaluate("random", deal="solvable").results[0]["clear_rate"] < 0.71


def test_illegal_moves_are_counted():
    (result,) = evaluate(lambda *_: 0, boards=[[1, 2, 2, 1]], max_illegal=7).results
    assert (result["illegal_moves"], result["mean_return"], result["clear_rate"]) == (7, -7, 0)


@pytest.mark.parametrize(
    "fault", [lambda: 1 / 0, lambda: None, lambda: 2.0, lambda: -1, lambda: exit(3)]
)
def test_a_faulty_policy_is_reported_with_board_and_step(fault):
    def policy(observation, info):
        return fault() if info["pairs_left"] == 46 else first(observation, info)

    with pytest.raises(PolicyError, match="'policy' failed on board 0, step 3"):
        evaluate(policy, boards="valid")


def test_the_move_that_lost_the_game():
    rows = evaluate(first, episodes=40, blunders=True).episodes
    assert {None, 0} < {row["blunder_move"] for row in rows}
    env = LianLianKanEnv()
    for row in (row for row in rows if not row["cleared"]):
        board, info = env.reset(seed=row["seed"])
        for _ in range(row["blunder_move"]):
            assert solve(board).status == "solved"
            board, *_, info = env.step(first(board, info))
        assert solve(board).status == "unsolvable"
    with pytest.raises(ValueError, match="without gravity or shuffles"):
        evaluate(first, shuffles=1, blunders=True)


def test_labels_stay_text_in_the_csv_and_the_plot(tmp_path):
    evaluation = evaluate({"=1+1": "first", r"$\oops$, x": "random"}, episodes=2)
    evaluation.write_csv(tmp_path / "games.csv")
    evaluation.plot(tmp_path / "rates.png")
    with (tmp_path / "games.csv").open(newline="") as file:
        assert [row["policy"] for row in csv.DictReader(file)] == ["'=1+1"] * 2 + [
            r"$\oops$, x"
        ] * 2
    assert (tmp_path / "rates.png").read_bytes().startswith(b"\x89PNG")
