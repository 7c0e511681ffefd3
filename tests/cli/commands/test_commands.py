import json
import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import llk_agents
import llk_env
from llk_env import Rules, apply_move
from support import ROOT, needs_torch, policy_cases

COMMANDS = (
    "eval",
    "train",
    "solve",
    "play",
    "watch",
    "collect",
    "chats",
    "bench",
    "migrate",
    "curves",
    "boards",
    "report",
    "verify",
    "puzzles",
    "warm",
)


def test_version(llk):
    assert llk("--version")[:2] == (0, f"llk {llk_env.__version__}\n")
    assert f"version: {llk_env.__version__}\n" in (ROOT / "CITATION.cff").read_text()


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example(llk, command):
    status, output, _ = llk(command, "--help")
    assert status == 0
    assert f"\n  llk {command}" in output.partition("example")[2]


def test_eval(llk, tmp_path):
    flags = [
        "eval",
        "--policy",
        "random",
        "--policy",
        "greedy",
        "--episodes",
        20,
        "--boards",
        "hard",
    ]
    status, output, errors = llk(
        *flags, "--json", "--csv", tmp_path / "a.csv", "--plot", tmp_path / "a.svg"
    )
    random, greedy = json.loads(output)["results"]
    assert (status, errors) == (0, "")
    assert (greedy["policy"], greedy["episodes"], greedy["clear_rate"]) == ("greedy", 20, 0)
    assert greedy["difference"] == -random["clear_rate"] < 0
    assert len((tmp_path / "a.csv").read_text().splitlines()) == 41
    assert "<svg" in (tmp_path / "a.svg").read_text()
    assert "| greedy | 0.000 [0.000, 0.161] |" in llk(*flags, "--blunders")[1]


def test_solve_speaks_in_the_files_labels(llk, tmp_path):
    path = tmp_path / "board.csv"
    path.write_text("龙;dog;\nfox;龙;\nfox;dog;\n", "utf-16")
    status, output, errors = llk("solve", path, "--gravity", "down", "--json")
    result = json.loads(output)
    assert (status, result["status"]) == (0, "solved")
    assert "notice" in errors
    board, names = np.array([[1, 2], [3, 1], [3, 2]]), {1: "龙", 2: "dog", 3: "fox"}
    for (a, b), label in zip(result["moves"], result["labels"], strict=True):
        assert names[board[tuple(a)]] == label
        board = apply_move(board, a, b, Rules(gravity="down"))
    assert not board.any()
    assert "龙" in llk("solve", path)[1]
    path.write_text("1 2 1 2")
    assert "\nunsolvable" in llk("solve", path, "--no-border")[1]


@pytest.mark.parametrize("policy", policy_cases("greedy", "distilled"))
def test_watch_records_a_gif(llk, tmp_path, policy):
    path = tmp_path / "game.gif"
    flags = ["--rows", 2, "--cols", 4, "--gravity", "down", "--seed", 0]
    assert llk("watch", "--policy", policy, "--record", path, *flags)[0] == 0
    with Image.open(path) as gif:
        assert gif.n_frames >= 9


