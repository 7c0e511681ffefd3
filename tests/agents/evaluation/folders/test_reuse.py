"""Stored games are reused only where that is known to be right."""

import json

import pytest

from llk_agents import evaluate, load_results, verify
from support import contents_of, games_of

SMALL = "LianLianKan-Gravity-4x4-v0"


class Nth:
    """Its place is state that no hash of its source would see."""

    def __init__(self, place, calls_left=10**9):
        self.place, self.calls_left = place, calls_left

    def __call__(self, board, info):
        if (calls_left := self.calls_left) == 0:
            raise KeyboardInterrupt
        self.calls_left = calls_left - 1
        return info["action_mask"].nonzero()[0][self.place]


def play(policies, out=None, **options):
    return evaluate(policies, SMALL, episodes=60, out=out, **options)


def test_a_users_policy_is_resumed_or_overwritten_only_when_asked(tmp_path):
    old = play({"mine": Nth(0), "random": "random"}, tmp_path)
    before = contents_of(tmp_path)
    with pytest.raises(ValueError, match=r"--resume.*--overwrite"):
        play({"mine": Nth(-1)}, tmp_path)
    assert contents_of(tmp_path) == before
    resumed = play({"mine": Nth(0, calls_left=0), "random": "random"}, tmp_path, resume=True)
    assert resumed.episodes == old.episodes
    play({"mine": Nth(-1)}, tmp_path, overwrite=True)
    expected = play({"mine": Nth(-1), "random": "random"})
    assert games_of(load_results(tmp_path)) == games_of(expected) != games_of(old)
    assert len(list(tmp_path.glob("*.jsonl"))) == 2


def test_the_old_games_stay_until_the_new_ones_are_complete(tmp_path):
    old = play({"mine": Nth(0)}, tmp_path)
    with pytest.raises(KeyboardInterrupt):
        play({"mine": Nth(-1, calls_left=420)}, tmp_path, overwrite=True)
    with pytest.warns(UserWarning, match="old games"):
        assert load_results(tmp_path).episodes == old.episodes
    play({"mine": Nth(-1, calls_left=100)}, tmp_path, resume=True)
    assert games_of(load_results(tmp_path)) == games_of(play({"mine": Nth(-1)}))
    assert verify(tmp_path) == 60


def test_the_unit_is_a_label_and_its_run(tmp_path):
    play({"mine": {0: Nth(0)}}, tmp_path)
    play({"mine": {1: Nth(0)}}, tmp_path)
    play({"mine": {1: Nth(-1)}}, tmp_path, overwrite=True)
    assert games_of(load_results(tmp_path)) == games_of(play({"mine": [Nth(0), Nth(-1)]}))


def test_shards_of_a_users_policy_need_resume(tmp_path):
    play({"mine": Nth(0)}, tmp_path, shard=(0, 2), resume=True)
    with pytest.raises(ValueError, match="--resume"):
        play({"mine": Nth(0)}, tmp_path, shard=(1, 2))
    play({"mine": Nth(0)}, tmp_path, shard=(1, 2), resume=True)
    assert verify(tmp_path) == 60


def test_our_policies_go_on_by_themselves_until_an_upgrade(tmp_path):
    assert play("greedy", tmp_path).episodes == play("greedy", tmp_path).episodes
    description = json.loads((tmp_path / "results.json").read_text())
    description["policies"][0]["release"] = "0.3.9"
    (tmp_path / "results.json").write_text(json.dumps(description))
    with pytest.raises(ValueError, match=r"0\.3\.9.*--resume"):
        play("greedy", tmp_path)
    play("greedy", tmp_path, resume=True)


def test_a_changed_file_is_refused_even_with_resume(llk, tmp_path):
    source = "def act(board, info):\n    return info['action_mask'].nonzero()[0][{}]\n"
    command = ["eval", "--env", SMALL, "--episodes", 5, "--out", tmp_path / "out"]
    command += ["--policy", f"v2={tmp_path}/mine.py:act"]
    (tmp_path / "mine.py").write_text(source.format(0))
    assert "| v2 " in llk(*command)[1]
    (tmp_path / "mine.py").write_text(source.format(-1))
    assert "have changed" in llk(*command, "--resume")[2]
    assert llk(*command, "--overwrite")[0] == 0


def test_the_form_of_the_masks_is_no_other_evaluation(llk, tmp_path):
    play("first", tmp_path, masks="compact")
    play("greedy", tmp_path)
    assert llk("report", tmp_path, "--grid")[1].count("| Gravity-4x4") == 1


def test_a_cut_line_is_played_again_and_other_files_are_left_alone(tmp_path):
    whole = play("random", tmp_path)
    (games,) = tmp_path.glob("*.jsonl")
    games.write_bytes(games.read_bytes()[:-20])
    (tmp_path / "notes.jsonl").write_text("mine\n")
    with pytest.raises(ValueError, match="resume"):
        verify(tmp_path)
    assert games_of(play("random", tmp_path, resume=True)) == games_of(whole)
    assert (verify(tmp_path), (tmp_path / "notes.jsonl").read_text()) == (60, "mine\n")


def test_no_output_replaces_a_stored_file(llk, tmp_path):
    play("first", tmp_path)
    before = contents_of(tmp_path)
    command = ["eval", "--env", SMALL, "--episodes", 60, "--policy", "first", "--out", tmp_path]
    for name in before:
        assert "would destroy" in llk(*command, "--csv", tmp_path / name)[2]
        assert "would destroy" in llk("report", tmp_path, "--html", tmp_path / name)[2]
    assert contents_of(tmp_path) == before
