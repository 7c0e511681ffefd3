"""Hidden tiles: the rule against its plain statement, samples, and that nothing leaks."""

import itertools
from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

import llk_env
from llk_env import HIDDEN, HIDDEN_IDS, Rules, Task, legal_moves, load_boards, solve
from llk_env.planning import Model, beam_search
from llk_env.wrappers import DictObservation, Pixels, Planes, Text, TwoClick
from support import all_rules, assert_same, boards, plain_move, random_board

SMALL = HIDDEN_IDS[0]


def plainly_hidden(board, border):
    ringed, seen = np.pad(board, 1, constant_values=0 if border else -1), board.copy()
    for row, col in np.argwhere(board > 0):
        around = ringed[[row, row + 2, row + 1, row + 1], [col + 1, col + 1, col, col + 2]]
        if not {0, board[row, col]} & set(around):
            seen[row, col] = HIDDEN
    return seen


@given(boards(9, 9), all_rules)
@example(random_board(0, (3, 60), 40, fill=0.95), Rules())
@example(random_board(0, (5, 33), 40, fill=1), Rules(border=False))
def test_hiding_follows_its_definition_and_samples_fit(board, rules):
    model, expected = Model(rules), plainly_hidden(board, rules.border)
    seen, counts = model.hide(board[None]), model.hidden_counts(board[None])
    assert np.array_equal(seen[0], expected)
    assert (
        counts[0].tolist()
        == np.bincount(board[expected == HIDDEN], minlength=board.max() + 1).tolist()
    )
    (samples,) = model.sample(seen, counts, 3)
    assert (model.hide(samples) == seen).all()
    assert (model.hidden_counts(samples) == counts).all()
    whole, partly = model.expand(board[None]), model.expand_seen(seen)
    assert_same((partly.action, partly.pairs_left), (whole.action, whole.pairs_left))
    assert ((partly.board == whole.board) | (partly.board == HIDDEN) & (whole.board > 0)).all()
    assert ((partly.board == HIDDEN).sum(axis=(1, 2)) == counts.sum()).all()


def test_samples_are_uniform():
    board, model = np.array([[[1, 2, 3], [2, 3, 1]]]), Model(Rules(border=False))
    every = np.reshape(sorted(set(itertools.permutations(board.ravel()))), (-1, 2, 3))
    fitting = every[(model.hide(every) == HIDDEN).all(axis=(1, 2))]
    (samples,) = model.sample(model.hide(board), model.hidden_counts(board), 200 * len(fitting))
    counts = Counter(map(bytes, samples))
    assert set(counts) == set(map(bytes, fitting.astype(np.int8)))
    chi_square = sum((count - 200) ** 2 / 200 for count in counts.values())
    assert chi_square < len(fitting) + 4 * (2 * len(fitting)) ** 0.5


@pytest.mark.parametrize(
    ("seen", "counts", "message"),
    [
        ([[-2, -2]], [0, 2], "no board was found"),
        ([[-2, -2]], [0, 4], "2 face-down tiles"),
        ([[-2, -2]], [0, 1, 1], "unpaired"),
        ([[-2, 0, -2]], [0, 2], "no observation"),
        ([[-2, -2]], [0, -2, 4], "from 0"),
    ],
)
def test_what_no_board_fits_is_refused(seen, counts, message):
    with pytest.raises(ValueError, match=message):
        Model(Rules(border=False)).sample([seen], [counts], 1)


def all_that_is_shown(board, replies):
    shown = []
    for mode, wrap in (
        ("ansi", lambda env: DictObservation(Planes(TwoClick(env)))),
        ("rgb_array", lambda env: Text(Pixels(env, 4), list_legal=True)),
    ):
        env = wrap(gym.make(SMALL, masks="both", render_mode=mode))
        shown += [env.reset(seed=0, options={"board": board}), env.render(), env.unwrapped.hint()]
    shown += [scores := env.score(replies), env.instructions]
    for reply in (reply for reply, score in zip(replies, scores, strict=True) if score.reason):
        shown += [env.step(reply), env.render()]
    return [*shown, gym.make_vec(SMALL, 2).reset(options={"board": board})]


