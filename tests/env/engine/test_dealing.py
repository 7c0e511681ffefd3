import itertools
import json
from collections import Counter
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from llk_env import (
    ENV_IDS,
    GRAVITY_MODES,
    HIDDEN_IDS,
    LAYOUTS,
    LianLianKanEnv,
    Rules,
    legal_moves,
    solve,
)

RECORDED = json.loads((Path(__file__).parent / "recorded_episodes.json").read_text())


@pytest.mark.parametrize("episode", RECORDED, ids=lambda episode: episode["id"])
def test_recorded_episodes(episode):
    """These may never change: a change in behaviour takes a new id."""
    env = gym.make(episode["id"], **episode["arguments"])
    boards = {"start": env.reset(seed=episode["seed"])[0]}
    for number, action in enumerate(episode["actions"]):
        board, _, terminated, _, info = env.step(action)
        assert not info["illegal"]
        if number == len(episode["actions"]) // 2:
            boards["middle"] = board
    assert terminated
    assert info["shuffles_left"] == episode["shuffles_left"]
    boards |= {"end": board, "next": env.reset()[0]}
    assert {name: board.tobytes().hex() for name, board in boards.items()} == episode["boards"]


def test_every_id_has_a_recorded_episode():
    assert {episode["id"] for episode in RECORDED if not episode["arguments"]} == {
        *ENV_IDS,
        *HIDDEN_IDS,
    }


def test_the_deal_is_uniform_among_boards_with_a_move():
    rules = Rules(border=False)
    arrangements = set(itertools.permutations([1, 1, 2, 2, 3, 3]))
    possible = {each for each in arrangements if legal_moves(np.reshape(each, (2, 3)), rules)}
    envs = gym.make_vec(
        "LianLianKan-v0", 200 * len(possible), rows=2, cols=3, kinds=3, border=False
    )
    counts = Counter(map(tuple, envs.reset(seed=0)[0].reshape(-1, 6).tolist()))
    assert set(counts) == possible < arrangements
    chi_square = sum((count - 200) ** 2 / 200 for count in counts.values())
    assert chi_square < len(possible) + 4 * (2 * len(possible)) ** 0.5


@pytest.mark.parametrize(
    ("arguments", "kinds"),
    [
        ({}, 24),
        ({"rows": 4}, 12),
        ({"rows": 1, "cols": 2}, 1),
        ({"rows": 32, "cols": 32}, 42),
        ({"kinds": 7}, 7),
    ],
)
@pytest.mark.parametrize("deal", ["shuffled", "constructed"])
def test_every_kind_is_dealt_evenly(arguments, kinds, deal):
    env = LianLianKanEnv(deal=deal, **arguments)
    counts = np.bincount(env.reset(seed=0)[0].ravel())[1:]
    assert len(counts) == kinds == env.observation_space.high.max()
    assert counts.min() > 0
    assert counts.max() - counts.min() <= 2
    assert not (counts % 2).any()


@pytest.mark.parametrize("gravity", GRAVITY_MODES)
@pytest.mark.parametrize("max_turns", [0, 1, 2])
def test_constructed_boards_can_be_won(gravity, max_turns):
    layout = [[1, 1, 1, 1, 1], [1, -1, 1, 1, 1], [1, 1, 1, 0, 1], [1, 1, 1, 1, 1]]
    rules = Rules(max_turns, False, gravity)
    env = LianLianKanEnv(layout=layout, kinds=9, deal="constructed", **vars(rules))
    for seed in range(15):
        board, _ = env.reset(seed=seed)
        assert np.minimum(board, 1).tolist() == layout
        assert solve(board, rules, None).status == "solved"


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("deal", ["constructed", "solvable"])
def test_built_in_layouts_can_be_won(layout, deal):
    env = LianLianKanEnv(layout=layout, deal=deal, border=layout == "full")
    for seed in range(5):
        assert solve(env.reset(seed=seed)[0], env.rules, None).status == "solved"


def test_a_layout_that_few_orders_of_play_can_clear():
    # In each of 80 walled rooms, taking the middle two tiles strands the outer ones.
    room = [[1, 1, -1, -1], [-1, 1, 1, -1], [-1, -1, -1, -1]]
    env = LianLianKanEnv(
        layout=np.tile(room, (10, 8)), max_turns=0, border=False, deal="constructed"
    )
    assert solve(env.reset(seed=0)[0], env.rules, None).status == "solved"


@pytest.mark.parametrize(("rows", "cols"), [(32, 32), (17, 60), (60, 17)])
@pytest.mark.parametrize("gravity", ["none", "down", "shear_vertical"])
def test_large_boards_are_constructed_even_without_turns(rows, cols, gravity):
    env = LianLianKanEnv(rows=rows, cols=cols, max_turns=0, gravity=gravity, deal="constructed")
    assert all(env.reset(seed=seed)[0].all() for seed in range(5))


def test_shapes_are_drawn_at_each_reset():
    boards = gym.make_vec("LianLianKan-Shapes-v0", 200).reset(seed=0)[0]
    assert len(np.unique(np.minimum(boards, 1), axis=0)) == 6


@pytest.mark.parametrize("deal", ["constructed", "solvable"])
def test_a_layout_with_no_win_gives_up_and_keeps_the_episode(deal):
    env = LianLianKanEnv(layout=[[1, 1, 1, -1, 1]], border=False, deal=deal)
    env.reset(options={"board": [[1, 1, 0, 0, 0]]})
    before = env.get_state()
    with pytest.raises(ValueError, match="constructed"):
        env.reset(seed=1)
    assert env.get_state() == before
    assert env.step(0)[4]["is_success"]


def test_solvable_deals_are_the_winnable_shuffled_ones():
    plain, solvable = (
        gym.make("LianLianKan-Onet-v0", deal=deal) for deal in ("shuffled", "solvable")
    )
    redealt = 0
    for seed in range(30):
        board = plain.reset(seed=seed)[0]
        while solve(board, time_limit=None).status != "solved":
            board, redealt = plain.reset()[0], redealt + 1
        assert np.array_equal(solvable.reset(seed=seed)[0], board)
    assert redealt


def test_given_boards_are_drawn_from_or_picked():
    boards = np.array([[[1, 1, 2, 2]], [[1, 2, 2, 1]], [[3, 3, 0, -1]]])
    env = LianLianKanEnv(boards=boards)
    drawn = Counter(env.reset(seed=seed)[0].tobytes() for seed in range(300))
    assert len(drawn) == 3
    assert min(drawn.values()) > 70
    assert np.array_equal(env.reset(options={"board_index": 2})[0], boards[2])
    with pytest.raises(ValueError, match=r"board_index.*0 to 2"):
        env.reset(options={"board_index": 3})
