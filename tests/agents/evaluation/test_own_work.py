"""No wrong number for what users bring: their data, their wrappers and their runs."""

import json
import threading

import gymnasium as gym
import numpy as np
import pytest

from llk_agents import Recipe, evaluate, load_results, train, verify, write_report
from llk_agents.evaluation.grid import grid_table
from llk_agents.evaluation.statistics import interquartile_mean, mean_over_ids
from llk_env import Setup
from llk_env.wrappers import Planes, TwoClick
from support import games_of, needs_torch, policy_cases

pytestmark = pytest.mark.usefixtures("brief_validation")
SMALL, HIDDEN = "LianLianKan-Gravity-6x6-v0", "LianLianKan-Hidden-8x8-v0"


def first(observation, info):
    return info["action_mask"].argmax()


@pytest.mark.parametrize("seed", [0, 1])
def test_new_deals_are_not_those_of_any_data(seed):
    seen = []

    def watch(board, info):
        seen.extend([board.tobytes()] * (info["move"] == 0))
        return first(board, info)

    evaluation = evaluate(watch, SMALL, episodes=5, seed=seed)
    written = Setup(SMALL).deal([*range(100), *range(10**7, 10**7 + 100)])
    assert not set(seen) & {board.tobytes() for board in written}
    again = Setup(SMALL).deal([game["seed"] for game in evaluation.episodes])
    assert seen == [board.tobytes() for board in again]


def test_overwriting_a_label_replaces_all_its_runs(tmp_path):
    options = {"episodes": 9, "out": tmp_path}
    evaluate({"m": ["greedy"] * 3, "other": "first"}, SMALL, **options)
    new = evaluate({"m": ["random"] * 2}, SMALL, overwrite=True, **options)
    assert load_results(tmp_path).episodes_of("m") == new.episodes
    evaluate({"m": {2: "first"}}, SMALL, **options)
    evaluate({"m": {0: "first"}}, SMALL, overwrite=True, **options)
    assert verify(tmp_path) == 4 * 9
    evaluate({"m": "first"}, SMALL, overwrite=True, **options)
    assert verify(tmp_path) == 2 * 9


def test_a_label_that_is_being_played_is_not_taken(tmp_path):
    has_begun, may_go_on = threading.Event(), threading.Event()

    def slow(board, info):
        has_begun.set()
        may_go_on.wait(60)
        return first(board, info)

    options = {"episodes": 2, "out": tmp_path}
    other = threading.Thread(target=evaluate, args=({"m": slow}, SMALL), kwargs=options)
    other.start()
    has_begun.wait(60)
    try:
        for policy in (first, "random"):
            with pytest.raises(ValueError, match="already has games of 'm'"):
                evaluate({"m": policy}, SMALL, **options)
    finally:
        may_go_on.set()
        other.join()
    assert verify(tmp_path) == 2


@pytest.mark.parametrize(
    "policy", policy_cases("random", "greedy", "distilled", "rollout@2", "search@20")
)
def test_a_hidden_game_does_not_depend_on_how_many_are_played(policy):
    few, more = (evaluate(policy, HIDDEN, boards="valid", episodes=count) for count in (2, 5))
    assert [few.games[policy][0].moves_of(game) for game in range(2)] == [
        more.games[policy][0].moves_of(game) for game in range(2)
    ]


class UpsideDown(gym.ObservationWrapper):
    def observation(self, observation):
        return observation[::-1]


class DropsOptions(gym.Wrapper):
    def reset(self, *, seed=None, options=None):
        return self.env.reset(seed=seed)


class OwnSeed(gym.Wrapper):
    def reset(self, *, seed=None, options=None):
        return self.env.reset(seed=1)


def test_built_in_policies_never_see_a_wrapper():
    bare, under = (
        evaluate("solver", SMALL, episodes=9, wrappers=each) for each in ([], [UpsideDown])
    )
    assert games_of(under) == games_of(bare)


@pytest.mark.parametrize(("wrapper", "boards"), [(DropsOptions, "valid"), (OwnSeed, None)])
def test_no_wrapper_can_start_another_game(wrapper, boards):
    def play(*wrappers):
        policy = {"first": lambda _, info: info["action_mask"].argmax()}
        return games_of(evaluate(policy, SMALL, episodes=3, boards=boards, wrappers=wrappers))

    assert play(wrapper) == play()


class GoesRound(gym.Wrapper):
    def reset(self, **_):
        self.env.reset()
        return self.unwrapped.reset(seed=1)


class Choosy(gym.Wrapper):
    def reset(self, **_):
        while True:
            self.env.reset()


