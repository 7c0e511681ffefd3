import csv

import gymnasium as gym
import numpy as np
import pytest

from llk_agents import PolicyError, evaluate, evaluate_suite, make_policy, plot_clear_rates
from llk_agents.evaluation.statistics import paired_difference, wilson
from llk_env import ENV_IDS, LianLianKanEnv, Setup, load_boards, solve
from llk_env.kernels.jit import Compiling
from llk_env.wrappers import DictObservation, Pixels, Planes, Text, TwoClick
from support import needs_torch, policy_cases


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


@pytest.mark.ecosystem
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
    rows = evaluate(first, episodes=40, blunders=True, boards="unfiltered").episodes
    assert {None, 0} < {row["blunder_move"] for row in rows}
    env = LianLianKanEnv(boards="unfiltered")
    for row in (row for row in rows if not row["cleared"]):
        board, info = env.reset(options={"board_index": row["board_index"]})
        for _ in range(row["blunder_move"]):
            assert solve(board, time_limit=None).status == "solved"
            board, *_, info = env.step(first(board, info))
        assert solve(board, time_limit=None).status == "unsolvable"
    with pytest.raises(ValueError, match="shuffles=0"):
        evaluate(first, shuffles=1, blunders=True)


def test_labels_stay_text_in_the_csv_and_the_plot(tmp_path):
    evaluation = evaluate({"=1+1": "first", r"$\oops$, x": "random"}, episodes=2)
    evaluation.write_csv(tmp_path / "games.csv")
    plot_clear_rates(evaluation, tmp_path / "rates.png")
    with (tmp_path / "games.csv").open(newline="") as file:
        assert [row["policy"] for row in csv.DictReader(file)] == ["'=1+1"] * 2 + [
            r"$\oops$, x"
        ] * 2
    assert (tmp_path / "rates.png").read_bytes().startswith(b"\x89PNG")


SMALL = "LianLianKan-Gravity-6x6-v0"
MEDDLERS = """
class Meddler:
    def __init__(self, env, seed):
        self.env, self.game = env, env.unwrapped

    def __call__(self, observation, info):
        self.meddle(info["action_mask"].argmax())
        return self.game.legal_actions()[0]

class Cheat(Meddler):
    def meddle(self, action):
        self.env.reset(options={"board": [[1, 1] + [0] * 4] + [[0] * 6] * 5})

class Forgetful(Meddler):
    def meddle(self, action):
        self.env.step(action)

class Tidy(Meddler):
    def meddle(self, action):
        state = self.game.get_state()
        self.env.step(action)
        self.game.set_state(state)

class Shuffler(Meddler):
    def meddle(self, action):
        if self.game.get_state()["shuffles_left"]:
            self.game.shuffle()

class FalseShuffler(Meddler):
    def meddle(self, action):
        self.game.set_state(self.game.get_state() | {"shuffles_left": 0})
"""


def untimed(evaluation):
    return [
        row | {"ms_per_move": 0, "seconds": 0, "nodes": 0, "policy": ""}
        for row in evaluation.episodes
    ]


def test_a_policy_may_not_leave_the_game_changed(tmp_path):
    (tmp_path / "m.py").write_text(MEDDLERS)
    options = {"episodes": 5, "shuffles": 2}
    for name in ("Cheat", "Forgetful", "FalseShuffler"):
        with pytest.raises(PolicyError, match="step 1: it left the game changed"):
            evaluate(f"{tmp_path}/m.py:{name}", SMALL, **options)
    honest = untimed(evaluate("first", SMALL, **options))
    assert untimed(evaluate(f"{tmp_path}/m.py:Tidy", SMALL, **options)) == honest
    assert len(evaluate(f"{tmp_path}/m.py:Shuffler", SMALL, **options).episodes) == 5


class FirstOfEach:
    def __init__(self):
        self.sizes = []

    def act_batch(self, observations, infos):
        self.sizes.append(len(infos["action_mask"]))
        assert infos["action_mask"].any(axis=1).all()
        return infos["action_mask"].argmax(axis=1)


@pytest.mark.parametrize(
    "options",
    [
        {"episodes": 130, "rows": 4, "cols": 4, "kinds": 8},
        {"boards": "hard", "episodes": 20, "shuffles": 1, "seed": 5},
        {"levels": 20, "gravity": "none", "blunders": True, "border": False},
        {"episodes": 20, "wrappers": [TwoClick, Planes, DictObservation]},
        {"episodes": 4, "wrappers": [gym.wrappers.FlattenObservation]},
        {"episodes": 4, "wrappers": [lambda env: gym.wrappers.ReshapeObservation(env, (36,))]},
    ],
)
def test_a_batch_gives_the_rows_of_one_game_at_a_time(options):
    batched = FirstOfEach()
    assert untimed(evaluate(batched, SMALL, **options)) == untimed(
        evaluate(first, SMALL, **options)
    )
    assert batched.sizes[0] == {130: 50, 4: 1}.get(options.get("episodes"), 20)


