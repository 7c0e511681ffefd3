"""Packs, and other board files that name their game."""

import io
import json

import gymnasium as gym
import numpy as np
import pytest

import llk_env
from llk_agents import evaluate
from llk_env import Replay, Rules, Setup, apply_move, load_boards, write_pack
from llk_env.planning import Model
from llk_env.planning.symmetry import canonical_keys
from support import needs_torch

V0, G4, G6 = "LianLianKan-v0", "LianLianKan-Gravity-4x4-v0", "LianLianKan-Gravity-6x6-v0"
BOARD = [[0, 0, 2], [0, 1, 2], [1, 3, 3]]  # with straight paths only, it needs gravity


@pytest.fixture(scope="module")
def pack(tmp_path_factory):
    write_pack(path := tmp_path_factory.mktemp("packs") / "pack.json", G6, 12)
    return path


def test_a_pack_rises_over_the_games_range_and_its_plans_win(pack):
    content, rules = json.loads(pack.read_text()), Rules(gravity="down")
    rates = content["random_clear_rate"]
    assert rates == sorted(rates, reverse=True)
    assert rates[0] > 0.95 > 0.3 > rates[-1]
    fresh = (Model(rules).playouts(content["boards"], 1000, seed=99) == 0).mean(axis=1)
    assert np.allclose(fresh, rates, atol=0.06)
    for board, plan in zip(content["boards"], content["plans"], strict=True):
        for move in plan:
            board = apply_move(board, *move, rules)
        assert not board.any()


def test_no_board_of_a_pack_is_in_a_set_and_a_seed_chooses_them(tmp_path):
    game, packs = {"rows": 3, "cols": 4}, []
    for seed in (0, 0, 1):
        write_pack(tmp_path / "pack.json", V0, 20, seed, overwrite=True, **game)
        packs.append(json.loads((tmp_path / "pack.json").read_text())["boards"])
    sets = np.concatenate(
        [load_boards(V0, name, **game) for name in ("valid", "test", "unfiltered")]
    )
    assert packs[0] == packs[1] != packs[2]
    assert not np.isin(canonical_keys(np.array(packs[0], np.int8)), canonical_keys(sets)).any()


@pytest.mark.ecosystem
@needs_torch
def test_levels_rise_where_random_play_hardly_ever_wins(tmp_path):
    write_pack(tmp_path / "pack.json", "LianLianKan-Inward-8x12-v0", 90)
    evaluation = evaluate(["greedy", "ppo"], boards=tmp_path / "pack.json")
    for policy in evaluation.games:
        shares = [game["cleared_share"] for game in evaluation.episodes_of(policy)]
        easy, middling, hard = np.reshape(shares, (3, -1)).mean(axis=1)
        assert easy > middling > hard


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"count": 0}, "count"),
        ({"levels": 3}, "levels"),
        ({"rows": 2, "cols": 2}, "only 1 different board "),
        ({"overwrite": False}, "already exists"),
    ],
)
def test_a_pack_that_cannot_be_written_leaves_the_old_file(arguments, words, tmp_path):
    (path := tmp_path / "pack.json").write_text("mine")
    with pytest.raises((ValueError, TypeError), match=words):
        write_pack(path, G4, **{"count": 3, "overwrite": True} | arguments)
    assert path.read_text() == "mine"


def test_a_files_game_beats_the_ids_and_the_calls_beats_the_files(pack):
    llk_env.register("Mine-v0", rows=4, cols=6, gravity="left", shuffles=2)
    for make in (Setup, lambda *id_, **more: gym.make(*id_, **more).unwrapped):
        task = make("Mine-v0", boards=pack).task
        assert (task.shape, task.rules.gravity, task.shuffles) == ((6, 6), "down", 2)
        assert make("Mine-v0", boards=pack, gravity="left").task.rules.gravity == "left"
    with pytest.raises(ValueError, match=r"gravity='down'.*gravity='left'"):
        gym.make_vec("Mine-v0").set_boards(pack)
    del gym.registry["Mine-v0"]
    (envs := gym.make_vec("LianLianKan-Gravity-8x8-v0", 2)).set_boards(pack)
    assert envs.reset()[1]["pairs_left"].tolist() == [18, 18]