@pytest.mark.parametrize(("wrapper", "words"), [(GoesRound, "did not start"), (Choosy, "keeps")])
def test_a_wrapper_that_insists_on_another_game_is_refused(wrapper, words):
    with pytest.raises(ValueError, match=words):
        evaluate(lambda *_: 0, SMALL, episodes=1, wrappers=[wrapper])


@needs_torch
def test_inherited_steps_count(tmp_path):
    env_id = "LianLianKan-Gravity-8x8-v0"
    settings = {"steps": 64, "envs": 8, "rollout_steps": 8, "evaluations": 1}
    train(Recipe(env_id, start_from="ppo", **settings), tmp_path)
    shipped, run = evaluate(["ppo", tmp_path], env_id, episodes=1).results
    assert run["steps_by_run"] == [shipped["training_steps"] + 64]
    checkpoint = json.loads((tmp_path / "checkpoint.json").read_text())
    del checkpoint["progress"]["inherited_steps"]  # as in a run of 0.4
    (tmp_path / "checkpoint.json").write_text(json.dumps(checkpoint))
    assert "training_steps" not in evaluate(tmp_path, episodes=1).results[0]


@pytest.mark.parametrize("estimate", [mean_over_ids, interquartile_mean])
@pytest.mark.parametrize("shared", [0, 1])
def test_an_interval_over_ids_covers_whether_or_not_they_share_runs(estimate, shared):
    generator, covered = np.random.default_rng(0), 0
    for _ in range(100):
        rates = 0.5 + 0.05 * generator.standard_normal((1 if shared else 4, 5, 1))
        _, (low, high) = estimate(list(generator.random((4, 5, 400)) < rates))
        covered += low <= 0.5 <= high
    assert covered >= 90


def test_wrappers_belong_to_the_policy(tmp_path):
    evaluate({"clicks": first}, SMALL, episodes=5, wrappers=[TwoClick], out=tmp_path / "a")
    evaluate("first", SMALL, episodes=5, out=tmp_path / "b")
    joined = load_results(tmp_path)
    assert (joined.results[0]["wrappers"], joined.results[1]["difference"]) == (["TwoClick()"], 0)
    assert "TwoClick" in grid_table([joined]).as_text()
    other = evaluate("first", SMALL, episodes=5, seed=3)
    assert "seed=3" in grid_table([joined, other]).as_text()


def test_a_subclass_of_our_wrapper_is_not_ignored_in_a_batch():
    class Tenfold(Planes):
        def step(self, action):
            observation, reward, *rest = super().step(action)
            return observation, 10 * reward, *rest

    class Batched:
        def act_batch(self, observations, infos):
            return infos["action_mask"].argmax(axis=1)

    with pytest.raises(TypeError, match="Tenfold is a subclass"):
        Tenfold(gym.make_vec(SMALL, 2))
    (game,) = evaluate(Batched(), SMALL, episodes=1, wrappers=[Tenfold]).episodes
    assert game["return"] == 10 * game["steps"]


@pytest.mark.parametrize("make", [gym.make, gym.make_vec])
def test_reset_refuses_the_games_own_arguments(make):
    for options in ({"rows": 4}, {"layout": "heart"}):
        with pytest.raises(ValueError, match=next(iter(options))):
            make(SMALL).reset(options=options)
    assert make(SMALL).reset(options={"anything": 1})


@pytest.mark.parametrize("is_batched", [False, True])
def test_what_a_policy_does_to_its_inputs_changes_nothing(is_batched):
    def vandal(boards, info):
        actions = info["action_mask"].argmax(axis=-1)
        for each in (boards, *info.values()):
            if isinstance(each, np.ndarray):
                each[...] = 0
        info.clear()
        return actions

    policy = type("Batched", (), {"act_batch": staticmethod(vandal)})() if is_batched else vandal
    ours, theirs = (evaluate({"m": each}, SMALL, episodes=5) for each in (first, policy))
    assert games_of(ours) == games_of(theirs)


def test_another_programs_results_are_left_alone(tmp_path):
    evaluate("first", SMALL, episodes=2, out=tmp_path / "ours")
    (tmp_path / "theirs").mkdir()
    (tmp_path / "theirs" / "results.json").write_text('{"accuracy": 1}')
    assert verify(tmp_path) == 2


@pytest.mark.parametrize("label", ["ą", "«", "α"])
def test_a_label_that_pdflatex_cannot_set_gets_a_notice(label, llk, tmp_path):
    evaluate({label: "first"}, SMALL, episodes=1, out=tmp_path)
    assert "xelatex" in llk("report", tmp_path, "--format", "latex")[2].lower()


def test_a_label_that_is_no_text_still_gets_its_page(tmp_path):
    write_report(evaluate({"a\udcff": "random"}, SMALL, episodes=9), tmp_path / "page.html")
    assert "clear rate" in (tmp_path / "page.html").read_text("utf-8")