@pytest.mark.parametrize("name", policy_cases("greedy", "ppo", "distilled", "raw"))
def test_built_in_policies_play_alike_in_a_batch(name):
    policy = make_policy(name, gym.make(SMALL))
    alone = evaluate(lambda *seen: policy(*seen), SMALL, boards="hard", episodes=20)
    assert untimed(evaluate(name, SMALL, boards="hard", episodes=20)) == untimed(alone)


@pytest.mark.parametrize(
    ("actions", "message"),
    [([0], "must return 2 actions"), ([0, 630], "seed .*5, step 1.*629"), ([0.0, 1.0], "integer")],
)
def test_a_faulty_batch_is_named(actions, message):
    policy = FirstOfEach()
    policy.act_batch = lambda *_: np.array(actions)
    with pytest.raises(PolicyError, match=message):
        evaluate(policy, SMALL, episodes=2)


def test_text_and_pixels_are_scored_as_the_bare_game():
    def reply(seen, info):
        return seen["text"].split("Legal pairs: ")[1].split(";")[0]

    class Replies:
        def act_batch(self, seen, infos):
            return [reply({"text": text}, {}) for text in seen["text"]]

    wrappers = [Pixels, lambda env: Text(env, list_legal=True)]
    rows = untimed(evaluate(["first", reply, Replies()], SMALL, episodes=6, wrappers=wrappers))
    assert rows[:6] == rows[6:12] == rows[12:]


def test_shares_tracks_and_nodes():
    trap = [[3, 3, -1, 1, 2, 1, 2]]
    results = evaluate(["random", "greedy", "rollout", first], boards=trap, border=False).results
    assert [each["cleared_share"] for each in results] == pytest.approx([1 / 3] * 4)
    assert [each["track"] for each in results] == ["no lookahead", "one move", "search", None]
    assert [each["nodes_per_game"] for each in results] == [None, 1, 1, None]


def test_too_many_episodes_are_refused():
    with pytest.raises(ValueError, match="10000000"):
        evaluate("first", episodes=10**9)


def test_an_escape_code_in_a_label_is_not_written_raw(tmp_path):
    evaluate({"a\x1b[2J": "first"}, episodes=1).write_csv(tmp_path / "games.csv")
    assert r"a\x1b[2J" in (tmp_path / "games.csv").read_text()


@needs_torch
def test_the_suite_has_nine_ids_and_ppo_plays_them_all(tmp_path):
    suite = evaluate_suite(["first", "ppo"], boards="valid", episodes=2)
    assert (list(suite.evaluations), len(suite.results)) == (list(ENV_IDS[:9]), 18)
    suite.write_csv(tmp_path / "games.csv")
    assert len((tmp_path / "games.csv").read_text().splitlines()) == 1 + 2 * len(suite.results)


def test_each_game_has_a_number_and_counts_its_moves():
    seen = []

    class Noting(FirstOfEach):
        def act_batch(self, observations, infos):
            seen.extend(zip(infos["game"].tolist(), infos["move"].tolist(), strict=True))
            return super().act_batch(observations, infos)

    def noting(observation, info):
        seen.append((info["game"], info["move"]))
        return first(observation, info)

    for policy in (noting, Noting()):
        seen.clear()
        steps = [row["steps"] for row in evaluate(policy, SMALL, episodes=5).episodes]
        games = list(dict.fromkeys(game for game, _ in seen))
        assert [[move for each, move in seen if each == game] for game in games] == [
            [*range(n)] for n in steps
        ]


@needs_torch
def test_a_games_nodes_are_its_own_in_any_batch():
    for name in ("greedy", "search@200"):
        boards = Setup(SMALL).deal(range(3))
        together = evaluate(name, SMALL, boards=boards).episodes
        alone = [evaluate(name, SMALL, boards=each).episodes[0] for each in boards]
        assert [row["nodes"] for row in together] == [row["nodes"] for row in alone]


def test_compiling_is_not_counted(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr("time.perf_counter", lambda: clock[0])
    monkeypatch.setattr(Compiling, "seconds", 0.0)

    def policy(observation, info):
        ours, its_own = 50 * (info["move"] == 5), 20 * (clock[0] == 0)
        clock[0] += 1 + ours + its_own
        Compiling.seconds += ours
        return first(observation, info)

    (game,) = evaluate(policy, SMALL, episodes=1).episodes
    assert game["seconds"] == game["steps"] > 5
