"""An evaluation plays a policy's training boards only if that very call names them."""

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import llk_env
from llk_agents import Recipe, evaluate, train
from llk_agents.evaluation import grid
from llk_env import Setup, load_boards, load_verdicts
from llk_env.boards.frozen import checksum
from llk_env.planning.symmetry import canonical_keys
from support import needs_torch

V0, G4, G6 = "LianLianKan-v0", "LianLianKan-Gravity-4x4-v0", "LianLianKan-Gravity-6x6-v0"
GAME = {"rows": 6, "cols": 6, "gravity": "down"}
OWN, OTHERS = Setup(G6).deal(range(12)), Setup(G6).deal(range(50, 53))
STARTS = [
    {},
    {"levels": 3},
    {"deal": "solvable", "levels": 3},
    {"deal": "solvable"},
    {"boards": OWN},
    {"boards": Setup(G6, levels=3).boards},
    {"boards": "valid"},
]
# A game is named by our id, by arguments or by a variant; `starts` says where its games begin.
namings = st.tuples(
    st.sampled_from(["ours", "arguments", "variant"]), st.sampled_from(range(len(STARTS)))
)
asked = st.sampled_from(
    [{}, {}, {}, {"levels": None}, {"deal": "constructed"}, {"boards": "test"}, {"boards": OTHERS}]
)


@pytest.fixture(autouse=True)
def _forget():
    yield
    gym.registry.pop("Mine-v0", None)


def named(how, starts):
    gym.registry.pop("Mine-v0", None)
    if how == "variant":
        llk_env.register("Mine-v0", **GAME, **STARTS[starts])
        return "Mine-v0", {}
    return (G6, STARTS[starts]) if how == "ours" else (V0, GAME | STARTS[starts])


@pytest.fixture(scope="module")
def trained(tmp_path_factory, brief_validation):
    """Trains a run of either kind, once for each way to name its game."""
    from stable_baselines3 import PPO

    from llk_agents.sb3 import LianLianKanVecEnv, PairPolicy, ValidCallback

    root = tmp_path_factory.mktemp("runs")

    def run(by_callback, naming):
        env_id, arguments = named(*naming)
        if (folder := root / f"{by_callback}{naming}").exists():
            pass
        elif by_callback:
            game = {key: each for key, each in arguments.items() if key in GAME}
            model = PPO(PairPolicy, LianLianKanVecEnv(env_id, 32, **arguments), n_steps=2)
            model.learn(1, ValidCallback(folder, env_id, boards=OTHERS, **game))
        else:
            train(
                Recipe(env_id, arguments, steps=1, envs=2, rollout_steps=1, evaluations=1), folder
            )
        return folder, Setup(env_id, **arguments).boards

    return run


@needs_torch
@pytest.mark.filterwarnings("ignore:a tenth of these boards")
@settings(max_examples=100)
@given(by_callback=st.booleans(), training=namings, scoring=st.none() | namings, call=asked)
def test_no_evaluation_plays_a_training_board_unless_it_names_it(
    trained, by_callback, training, scoring, call
):
    folder, boards = trained(by_callback, training)
    env_id, arguments = named(*scoring) if scoring else (None, {})
    arguments = {key: each for key, each in arguments.items() if key in GAME} | call
    try:
        schedule = evaluate(folder, env_id, episodes=3, **arguments).schedule
    except ValueError as error:
        # Only a list of boards, which is the id's or the run's, can be in the way.
        assert "boards" in STARTS[(scoring or training)[1]]
        with pytest.raises(ValueError, match=r"say which boards|layout=|cannot go with deal"):
            raise error
    else:
        played = canonical_keys(schedule.first_boards(3))
        assert not len(boards) or not np.isin(played, canonical_keys(boards)).any()
        assert schedule.setup.task.rules.gravity == "down"


@needs_torch
def test_a_run_inherits_the_training_boards_of_its_first_weights(trained, tmp_path):
    parent, _ = trained(False, ("variant", 4))
    train(Recipe(V0, GAME, start_from=str(parent), steps=1, envs=2, evaluations=1), tmp_path)
    with pytest.raises(ValueError, match="say which boards"):
        evaluate(tmp_path, "Mine-v0")
    twins = evaluate([tmp_path, trained(False, ("ours", 0))[0]], episodes=1)
    assert "†" not in str(twins)


@needs_torch
@pytest.mark.usefixtures("brief_validation")
def test_a_built_set_does_not_score_a_run_that_took_any_of_its_boards(tmp_path):
    game = GAME | {"gravity": "left"}
    boards = Setup(**game).sets.boards("test", 40)[25:]
    train(Recipe(V0, game | {"boards": boards}, steps=1, envs=2, evaluations=1), tmp_path)
    with pytest.raises(ValueError, match="cannot score it"):
        evaluate(tmp_path, boards="test", episodes=1)


