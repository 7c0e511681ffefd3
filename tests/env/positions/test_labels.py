import _thread
import hashlib
import threading

import numpy as np
import pytest

from llk_env import GRAVITY_MODES, Rules, Setup, label_positions, load_boards, load_positions
from llk_env.planning import LOST, UNDECIDED, WON, Model, searches, walks
from llk_env.planning.symmetry import canonical_keys
from llk_env.positions import games, sets
from support import winnable_stack

SMALL, GRAVITY = "LianLianKan-Gravity-4x4-v0", "LianLianKan-Gravity-8x8-v0"
INWARD = "LianLianKan-Inward-8x12-v0"


def keys(positions):
    return set(canonical_keys(positions.boards).tolist())


def wins_when_played(positions):
    return positions.verdicts[positions.legal == positions.played[:, None]] == WON


@pytest.mark.parametrize("gravity", GRAVITY_MODES)
def test_every_label_agrees_with_exhaustive_search(gravity, monkeypatch):
    """The boards have walls and floating tiles, and kinds of two, four and six tiles."""
    monkeypatch.setattr(searches, "MOST_BUCKETS", 32)  # so that the table forgets too
    generator = np.random.default_rng(GRAVITY_MODES.index(gravity))
    deck = np.array([-1, -1, 0, 0, *np.repeat([1, 2, 3, 4, 5], [6, 4, 4, 4, 2])], np.int8)
    seen = set()
    for turns, border in ((0, False), (1, True), (1, False), (2, False), (2, True), (3, False)):
        model = Model(Rules(turns, border, gravity))
        starts = np.stack([generator.permutation(deck).reshape(4, 6) for _ in range(6)])
        played = [walks.walk(start, model.rules, 1) for start in starts]
        assert [len(each.boards) for each in played] == list(10 * winnable_stack(model, starts))
        children = model.expand(np.concatenate([each.boards for each in played]))
        assert np.array_equal(np.concatenate([each.actions for each in played]), children.action)
        verdicts = np.concatenate([each.verdicts for each in played])
        left = children.pairs_left
        for rows in (left == pairs for pairs in np.unique(left)):
            assert np.array_equal(verdicts[rows], winnable_stack(model, children.board[rows]))
        seen |= set(verdicts.tolist())
    assert seen == {WON, LOST}


