import subprocess
import sys

import numpy as np
import pytest

from llk_agents import PolicyError, collect

pytestmark = pytest.mark.ecosystem
FAULTY = """
import os, signal

def stumble(stop):
    moves = iter(range(60))
    def policy(observation, info):
        return stop() if next(moves, None) is None else info["action_mask"].argmax()
    return policy

raises = stumble(lambda: 1 / 0)
killed = stumble(lambda: os.kill(os.getpid(), signal.SIGKILL))
"""


@pytest.fixture
def minari(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "datasets"))
    monkeypatch.chdir(tmp_path)
    import minari

    return minari


@pytest.mark.parametrize(
    "flags",
    [
        "--policy solver --boards valid",
        "--policy random --env LianLianKan-Gravity-8x8-v0 --shuffles 1",
        "--policy greedy --layout shape.txt",
    ],
)
def test_episodes_replay_exactly(minari, llk, tmp_path, flags):
    (tmp_path / "shape.txt").write_text("xxx#\nxxx.\n")
    assert llk("collect", "--episodes", 23, "--dataset-id", "mine/play-v0", *flags.split())[
        ::2
    ] == (0, "")
    (tmp_path / "shape.txt").unlink()
    dataset = minari.load_dataset("mine/play-v0")
    env = dataset.recover_environment()
    assert dataset.total_episodes == 23
    for episode, about in zip(
        dataset, dataset.storage.get_episode_metadata(range(23)), strict=True
    ):
        first, info = env.reset(seed=about["seed"], options=about.get("options"))
        boards, rewards, ends, _, infos = zip(*map(env.step, episode.actions), strict=True)
        assert np.array_equal(episode.observations, [first, *boards])
        assert np.array_equal(episode.rewards, rewards)
        assert np.array_equal(episode.terminations, ends)
        for key in info:
            assert np.array_equal(episode.infos[key], [each[key] for each in (info, *infos)])


def test_a_dataset_is_replaced_only_when_asked_and_by_a_whole_one(minari, tmp_path):
    (tmp_path / "faulty.py").write_text(FAULTY)
    name = collect("first", episodes=2)["dataset_id"]
    with pytest.raises(ValueError, match="already exists"):
        collect("first", episodes=3)
    with pytest.raises(PolicyError):
        collect("faulty.py:raises", dataset_id=name, overwrite=True, rows=2, cols=2)
    assert minari.load_dataset(name).total_episodes == 2
    collect("first", episodes=3, overwrite=True)
    assert minari.load_dataset(name).total_episodes == 3
    with pytest.raises(ValueError, match="dataset_id"):
        collect("first", dataset_id="../outside-v0")


def test_a_killed_collection_leaves_no_dataset(minari, tmp_path):
    (tmp_path / "faulty.py").write_text(FAULTY)
    flags = ["collect", "--policy", "faulty.py:killed", "--rows", "2", "--cols", "2"]
    assert subprocess.run([sys.executable, "-m", "llk_cli", *flags]).returncode == -9
    assert minari.list_local_datasets() == {}


def test_hidden_tiles_stay_hidden(tmp_path, monkeypatch):
    import minari

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    dataset = minari.load_dataset(
        collect("greedy", "LianLianKan-Hidden-8x8-v0", episodes=1)["dataset_id"]
    )
    face_down = (dataset[0].observations == -2).sum(axis=(1, 2))
    assert face_down[0] > 0
    assert face_down.tolist() == dataset[0].infos["hidden_counts"].sum(axis=1).tolist()