def test_registered_boards_are_played_and_levels_only_when_named():
    llk_env.register("Mine-v0", boards=OWN)
    assert np.array_equal(evaluate("first", "Mine-v0").schedule.played.boards, OWN)
    named("variant", 1)
    assert "levels" not in evaluate("first", "Mine-v0", episodes=5).arguments
    assert evaluate("first", "Mine-v0", levels=3).results[0]["episodes"] == 3


@pytest.mark.parametrize(
    "make",
    [
        Setup,
        lambda *id_, **more: gym.make(*id_, **more).unwrapped,
        lambda id_, **more: gym.make_vec(id_, **more),
    ],
)
def test_none_lifts_a_registered_argument_and_a_set_replaces_its_dealing(make):
    named("variant", 2)
    assert [make("Mine-v0", **each).board_count for each in ({}, {"levels": None})] == [3, None]
    assert make("Mine-v0", gravity=None).task.rules.gravity == "none"
    assert make("Mine-v0", boards="valid").board_count == 1000
    with pytest.raises(ValueError, match="cannot go with deal"):
        make("Mine-v0", boards="valid", deal="solvable")


@pytest.mark.parametrize(
    "ask",
    [
        load_boards,
        load_verdicts,
        lambda name: Setup(name).sets,
        lambda name: gym.make(name, boards="test"),
    ],
)
def test_a_variant_with_boards_has_no_sets(ask):
    llk_env.register("Mine-v0", boards=OWN)
    with pytest.raises(ValueError, match="layout="):
        ask("Mine-v0")


@pytest.mark.parametrize("load", [load_boards, load_verdicts])
def test_a_set_is_never_taken_for_another(load):
    with pytest.raises(TypeError, match="name="):
        load(G6, boards="valid")


@pytest.mark.parametrize("game", [GAME | {"rows": 4, "cols": 4}, {"rows": 3, "cols": 4}])
def test_no_level_is_in_a_set(game):
    levels = Setup(levels=10_000, **game).boards
    sets = np.concatenate(
        [load_boards(V0, name, **game) for name in ("valid", "test", "unfiltered")]
    )
    assert not np.isin(canonical_keys(levels), canonical_keys(sets)).any()
    assert np.array_equal(Setup(levels=70, **game).boards, levels[:70])
    assert evaluate("solver", levels=40, **game).results[0]["clear_rate"] > 0.3


@pytest.mark.parametrize(
    ("env_id", "expected"),
    [(G4, "30ba442f6bc4"), ("LianLianKan-Inward-6x6-v0", "e34abc80ad16"), (V0, "e2fcc1d76267")],
)
def test_the_levels_of_our_ids_never_change(env_id, expected):
    assert checksum(Setup(env_id, levels=2000).boards)[:12] == expected


def test_the_search_for_levels_ends_even_if_the_sets_hold_every_deal(monkeypatch):
    assert Setup(rows=1, cols=2, levels=2).boards.tolist() == [[[1, 1]]] * 2
    monkeypatch.setattr("llk_env.boards.levels.are_in_a_set", lambda _, deals: deals.any((1, 2)))
    with pytest.raises(ValueError, match="has no levels"):
        gym.make(V0, rows=1, cols=2, levels=1)


@pytest.mark.parametrize(("cols", "is_said"), [(4, True), (6, False)])
def test_the_table_of_a_tiny_game_says_that_training_may_have_met_its_boards(cols, is_said):
    evaluation = evaluate("first", G4, cols=cols, episodes=1, boards="test")
    for table in (str(evaluation), grid.grid_table([evaluation]).heading):
        assert ("training may have met" in table) is is_said


@pytest.mark.parametrize("boards", [None, "valid"])
def test_there_is_no_mean_over_an_id_and_its_twin(boards):
    named("variant", 0)
    ours, twin, other = (
        evaluate("first", each, episodes=5, boards=boards) for each in (G6, "Mine-v0", G4)
    )
    assert "share their boards" in grid.why_no_means([ours, twin])
    assert grid.why_no_means([ours, other]) is None


def test_symbols_by_kind_come_through_json():
    env = gym.make(G4, symbols={1: "x"}, render_mode="ansi")
    twin = gym.make(gym.envs.registration.EnvSpec.from_json(env.spec.to_json()))
    assert twin.unwrapped.faces == env.unwrapped.faces