@pytest.mark.ecosystem
def test_bench(llk):
    parts = [
        f"--only={part}"
        for part in (
            "single",
            "batch",
            "memory",
            "solver",
            "verdicts",
            "frame",
            "expand",
            "calls",
            "pixels",
        )
    ]
    results = json.loads(llk("bench", "--quick", "--json", *parts)[1])
    for row in results["single"] + results["batch"]:
        assert row["times_cartpole"] == pytest.approx(
            row["steps_per_second"] / row["cartpole_per_second"], abs=0.1
        )
    assert [len(results[part]) for part in ("expand", "calls", "pixels")] == [1, 4, 2]
    memory = {
        row["masks"]: row["bytes_per_board"] for row in results["batch"] if row["boards"] == 1024
    }
    assert memory["compact"] < memory["dense"]
    assert results["solver"][0]["solved"] + results["solver"][0]["unsolvable"] == 50
    assert [row["undecided"] for row in results["verdicts"]] == [0, 0, 0]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("", "COMMAND"),
        ("eval --policy gredy", "greedy"),
        ("eval --env CartPole-v1", "--env"),
        ("eval --episodes 0", "episodes"),
        ("eval --episodes many", "--episodes"),
        ("eval --seed -1", "--seed"),
        ("eval --rows 3 --cols 3", "even"),
        ("eval --boards hard --gravity down", "belongs to our ids"),
        ("eval --csv nowhere/games.csv", "nowhere"),
        ("eval --episodes 1000000000", "10000000"),
        ("eval --suite --gravity down", "--gravity"),
        ("eval --wrapper Plains", "Planes"),
        ("eval --plot rates.xyz", ".png"),
        ("eval --shard 4/4", "shard"),
        ("eval --shard half", "0/4"),
        ("eval --workers 0", "workers"),
        ("eval --policy gredy --out results", "greedy"),
        ("eval --csv a.svg --plot a.svg", "two results"),
        ("verify nowhere", "not a results folder"),
        ("report", "at least one"),
        ("boards --plans nowhere --out sets", "no folder"),
        ("puzzles --env LianLianKan-Onet-v0 --out a.jsonl", "shuffle"),
        ("solve nothing.txt", "no such file"),
        ("solve .", "directory"),
        ("train --out run --resume", "no run"),
        ("train --out run --config nothing", "ppo-8x12"),
        ("play --pictures nowhere", "nowhere"),
        ("watch --record nowhere/game.gif", "nowhere"),
        ("watch --record game.mp4", ".gif"),
        ("watch --game 2 --record a.html", "results folder"),
        ("eval --html report.pdf", ".html"),
        ("eval --env Gravity-8x81", "did you mean 'LianLianKan-Gravity-8x8"),
        ("eval --out z --csv z/results.json", "would destroy"),
        ("eval --resume", "out"),
        ("eval --out z --overwrite --shard 0/2", "new folder"),
        ("play --pair-reward 2", "unrecognized"),
        ("curves nowhere --out a.png", "not a run"),
    ],
)
def test_a_mistake_gets_two_lines_and_status_2(llk, tmp_path, monkeypatch, command, cause):
    monkeypatch.chdir(tmp_path)
    status, output, errors = llk(*command.split())
    assert (status, output) == (2, "")
    assert cause in errors
    assert len(errors.splitlines()) <= 2
    assert not list(tmp_path.iterdir())


def test_without_a_display(llk, monkeypatch):
    monkeypatch.setattr("sys.platform", "linux")
    for name in ("SDL_VIDEODRIVER", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    status, _, errors = llk("play")
    assert status == 2
    assert "--terminal" in errors


@needs_torch
def test_the_suite_is_one_table_by_track(llk):
    policies = [f"--policy={name}" for name in ("rollout", "ppo", "first")]
    status, output, errors = llk("eval", "--suite", "--boards", "valid", "--episodes", 1, *policies)
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in output.splitlines()[2:]]
    assert status == 0
    assert [row[1] for row in rows[2:]] == ["ppo", "first", "rollout"]
    assert (rows[0][-2:], rows[2][-2][-1]) == (["Inward-10x12", "mean"], "†")
    assert "ppo plays another game" in errors
    assert "Onet, shuffles=0" in rows[0]


def test_wrappers_and_the_picture_of_nodes(llk, tmp_path):
    (tmp_path / "mine.py").write_text(
        "def act(seen, info):\n    assert seen.shape == (27, 8, 12)\n"
        "    return info['action_mask'].argmax()"
    )
    flags = ["--wrapper", "TwoClick", "--wrapper", "Planes", "--plot-nodes", tmp_path / "a.svg"]
    policies = ["--policy", f"{tmp_path}/mine.py:act", "--policy", "rollout"]
    mine, rollout = json.loads(llk("eval", "--episodes", 2, "--json", *flags, *policies)[1])[
        "results"
    ]
    assert mine["cleared_share"] > 0 < rollout["nodes_per_game"]
    assert "rollout" in (tmp_path / "a.svg").read_text()


