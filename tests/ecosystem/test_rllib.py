import socket
import subprocess
import sys
import time

import pytest

from llk_agents import Recipe, evaluate, load_results, ray_cluster, train
from llk_agents.networks import weights
from llk_agents.training.learner import Learner

pytestmark = pytest.mark.ecosystem
SMALL = "LianLianKan-Gravity-6x6-v0"
RECIPE = Recipe(SMALL, backend="rllib", workers=2, steps=50_000, envs=128, evaluations=2)


@pytest.fixture(autouse=True)
def _on_loopback_with_nothing_left_behind(monkeypatch):
    import psutil

    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    before = set(psutil.Process().children(recursive=True))
    yield
    _, alive = psutil.wait_procs(set(psutil.Process().children(recursive=True)) - before, 15)
    assert not [process.cmdline() for process in alive]


def test_two_workers_learn_legally_and_resume(llk, tmp_path):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    steps = train(RECIPE, tmp_path / "run")["steps"]
    _, trained = evaluate(["random", tmp_path / "run"], SMALL, episodes=300, seed=10**6).results
    assert trained["difference_ci"][0] > 0.08
    assert llk("train", "--out", tmp_path / "run", "--resume", "--steps", steps + 1)[0] == 0
    logs = EventAccumulator(str(tmp_path / "run" / "tensorboard")).Reload()
    assert {event.value for event in logs.Scalars("train/illegal_moves")} == {0}
    assert weights.load(tmp_path / "run" / "checkpoint.json")[1]["progress"]["steps"] > steps
    assert (
        llk("watch", "--env", SMALL, "--policy", tmp_path / "run", "--record", tmp_path / "a.gif")[
            0
        ]
        == 0
    )


def test_restored_weights_reach_workers_that_have_yet_to_take_earlier_ones():
    import torch

    from llk_agents.training.rllib_learner import RllibLearner

    learner = RllibLearner(RECIPE.replace(envs=8), seed=0)
    try:
        saved = {name: tensor + 1 for name, tensor in learner.snapshot().items()}
        workers = learner._algorithm.env_runner_group
        workers.foreach_env_runner_async(lambda _: time.sleep(2), tag="busy")
        learner.restore(learner.snapshot())
        learner.restore(saved)
        copies = workers.foreach_env_runner(
            lambda runner: runner.module.network.state_dict(), local_env_runner=False
        )
        assert len(copies) == 2
        for copy in copies:
            assert all(torch.equal(copy[name], saved[f"network/{name}"]) for name in copy)
    finally:
        learner.close()


def test_rllibs_own_checkpoint_restores(tmp_path):
    import torch

    from llk_agents.training.rllib_learner import RllibLearner

    learner = RllibLearner(RECIPE.replace(workers=0, envs=8), seed=0)
    try:
        learner.advance(0)
        saved = learner._algorithm.save_to_path(tmp_path)
        twin = type(learner._algorithm).from_checkpoint(saved)
        for name, tensor in twin.get_module().network.state_dict().items():
            assert torch.equal(tensor, learner.network.state_dict()[name])
        assert twin.train()["env_runners"]["illegal_moves"] == 0
        twin.stop()
    finally:
        learner.close()


def test_a_local_ray_stays_on_loopback_and_can_be_joined(tmp_path):
    import psutil

    with ray_cluster.connected(None, workers=1):
        import ray

        flags = ["--backend", "rllib", "--workers", "1", "--steps", "1", "--env", SMALL]
        flags += ["--out", tmp_path, "--ray-address", ray.get_runtime_context().gcs_address]
        subprocess.run([sys.executable, "-m", "llk_cli", "train", *flags], check=True, timeout=400)
        address = ray.get_runtime_context().gcs_address
        flags = ["eval", "--policy", "random", "--env", SMALL, "--episodes", "120"]
        flags += ["--ray-address", address, "--out", tmp_path / "results"]
        subprocess.run([sys.executable, "-m", "llk_cli", *flags], check=True, timeout=400)
        here = evaluate("random", SMALL, episodes=120, workers=1).episodes
        there = load_results(tmp_path / "results").episodes
        assert [row["pairs_left"] for row in there] == [row["pairs_left"] for row in here]
        processes = psutil.Process().children(recursive=True)
        hosts = {
            link.laddr.ip
            for each in processes
            for link in each.net_connections()
            if link.status == "LISTEN"
        }
        assert hosts
        assert hosts <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
        assert not any(
            part.endswith("dashboard.py") for each in processes for part in each.cmdline()
        )
    assert (tmp_path / "policy.json").exists()


def test_it_trains_with_hidden_tiles(tmp_path):
    train(RECIPE.replace(env_arguments={"hidden": True}, workers=0, envs=8, steps=1), tmp_path)
    assert weights.load(tmp_path / "policy.json")[1]["network"] == "pairs-hidden"


@pytest.mark.parametrize("listens", [False, True])
def test_an_address_that_does_not_answer(llk, tmp_path, monkeypatch, listens):
    monkeypatch.setattr(ray_cluster, "ANSWER_SECONDS", 5)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if listens:
            silent.listen()
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        status, _, errors = llk(
            "train", "--backend", "rllib", "--ray-address", address, "--out", tmp_path
        )
    assert status == 2
    assert f"{address} does not answer" in errors


def test_the_named_gpu_is_asked_for_or_refused():
    from llk_agents.training.rllib_learner import RllibLearner

    learner = object.__new__(RllibLearner)  # there may be no GPU to build one on
    Learner.__init__(learner, Recipe(backend="rllib", device="cpu"), 0)
    learner.device = "cuda:1"
    settings = learner._settings(0)
    assert (settings.num_gpus_per_learner, settings.local_gpu_idx) == (1, 1)
    with pytest.raises(ValueError, match="Ray chooses"):
        evaluate("ppo", ray_address="127.0.0.1:1", device="cuda:1")