@settings(max_examples=8)
@given(st.integers(0, 999), st.integers(0, 14))
def test_nothing_tells_apart_two_boards_that_look_alike(seed, moves):
    env, generator = gym.make(SMALL).unwrapped, np.random.default_rng(seed)
    seen, info = env.reset(seed=seed)
    for _ in range(moves):
        seen, _, over, _, info = env.step(generator.choice(env.legal_actions()))
        assume(not over)
    board = np.array(env.get_state()["board"])
    ((twin,),) = Model(env.rules).sample(seen[None], info["hidden_counts"][None], 1, seed)
    assume((twin != board).any())
    covered = np.argwhere(seen == HIDDEN)
    pairs = [*legal_moves(board, env.rules), *itertools.combinations(covered[:4].tolist(), 2)]
    replies = [str(pair) for pair in pairs] + [str(generator.integers(8, size=4)) for _ in range(4)]
    assert_same(all_that_is_shown(board, replies), all_that_is_shown(twin, replies))


def test_a_score_does_not_tell_of_a_dead_end():
    board, arguments = [[1, 1, 2, 3, 2, 3]], {"border": False, "stuck_reward": -5}
    for hidden, expected in ((False, (-4, True)), (True, (1, False))):
        env = Text(gym.make("LianLianKan-v0", boards=board, hidden=hidden, **arguments))
        env.reset()
        (score,) = env.score(["0 0 0 1"])
        assert (score.reward, score.ends_game) == expected


@pytest.mark.parametrize("env_id", HIDDEN_IDS)
def test_only_the_observation_differs_from_the_twin(env_id):
    twin_id = env_id.replace("Hidden", "Gravity")
    assert env_id not in llk_env.ENV_IDS
    assert Task.from_id(env_id) == Task.from_id(twin_id, hidden=True)
    for name in ("valid", "test", "unfiltered"):
        assert np.array_equal(load_boards(env_id, name), load_boards(twin_id, name))
    env, twin = gym.make(env_id, levels=3), gym.make(twin_id, levels=3)
    (seen, info), (board, _), over = env.reset(seed=1), twin.reset(seed=1), False
    while not over:
        assert np.array_equal(seen, plainly_hidden(board, True))
        assert seen in env.observation_space
        action = info["action_mask"].argmax()
        after = plain_move(board, *env.unwrapped.decode(action), "down")
        (seen, _, over, _, info), board = env.step(action), twin.step(action)[0]
        assert np.array_equal(board, after)
    assert env.unwrapped.get_state() == twin.unwrapped.get_state()


def test_how_the_wrappers_show_a_hidden_tile():
    env = gym.make(SMALL)
    seen, info = env.reset(seed=0)
    planes = Planes(TwoClick(env)).reset(seed=0)[0]
    assert len(planes) == len(Planes(TwoClick(gym.make(SMALL, hidden=False))).reset()[0]) + 1
    assert np.array_equal(planes[-1], seen == HIDDEN)
    assert planes[0].all()
    assert_same(DictObservation(env).reset(seed=0)[0]["hidden_counts"], info["hidden_counts"])
    tiles = Pixels(env).reset(seed=0)[0].reshape(8, 8, 8, 8, 3).swapaxes(1, 2).reshape(64, -1)
    assert len(np.unique(tiles, axis=0)) == len(np.unique(seen))
    text = Text(env)
    assert text.reset(seed=0)[0].count("?") == (seen == HIDDEN).sum()
    assert "Pairs left: 32." in text.observe()[0]
    assert text.step("(0, 0), (1, 1)")[4]["reason"] == "hidden"
    with pytest.raises(ValueError, match="face-down"):
        gym.make(SMALL, symbols=["?"])


def test_what_needs_a_whole_board_points_to_sample():
    env, model = gym.make(SMALL), Model()
    seen, _ = env.reset(seed=0)
    for call in (
        lambda: solve(seen),
        lambda: legal_moves(seen),
        lambda: model.expand(seen[None]),
        lambda: model.playouts(seen[None], 1),
        lambda: beam_search(model, seen[None], len),
        lambda: env.reset(options={"board": seen}),
    ):
        with pytest.raises(ValueError, match=r"Model\.sample"):
            call()