@pytest.mark.parametrize("env_id", [GRAVITY, "LianLianKan-Inward-6x6-v0", "LianLianKan-v0"])
def test_the_labels_are_the_solvers_with_any_threads(env_id):
    found = label_positions(env_id, 1500, 3, decisive=False)
    model = Model(found.rules)
    assert np.array_equal(found.legal, model.legal(found.boards)[0])
    expected = model.verdicts(model.expand(found.boards).board)
    assert np.array_equal(found.verdicts[found.legal >= 0], expected)
    assert (found.verdicts[found.legal < 0] == LOST).all()
    assert wins_when_played(found).sum() == len(keys(found)) == 1500
    assert np.array_equal(found.move, (found.boards == 0).sum(axis=(1, 2)) // 2)
    assert 0 < found.decisive.mean() < 0.5
    assert label_positions(env_id, 700, 3, decisive=False, threads=3) == found[:700]


def test_a_game_goes_on_by_the_move_that_was_played():
    found = label_positions(GRAVITY, 2000, decisive=False)
    game = found[found.game == 1]
    game = game[game.move.argsort()][:20]
    assert np.array_equal(Model(game.rules).step(game.boards, game.played)[:-1], game.boards[1:])


@pytest.mark.parametrize("gravity", ["none", "inward"])
def test_a_walk_is_the_same_in_any_slices_and_after_any_other(gravity, monkeypatch):
    setup = Setup(rows=8, cols=8, gravity=gravity)
    starts, rules = setup.deal(range(6)), setup.task.rules
    expected = [walks.walk(start, rules, 0) for start in starts]
    monkeypatch.setattr(walks, "SLICE_EFFORT", 3000)
    for start, before in zip(starts[::-1], expected[::-1], strict=True):
        assert all(map(np.array_equal, walks.walk(start, rules, 0), before))


@pytest.mark.parametrize("gravity", ["none", "down"])
def test_a_position_with_an_undecided_move_is_left_out(gravity, monkeypatch):
    monkeypatch.setattr(walks, "nodes_for_a_move", lambda *_: 40)
    found = label_positions("LianLianKan-v0", 900, decisive=False, rows=8, cols=8, gravity=gravity)
    model = Model(found.rules)
    expected = model.verdicts(model.expand(found.boards).board)
    assert np.array_equal(found.verdicts[found.legal >= 0], expected)
    assert wins_when_played(found).all()


@pytest.mark.parametrize("arguments", [{}, {"levels": 20}])
def test_by_default_some_move_loses_and_other_seeds_play_other_games(arguments):
    first, second = (label_positions(GRAVITY, 300, seed, **arguments) for seed in (0, 1))
    assert first.decisive.all()
    assert len(keys(first) & keys(second)) < (60 if arguments else 1)


def test_a_built_set_is_spread_over_its_games_and_never_trained_on(monkeypatch):
    monkeypatch.setattr(sets, "SIZE", 150)
    monkeypatch.setattr(sets, "_built", {})
    valid, test = (load_positions(SMALL, name) for name in ("valid", "test"))
    train = label_positions(SMALL, 1000, boards=load_boards(SMALL, "test"), decisive=False)
    assert (len(keys(valid)), len(keys(test)), test.decisive.all()) == (150, 150, True)
    assert not keys(valid) & keys(test)
    assert not (keys(train) | keys(label_positions(SMALL, 300))) & (keys(valid) | keys(test))
    assert len(set(test.game)) > 120
    test.boards[:] = 0
    assert load_positions(SMALL).boards.any()


def test_a_tiny_game_has_fewer_positions():
    tiny = {"rows": 3, "cols": 4, "kinds": 3, "max_turns": 0}
    assert 0 < len(load_positions(SMALL, **tiny)) < sets.SIZE
    with pytest.raises(ValueError, match="no 'test' positions"):
        load_positions(SMALL, rows=2, cols=4, kinds=4, gravity="none")


@pytest.mark.parametrize(
    ("env_id", "name", "checksum"),
    [
        (GRAVITY, "valid", "25db2ae346de"),
        (GRAVITY, "test", "701d23800ed7"),
        (INWARD, "valid", "2f0b544fb422"),
        (INWARD, "test", "41cad537511c"),
    ],
)
def test_the_shipped_sets_never_change(env_id, name, checksum):
    found = load_positions(env_id, name)
    columns = found.boards, found.legal, found.verdicts, found.played, found.game, found.move
    assert hashlib.sha256(b"".join(map(np.ndarray.tobytes, columns))).hexdigest()[:12] == checksum
    assert (len(keys(found)), found.decisive.all(), wins_when_played(found).all()) == (5000, 1, 1)
    assert UNDECIDED not in found.verdicts
    assert len(set(found.game)) > 900
    starts = found[found.move == 0]
    assert len(starts)
    assert np.array_equal(starts.boards, load_boards(env_id, name)[starts.game])
    late, model = found[found.move > 20][:100], Model(found.rules)
    expected = model.verdicts(model.expand(late.boards).board)
    assert np.array_equal(late.verdicts[late.legal >= 0], expected)


def test_games_on_a_shipped_sets_own_boards_give_none_of_its_positions():
    """With seed 0, these are the very games that the set was taken from."""
    valid = load_positions(GRAVITY, "valid")
    trained = label_positions(GRAVITY, 1500, boards="valid")
    assert not keys(trained) & keys(valid)
    assert sets.are_held_out(canonical_keys(trained.boards)).any()


@pytest.mark.parametrize(
    ("env_id", "arguments", "message"),
    [
        ("LianLianKan-Hidden-8x8-v0", {}, "hidden"),
        ("LianLianKan-Onet-v0", {}, "shuffles=0"),
        (GRAVITY, {"count": 10**9}, "the limit is 4 GiB"),
        (GRAVITY, {"count": 0}, "count"),
        (GRAVITY, {"threads": 0}, "threads"),
        (GRAVITY, {"boards": "test"}, "for reporting"),
        (GRAVITY, {"boards": load_boards(GRAVITY, "test")[5:9]}, "for reporting"),
        (SMALL, {"rows": 1, "cols": 4}, "gave 0 different decisive"),
    ],
)
def test_what_cannot_be_labelled_is_refused(env_id, arguments, message):
    with pytest.raises(ValueError, match=message):
        label_positions(env_id, **{"count": 5} | arguments)


def test_a_game_that_is_too_hard_ends_with_an_error(monkeypatch):
    monkeypatch.setattr("llk_env.planning.solver._WORK_FOR_A_BOARD", 1)
    monkeypatch.setattr(games, "_FIRST_ALLOWANCE", 1)
    with pytest.raises(ValueError, match="too hard to label"):
        label_positions(INWARD, 5, rows=16, cols=16)


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_stops_it_and_its_threads(threads):
    label_positions(SMALL, 1)
    before = set(threading.enumerate())
    (timer := threading.Timer(0.2, _thread.interrupt_main)).start()
    with pytest.raises(KeyboardInterrupt):
        label_positions(INWARD, 10**6, threads=threads)
    assert set(threading.enumerate()) - {timer} <= before
