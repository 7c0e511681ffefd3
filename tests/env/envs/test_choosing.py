"""`set_boards`, `set_board_weights`, and the padding that keeps a game the same."""

import copy
import itertools
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode

from llk_env import GRAVITY_MODES, LianLianKanEnv, Rules, Setup, apply_move, legal_moves
from llk_env.tasks.arguments import OPTIONS
from llk_env.tasks.padding import padded_stack
from support import assert_same, mostly_legal, random_board

SMALL = "LianLianKan-Gravity-4x4-v0"
MIXED = [*Setup(SMALL, rows=2, cols=2).deal([0]), *Setup(SMALL, rows=3).deal(range(3))]
AWAY_FROM_THE_MIDDLE = ("split", "shear", "outward")


@pytest.mark.parametrize("border", [True, False])
@pytest.mark.parametrize("gravity", GRAVITY_MODES)
def test_a_padded_game_is_the_same_move_by_move(gravity, border):
    sizes = [(1, 4), (3, 1), (3, 4), (4, 5), (5, 5)]
    growths, generator, played = [(0, 1), (1, 0), (1, 2), (3, 3)], np.random.default_rng(0), 0
    for seed, (size, growth) in enumerate(itertools.product(sizes, growths)):
        rules = Rules(seed % 4, border, gravity)
        board = random_board(seed, size, 3, fill=0.9, walls=0.5)
        rows, cols = np.add(size, growth).tolist()
        # The second board has no empty cell, so it shows where the padding went.
        try:
            padded, marker = padded_stack([board, np.ones(size, int)], (rows, cols), rules)
        except ValueError:
            assert border
            assert gravity.startswith(AWAY_FROM_THE_MIDDLE)
            continue
        corner, played = np.argwhere(marker > 0)[0], played + 1
        while moves := legal_moves(board, rules):
            assert np.array_equal(np.add(moves, corner), legal_moves(padded, rules))
            move = moves[generator.integers(len(moves))]
            board, padded = (
                apply_move(board, *move, rules),
                apply_move(padded, *np.add(move, corner), rules),
            )
            assert np.array_equal(padded[marker > 0], board.ravel())
        assert not legal_moves(padded, rules)
    assert played == 20 or border
    assert played or gravity == "outward"


@pytest.mark.parametrize("border", [True, False])
def test_padding_hides_and_shuffles_the_same_tiles(border):
    game = {"hidden": True, "shuffles": 3, "border": border, "gravity": "inward"}
    board = Setup(rows=5, cols=6).deal([0])
    small, large = (
        LianLianKanEnv(boards=board, **game, **size) for size in ({}, {"rows": 8, "cols": 7})
    )
    for act in (lambda env: env.reset(seed=0), LianLianKanEnv.shuffle):
        assert np.array_equal(act(small)[0], act(large)[0][2:7, :6])


def test_a_list_may_mix_sizes():
    assert Setup(SMALL, boards=MIXED).boards[0].tolist() == [[0] * 4, [0, 1, 1, 0], [0, 1, 1, 0]]
    with pytest.raises(ValueError, match="would fall into empty padding"):
        gym.make(SMALL, gravity="outward", boards=MIXED)


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
@pytest.mark.parametrize("arguments", [{}, {"levels": 4, "masks": "both"}, {"deal": "constructed"}])
def test_a_batch_still_equals_sync_and_so_do_its_copies(mode, arguments):
    ours = gym.make_vec(SMALL, 40, autoreset_mode=mode, threads=2, **arguments)
    theirs = gym.vector.SyncVectorEnv(
        [lambda: gym.make(SMALL, **arguments)] * 40, autoreset_mode=mode
    )
    assert_same(ours.reset(seed=1), theirs.reset(seed=1))
    generator, crowded = np.random.default_rng(0), [np.ones((4, 4), int)]
    changes = [
        ("set_boards", MIXED),
        ("set_board_weights", [0, 1, 0.5, 3]),
        ("set_boards", crowded),
    ]
    for name, value in [*changes, ("set_boards", "valid"), ("set_boards", None)]:
        assert_same(ours.call(name, value), theirs.call(name, value))
        ours = pickle.loads(pickle.dumps(ours))
        theirs.envs = copy.deepcopy(theirs.envs)
        for _ in range(10):
            actions = mostly_legal(ours.action_masks(), generator)
            assert_same(ours.step(actions), theirs.step(actions))


def test_a_running_game_goes_on_and_loses_its_index():
    env = LianLianKanEnv(preset=SMALL, levels=3)
    board, info = env.reset(seed=0)
    env.set_board_weights([1, 1, 1]), env.set_boards(None)
    assert env.observe()[1]["board_index"] == info["board_index"] >= 0
    env.set_boards(MIXED)
    assert np.array_equal(env.observe()[0], board)
    assert (env.observe()[1]["board_index"], env.board_count) == (-1, 4)
    assert env.reset(options={"board_index": 0})[1]["pairs_left"] == 2
    env.set_boards(None)
    assert_same(env.reset(seed=0), (board, info))


def test_boards_are_drawn_by_their_weights():
    envs, weights = gym.make_vec(SMALL, 8000, levels=7), np.array([0, 1, 0, 4, 2, 1, 0])
    for given, chances in ((weights * 1e307, weights / 8), (None, np.full(7, 1 / 7))):
        envs.set_board_weights(given)
        shares = np.bincount(envs.reset(seed=0)[1]["board_index"], minlength=7) / 8000
        assert np.allclose(shares, chances, atol=0.02)
        assert np.array_equal(shares == 0, chances == 0)


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("set_board_weights", [1, 2], r"shape \(3,\)"),
        ("set_board_weights", [1, -1, 1], r"weights\[1\] must be finite and not negative"),
        ("set_board_weights", [1, 1, np.nan], r"weights\[2\]"),
        ("set_board_weights", [np.inf, 1, 1], r"weights\[0\]"),
        ("set_board_weights", [0, 0, 0], "all zero"),
        ("set_board_weights", "abc", "must be numbers"),
        ("set_boards", np.ones((6, 4), int), "6x4.*only 4x4"),
        ("set_boards", [[9, 9]], "kind 9"),
        ("set_boards", [[[1, 1]], [[1, 2]]], r"boards\[1\].*unpaired"),
        ("set_boards", [[0, 0]], "no tiles"),
        ("set_boards", [], "boards"),
        ("set_boards", "nowhere.txt", "no file"),
    ],
)
def test_what_is_refused_changes_nothing(name, value, words):
    envs = gym.make_vec(SMALL, 9, levels=3)
    envs.set_board_weights([0, 0, 1])
    with pytest.raises((ValueError, TypeError), match=words):
        getattr(envs, name)(value)
    assert (envs.reset()[1]["board_index"] == 2).all()


def test_new_deals_have_no_weights():
    with pytest.raises(ValueError, match="boards= or levels="):
        LianLianKanEnv().set_board_weights([1])


@pytest.mark.parametrize("name", sorted(OPTIONS.keys() - {"render_mode"}))
def test_no_argument_of_the_game_can_be_set(name):
    env = gym.make(SMALL)
    for change in (env.set_wrapper_attr, env.unwrapped.__setattr__, gym.make_vec(SMALL).set_attr):
        with pytest.raises(AttributeError, match=name):
            change(name, 5)
