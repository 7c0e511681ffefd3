import json
import pickle

import numpy as np
import pytest

from llk_env import Positions, label_positions
from llk_env.planning import Model


@pytest.fixture(scope="module")
def positions():
    return label_positions("LianLianKan-Inward-4x6-v0", 60, decisive=False, border=False)


def test_indexing_gives_positions(positions):
    narrow = (positions.legal >= 0).sum(axis=1) == 1
    for rows in (slice(5, 20, 2), narrow, np.array([7, 7, 0]), [3], slice(0)):
        some = positions[rows]
        assert np.array_equal(some.boards, positions.boards[rows])
        assert np.array_equal(some.played, positions.played[rows])
        assert np.array_equal(some.legal, Model(some.rules).legal(some.boards)[0])
        assert some.verdicts.shape == some.legal.shape
    assert positions[:30] != positions[30:]
    with pytest.raises(TypeError, match="a slice, a mask or an array"):
        positions[0]


def test_the_games_of_joined_parts_stay_apart(positions):
    narrow = positions[(positions.legal >= 0).sum(axis=1) == 1]
    both = Positions.concatenate([narrow, positions[:0], positions])
    assert both[: len(narrow)] == narrow
    assert np.array_equal(both.legal, Model(both.rules).legal(both.boards)[0])
    assert np.array_equal(both.verdicts[len(narrow) :], positions.verdicts)
    assert len(set(both.game)) == len(set(narrow.game)) + len(set(positions.game))
    with pytest.raises(ValueError, match="all of one size, kinds and rules"):
        Positions.concatenate([positions, label_positions("LianLianKan-Inward-4x6-v0", 1)])


@pytest.mark.parametrize("count", [0, 60])
def test_its_file_is_plain_and_reads_back(positions, count, tmp_path):
    positions[:count].save(tmp_path / "a")
    assert Positions.load(tmp_path / "a") == positions[:count]
    assert pickle.loads(pickle.dumps(positions)) == positions
    with np.load(tmp_path / "a", allow_pickle=False) as file:
        assert (file["version"], file["boards"].dtype) == (1, np.int8)
        assert json.loads(file["about"].item())["rules"]["border"] is False


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("version", lambda _: 2, "upgrade llk-env"),
        ("version", None, "no file of positions"),
        ("played", None, "damaged: it lacks 'played'"),
        ("about", lambda _: "{", "damaged"),
        ("about", lambda text: text.item().replace("false", "true"), "damaged: legal does not"),
        ("game", lambda game: game[1:], "damaged: game has shape"),
        ("game", lambda game: game.astype(object), "damaged"),
        ("boards", lambda boards: boards + 100, "damaged"),
        ("verdicts", lambda verdicts: verdicts * 2, "damaged: verdicts"),
        ("played", lambda played: played + 99_999, "damaged: played"),
        ("move", lambda move: move - 5, "damaged: move"),
        ("verdicts", np.ones_like, "damaged: each position"),
    ],
)
def test_a_changed_file_is_refused(positions, name, change, message, tmp_path):
    positions.save(path := tmp_path / "a.npz")
    with np.load(path) as file:
        arrays = dict(file)
    old = arrays.pop(name)
    np.savez(path, **arrays, **({name: change(old)} if change else {}))
    with pytest.raises(ValueError, match=message):
        Positions.load(path)


def test_damaged_bytes_are_refused_or_change_nothing(positions, tmp_path):
    positions.save(path := tmp_path / "a.npz")
    data, refusals = path.read_bytes(), []
    flipped = [
        data[:at] + bytes([data[at] ^ 85]) + data[at + 1 :] for at in range(0, len(data), 23)
    ]
    for damaged in (b"", b"text", data[:-30], *flipped):
        path.write_bytes(damaged)
        try:
            assert Positions.load(path) == positions
        except ValueError as error:
            refusals.append(str(error))
    assert len(refusals) > len(flipped) / 2
    assert all("a.npz" in each for each in refusals)
    with pytest.raises(FileNotFoundError):
        Positions.load(tmp_path / "b.npz")


def test_a_save_that_is_interrupted_leaves_the_old_file(positions, tmp_path, monkeypatch):
    def interrupted(file, **_):
        file.write(b"half")
        raise KeyboardInterrupt

    positions.save(tmp_path / "a.npz")
    monkeypatch.setattr(np, "savez_compressed", interrupted)
    with pytest.raises(KeyboardInterrupt):
        positions[:1].save(tmp_path / "a.npz")
    assert [Positions.load(path) for path in tmp_path.iterdir()] == [positions]


def test_the_command_writes_them(llk, positions, tmp_path):
    game = "--env=Inward-4x6", "--no-border", "--no-decisive", "--count=60", "--threads=2"
    assert llk("label", *game, "--out", tmp_path / "a.npz")[0] == 0
    assert Positions.load(tmp_path / "a.npz") == positions
    assert "already exists" in llk("label", "--out", tmp_path / "a.npz")[2]


def test_the_benchmark_has_both_peers(llk):
    (row,) = json.loads(llk("bench", "--quick", "--json", "--only=labels")[1])["labels"]
    assert row["moves"] > row["positions"] == 2000
    assert min(row["cartpole_steps"], row["times_verdicts"], row["gain_from_two_threads"]) > 0