def test_flags_settle_a_files_doubts(llk, tmp_path):
    (tmp_path / "a.txt").write_bytes("0 龍\n龍 0".encode("big5"))
    flags = ["solve", tmp_path / "a.txt", "--encoding", "big5", "--mark", "龍=kind"]
    assert "龍" in llk(*flags)[1]
    assert "\nunsolvable" in llk(*flags, "--zero", "kind")[1]


@pytest.mark.parametrize(
    "command",
    [
        "boards --plans own --out own",
        "chats --policy first --boards own/b.json --out own/b.json --overwrite",
        "puzzles --boards own/b.json --out own/../own/b.json --overwrite",
        "eval --layout own/b.json --csv own/b.json",
        "eval --policy own --csv own/b.json",
        "eval --policy own/mine.py:act --csv own/mine.py",
    ],
)
def test_no_command_destroys_its_input(llk, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own").mkdir()
    for name in ("b.json", "mine.py"):
        (tmp_path / "own" / name).write_text("[[1, 1]]")
    status, _, errors = llk(*command.split())
    assert (status, "would destroy" in errors) == (2, True)
    assert {path.read_text() for path in (tmp_path / "own").iterdir()} == {"[[1, 1]]"}


def test_sigterm_leaves_no_partial_file(llk, tmp_path):
    (tmp_path / "own.py").write_text(
        "import signal\nact = lambda *_: signal.raise_signal(signal.SIGTERM)"
    )
    assert (
        llk("chats", "--policy", f"{tmp_path}/own.py:act", "--out", tmp_path / "a.jsonl")[0] == 143
    )
    assert [path.name for path in tmp_path.iterdir()] == ["own.py"]


def test_the_hidden_suite_has_each_id_beside_its_twin(llk):
    output = llk("eval", "--suite", "hidden", "--policy", "first", "--episodes", 1)[1]
    columns = output.splitlines()[2].replace("|", "").split()
    assert columns[1:] == ["Gravity-8x8", "Hidden-8x8", "Gravity-8x18", "Hidden-8x18"]
    assert "no mean over the ids, as twins share their boards" in output


@pytest.mark.ecosystem
def test_after_warm_nothing_is_compiled(tmp_path):
    def run(*arguments):
        settings = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        subprocess.run([sys.executable, "-m", "llk_cli", *arguments], env=settings, check=True)
        return set((tmp_path / "cache").rglob("*.nbc"))

    compiled = run("warm")
    policies = [f"--policy={name}" for name in llk_agents.POLICIES]
    for env in ("Onet", "Inward-8x12", "Hidden-8x8"):
        run("eval", f"--env=LianLianKan-{env}-v0", "--boards=valid", "--episodes=2", *policies)
    assert (
        run("train", "--env=LianLianKan-Gravity-4x4-v0", "--steps=1", f"--out={tmp_path}/run")
        == compiled
    )


@pytest.mark.ecosystem
def test_bench_has_training_beside_stock_ppo(llk):
    rows = json.loads(llk("bench", "--quick", "--json", "--only=training")[1])["training"]
    assert {row["learner"] for row in rows} == {
        "protocol-ppo",
        "protocol-raw",
        "PairDQN",
        "PPO with MlpPolicy",
    }
    assert all(row["cartpole_steps"] > 0 for row in rows)


@pytest.mark.ecosystem
def test_bench_names_each_peer(llk):
    rows = json.loads(llk("bench", "--quick", "--json", "--only=peers")[1])["peers"]
    assert {row["library"].split()[0] for row in rows} == {"llk-env", "envpool", "pgx", "minigrid"}
    assert rows[0]["times_cartpole"] > 0
