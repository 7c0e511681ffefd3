"""`register`, and the sets of a game that ships none."""

import gymnasium as gym
import numpy as np
import pytest

import llk_env
from llk_env import LianLianKanVectorEnv, Setup, load_boards, load_verdicts, solve
from llk_env.boards import built, deal_search
from llk_env.boards.frozen import checksum
from llk_env.planning import WON, Model
from llk_env.planning.symmetry import canonical_keys
from llk_env.tasks.decks import decks_of

V0, GAME = "LianLianKan-v0", {"rows": 4, "cols": 4, "gravity": "left", "max_turns": 1}


@pytest.fixture(autouse=True)
def _forget():
    yield
    gym.registry.pop("Fruit-v0", None)


def test_it_registers_both_entry_points(tmp_path):
    (tmp_path / "ring.txt").write_text("1 1 1\n1 # 1\n1 1 1\n")
    llk_env.register("Fruit-v0", layout=tmp_path / "ring.txt", max_episode_steps=3, deal="solvable")
    (tmp_path / "ring.txt").unlink()
    envs = gym.make_vec("Fruit-v0", 2, threads=2)
    assert type(envs) is LianLianKanVectorEnv
    assert np.array_equal(envs.reset(seed=5)[0][0], gym.make("Fruit-v0").reset(seed=5)[0])
    assert [envs.step([-2, -2])[3].all() for _ in range(3)] == [False, False, True]
    assert gym.spec("Fruit-v0").to_json()
    assert (load_boards("Fruit-v0")[:, 1, 1] == -1).all()


@pytest.mark.parametrize(
    ("env_id", "arguments", "words"),
    [
        ("Fruit-v0", {"rows": 3, "cols": 3}, "tiles come in pairs"),
        ("Fruit-v0", {"gravty": "up"}, "gravity"),
        ("Fruit-v0", {"pictures": "nowhere"}, "nowhere"),
        (V0, {"rows": 4}, "one of our ids"),
    ],
)
def test_it_checks_at_once(env_id, arguments, words):
    with pytest.raises((ValueError, TypeError, OSError), match=words):
        llk_env.register(env_id, **arguments)
    assert "Fruit-v0" not in gym.registry


def test_the_sets_mean_what_they_mean_on_our_ids():
    valid, test, unfiltered = (load_boards(V0, name, **GAME) for name in built.NAMES)
    rules = Setup(**GAME).task.rules
    assert (Model(rules).verdicts(np.concatenate([valid, test])) == WON).all()
    assert len(set(canonical_keys(np.concatenate([valid, test, unfiltered])))) == 3000
    verdicts = load_verdicts(V0, **GAME)
    assert verdicts[:50] == [solve(board, rules, None).status for board in unfiltered[:50]]
    assert "unsolvable" in verdicts
    assert checksum(test)[:16] == "8106f9e5ba5228ed"  # on every machine
    with pytest.raises(ValueError, match="belongs to our ids"):
        gym.make(V0, boards="hard", **GAME)


def test_a_set_is_built_only_as_far_as_needed_and_alike_in_any_steps():
    setup = Setup(**GAME)
    sets = built.BuiltSets(decks_of(GAME | {"layout": "full", "kinds": None}), setup.task.rules)
    for count in (1, 7, 90):
        assert np.array_equal(sets.boards("test", count), setup.sets.boards("test")[:count])
        assert len(sets._searches["test"].found) == count


def test_only_shape_layouts_kinds_and_rules_decide_the_sets():
    llk_env.register("Fruit-v0", rows=8, cols=8, gravity="down", shuffles=2, hidden=True, kinds=16)
    assert np.array_equal(load_boards("Fruit-v0"), load_boards("LianLianKan-Gravity-8x8-v0"))
    usual = load_boards(V0, **GAME)
    assert np.array_equal(
        load_boards(V0, **GAME, pair_reward=3, layout=np.ones((4, 4), int)), usual
    )
    for change in ({"kinds": 3}, {"border": False}, {"gravity": "up"}):
        other = Setup(**GAME | change).sets.boards("test", 5)
        assert not np.isin(canonical_keys(other), canonical_keys(usual[:5])).any()


def test_a_tiny_game_has_fewer_boards_and_only_an_empty_set_is_an_error(monkeypatch):
    monkeypatch.setattr(deal_search, "_MOST_FRUITLESS_DEALS", 500)
    assert 0 < len(load_boards(V0, "unfiltered", rows=2, cols=4, kinds=4)) < 30
    with pytest.raises(ValueError, match="too few different boards for a 'valid' set"):
        load_boards(V0, "valid", layout=[[1, 1, 1, -1, 1]], border=False)
    with pytest.raises(ValueError, match="'valid' set is empty"):
        load_boards(V0, "valid", layout=[[1] * 7 + [-1, 1]], border=False)