def test_a_files_game_takes_effect_wherever_it_is_used(tmp_path, llk, monkeypatch):
    path, game = tmp_path / "board.json", {"gravity": "down", "border": False, "max_turns": 0}
    path.write_text(json.dumps({"author": "me", **game, "board": BOARD}))
    assert "solved in 3 moves" in llk("solve", path)[1]
    assert "unsolvable" in llk("solve", path, "--gravity", "none")[1]
    assert (
        "gravity=down" in llk("eval", "--policy", "first", "--boards", path, "--zero", "empty")[1]
    )
    assert Replay(path, []).rules == Rules(**game)
    monkeypatch.setattr("sys.stdin", io.StringIO("2 1 2 2\n2 0 2 1\n1 2 2 2\n"))
    assert "You win" in llk("play", "--terminal", "--board", path, "--shuffles", 0)[1]
    path.write_text(json.dumps({**game, "board": [[1, 1], [1, 1]]}))
    assert Setup(layout=path).task.rules == Rules(**game)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"gravity": "dwon"}, "board.json: gravity must be"),
        ({"levels": 3}, "cannot give levels"),
        ({"symbols": "other.txt"}, "cannot give symbols"),
        ({"version": 2}, "upgrade llk-env"),
    ],
)
def test_a_key_that_cannot_take_effect_is_refused(keys, words, tmp_path):
    (tmp_path / "board.json").write_text(json.dumps(keys | {"boards": [[[1, 1]]]}))
    with pytest.raises(ValueError, match=words):
        Setup(boards=tmp_path / "board.json")


@pytest.mark.parametrize("key", ["Gravity", "gravty", "env"])
def test_a_key_that_only_looks_like_an_argument_gets_a_notice(key, tmp_path):
    (tmp_path / "board.json").write_text(json.dumps({key: "left", "board": [[1, 1]]}))
    with pytest.warns(llk_env.BoardFileNotice, match=f"{key}.* has no effect"):
        Setup(boards=tmp_path / "board.json")


def test_a_file_may_mix_sizes(tmp_path):
    (tmp_path / "mixed.json").write_text('{"border": false, "boards": [[[1, 1]], [[2], [2]]]}')
    assert Setup(boards=tmp_path / "mixed.json").boards.tolist() == [
        [[-1, -1], [1, 1]],
        [[-1, 2], [-1, 2]],
    ]


def test_solve_takes_a_level(pack, llk):
    assert "choose one with --level" in llk("solve", pack)[2]
    assert "from 1 to 12" in llk("solve", pack, "--level", 13)[2]
    solved = json.loads(llk("solve", pack, "--level", 7, "--json")[1])
    assert solved["moves"] == json.loads(pack.read_text())["plans"][6]


def test_play_goes_on_after_a_win_and_offers_a_lost_level_again(pack, llk, monkeypatch):
    content = json.loads(pack.read_text())
    lost = evaluate("random", boards=[content["boards"][11]] * 20, gravity="down")
    game = next(each["game"] for each in lost.episodes if not each["cleared"])
    losing = [step.pair for step in lost.replay("random", game).steps]
    lines = [*content["plans"][10], *losing, "new", *content["plans"][11], "new"]
    monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{line}\n" for line in lines)))
    output = llk("play", "--terminal", "--boards", pack, "--level", 11)[1]
    places = [
        output.index(each)
        for each in (
            "Level 11 cleared",
            "Level 12 of 12",
            "this level again",
            "Last level cleared",
            "Level 1 of 12",
        )
    ]
    assert places == sorted(places)
