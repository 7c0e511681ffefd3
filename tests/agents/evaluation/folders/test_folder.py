"""Results folders: nothing is lost, who plays a game does not change it, all can be checked."""

import errno
import gzip
import json
import os
import shutil
import subprocess
import sys
import time

import gymnasium as gym
import pytest

from llk_agents import PolicyError, evaluate, evaluate_suite, load_results, verify
from llk_env import load_boards, load_verdicts
from llk_env.wrappers import Text, TwoClick

SMALL = "LianLianKan-Gravity-4x4-v0"
OWN = """
import os, pathlib, signal, numpy as np

class Dice:
    def __init__(self, env, seed):
        self.generator, self.game = np.random.default_rng(seed), env.unwrapped

    def __call__(self, seen, info):
        if os.path.exists(trap := __file__ + ".trap") and info["board_index"] == 105:
            os.replace(trap, trap + "ped")
            exec(pathlib.Path(trap + "ped").read_text())
        return self.generator.choice(info["action_mask"].nonzero()[0])

class Shuffler(Dice):
    def __call__(self, seen, info):
        if info["move"] == 2:
            state = self.game.get_state()
            self.game.step(self.game.legal_actions()[0])
            self.game.set_state(state)
            if info["shuffles_left"]:
                self.game.shuffle()
        return self.game.legal_actions()[0]
"""
SETTINGS = {"boards": "valid", "episodes": 130}


def untimed(evaluation):
    return [row | {"ms_per_move": 0, "seconds": 0} for row in evaluation.episodes]


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    path = tmp_path_factory.mktemp("own") / "own.py"
    path.write_text(OWN)
    return path


@pytest.fixture(scope="module")
def unbroken(own, tmp_path_factory):
    policies, out = ["random", "greedy", f"{own}:Dice"], tmp_path_factory.mktemp("results")
    return policies, out, untimed(evaluate(policies, SMALL, out=out, **SETTINGS))


@pytest.fixture
def folder(unbroken, tmp_path):
    return shutil.copytree(unbroken[1], tmp_path / "results")


def test_workers_and_shards_play_the_same_games(unbroken, tmp_path):
    policies, out, games = unbroken
    assert untimed(load_results(out)) == games
    assert untimed(evaluate(policies, SMALL, workers=2, **SETTINGS)) == games
    for index, name in enumerate("aab"):
        part = evaluate(
            policies, SMALL, out=tmp_path / name, resume=True, shard=(index, 3), **SETTINGS
        )
    assert part.results[0]["episodes"] == 30
    with pytest.warns(UserWarning, match="missing.*30 of 'random'"):
        assert load_results(tmp_path / "a").missing["greedy"] == 30
    with pytest.raises(ValueError, match="game 100 of 'random' is missing"):
        verify(tmp_path / "a")
    assert untimed(load_results(tmp_path / "a", tmp_path / "b", out)) == games
    assert verify(tmp_path) == 390


@pytest.mark.parametrize(
    ("trap", "error", "workers"),
    [
        ("1 / 0", PolicyError, 1),
        ("raise KeyboardInterrupt", KeyboardInterrupt, 1),
        ("os.kill(os.getpid(), signal.SIGTERM)", OSError, 2),
    ],
)
def test_after_a_failure_the_same_call_ends_with_the_same_games(
    unbroken, own, tmp_path, trap, error, workers
):
    policies, _, games = unbroken
    own.with_suffix(".py.trap").write_text(trap)
    with pytest.raises(error):
        evaluate(policies, SMALL, out=tmp_path, workers=workers, **SETTINGS)
    kept = {path: path.read_bytes() for path in tmp_path.glob("*.jsonl")}
    assert len(kept) == 4 or (workers > 1 and kept)
    assert untimed(evaluate(policies, SMALL, out=tmp_path, resume=True, **SETTINGS)) == games
    lines = {line for path in tmp_path.glob("*.jsonl") for line in path.read_bytes().splitlines()}
    assert all(lines >= set(before.splitlines()) for before in kept.values())
    assert len(list(tmp_path.glob("*.jsonl"))) == 3


def test_a_full_disk(unbroken, tmp_path, monkeypatch):
    writes = iter(range(4))

    def fsync(_):
        if next(writes, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        with pytest.raises(OSError, match="No space"):
            evaluate(unbroken[0], SMALL, out=tmp_path, **SETTINGS)
    assert len(list(tmp_path.glob("*.jsonl"))) == 3
    assert untimed(evaluate(unbroken[0], SMALL, out=tmp_path, **SETTINGS)) == unbroken[2]


@pytest.mark.ecosystem
def test_shards_at_once_and_a_kill(tmp_path):
    import psutil

    command = [sys.executable, "-m", "llk_cli", "eval", "--policy", "random", "--env", SMALL]
    command += ["--episodes", "6000", "--out", tmp_path]
    doomed = subprocess.Popen([*command, "--workers", "2"])
    while not list(tmp_path.glob("*.jsonl")):
        time.sleep(0.02)
    workers = psutil.Process(doomed.pid).children()
    doomed.kill()
    for _ in range(200):  # where nobody reaps orphans, a worker that has ended stays a zombie
        alive = psutil.wait_procs(workers, 0.1)[1]
        if have_ended := all(each.status() == psutil.STATUS_ZOMBIE for each in alive):
            break
    assert have_ended
    shards = [subprocess.Popen([*command, "--shard", f"{index}/3"]) for index in range(3)]
    assert [each.wait() for each in shards] == [0, 0, 0]
    assert verify(tmp_path) == 6000
    assert untimed(load_results(tmp_path)) == untimed(
        evaluate("random", SMALL, episodes=6000, workers=1)
    )


def test_ctrl_c_prints_the_policies_that_finished(own, llk):
    own.with_suffix(".py.trap").write_text("raise KeyboardInterrupt")
    flags = ["--env", SMALL, "--boards", "valid", "--episodes", 110]
    status, output, _ = llk("eval", "--policy", "first", "--policy", f"{own}:Dice", *flags)
    assert (status, "| first" in output, "Dice" in output) == (130, True, False)


COUNTING = """
seeds = []

class Plain:
    def __init__(self, env, seed):
        seeds.append(seed)

    def __call__(self, seen, info):
        return info["action_mask"].argmax()

class Reseeded(Plain):
    def reseed(self, seed):
        seeds.append(-seed)
"""


def test_a_class_is_built_for_each_block_unless_it_can_be_reseeded(tmp_path, monkeypatch):
    (tmp_path / "counting.py").write_text(COUNTING)
    monkeypatch.chdir(tmp_path)
    evaluate("counting:Plain", SMALL, workers=1, **SETTINGS)
    evaluate("counting:Reseeded", SMALL, workers=1, **SETTINGS)
    a, b, c, *rest = sys.modules.pop("counting").seeds
    assert (len({a, b, c}), rest) == (3, [a, -a, -b, -c])


def test_other_settings_and_other_policies_are_refused(unbroken, folder, tmp_path):
    for other in ({"seed": 1}, {"episodes": 50}, {"shuffles": 1}):
        with pytest.raises(ValueError, match="another evaluation"):
            evaluate("first", SMALL, out=folder, **SETTINGS | other)
    with pytest.raises(ValueError, match="games of 'greedy', which was another policy"):
        evaluate({"greedy": "first"}, SMALL, out=folder, **SETTINGS)
    evaluate("first", SMALL, out=folder, **SETTINGS)
    assert len(load_results(folder).results) == 4
    evaluate("first", SMALL, out=tmp_path / "other", episodes=2)
    with pytest.raises(ValueError, match="cannot be joined"):
        load_results(folder, tmp_path / "other")


def rewrite(folder, change):
    path = next(folder.glob("greedy*"))
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    change(later := lines[50:])
    lines[50:] = later
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda lines: lines[3].update(cleared=not lines[3]["cleared"]), "game 53.*cleared"),
        (lambda lines: lines[3].update(pairs_left=7), "pairs_left=7"),
        (lambda lines: lines[3].update(cleared_share=0.1), "cleared_share"),
        (lambda lines: lines[3].update(illegal_moves=1), "illegal_moves"),
        (lambda lines: lines[3].update({"return": 99}), "return"),
        (lambda lines: lines[3].update(board_index=0), "board_index"),
        (lambda lines: lines[3].update(actions=lines[4]["actions"]), "game 53"),
        (lambda lines: lines[3].update(shuffles=[1]), "no shuffle"),
        (lambda lines: lines[3]["actions"].pop(), "stop before"),
        (lambda lines: lines[3]["actions"].append(0), "after its end"),
        (lambda lines: lines[3].pop("actions"), "lacks 'actions'"),
        (lambda lines: lines[3].update(nodes=1), "nodes=1"),
        (lambda lines: lines[3].update(track="no lookahead"), "track"),
        (lambda lines: lines[3].update(hidden=True), "hidden"),
        (lambda lines: lines[3].update(replies=["a"]), "replies"),
        (lambda lines: lines[3].update(ms_per_move=0), "ms_per_move"),
        (lambda lines: lines[3].update(blunder_move=7), "blunder_move"),
        (lambda lines: lines.pop(3), "game 53 of 'greedy' is missing"),
        (lambda lines: lines.append(lines[3]), "game 53 of 'greedy' is repeated"),
        (lambda lines: lines[3].update(seed=9999), "no part"),
        (lambda lines: lines[3].update(cleared="yes"), "line 54.*damaged"),
    ],
)
def test_verify_names_the_first_game_that_does_not_agree(folder, change, message):
    rewrite(folder, change)
    with pytest.raises(ValueError, match=message):
        verify(folder)


def test_a_deleted_line_is_played_again(unbroken, folder):
    rewrite(folder, lambda lines: lines.pop(0))
    assert untimed(evaluate(unbroken[0], SMALL, out=folder, resume=True, **SETTINGS)) == unbroken[2]
    assert verify(folder) == 390


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 3', '"version": 4', "upgrade"),
        ('"hidden": false', '"hidden": true', "its task"),
        ('"seed": 0', '"sead": 0', "lacks 'seed'"),
        ('"valid"', '"test"', "other boards"),
        ('"valid"', '"boards.txt"', "names a file"),
        ("{", "[", "damaged"),
    ],
)
def test_a_damaged_description(folder, old, new, message):
    (folder / "results.json").write_text((folder / "results.json").read_text().replace(old, new))
    with pytest.raises(ValueError, match=message):
        verify(folder)


def test_gzipped_games_read_the_same_and_cut_ones_are_named(unbroken, folder):
    for path in folder.glob("*.jsonl"):
        (zipped := path.with_suffix(".jsonl.gz")).write_bytes(gzip.compress(path.read_bytes()))
        if "greedy" not in path.name:
            path.unlink()
    assert untimed(load_results(folder)) == unbroken[2]
    zipped.with_suffix("").unlink(missing_ok=True)
    zipped.write_bytes(zipped.read_bytes()[:-9])
    with pytest.warns(UserWarning, match="damaged|missing"):
        load_results(folder)


class Clicks:
    def act_batch(self, seen, infos):
        return infos["action_mask"].argmax(axis=1) * (infos["move"] != 3)


def reply(text, info):
    return "pass" if info["move"] == 1 else text.split("Legal pairs: ")[1].split(";")[0]


@pytest.mark.parametrize(
    ("policy", "options"),
    [
        (Clicks(), {"wrappers": [TwoClick], "shuffles": 1, "max_turns": 0}),
        (reply, {"wrappers": [lambda env: Text(env, True)]}),
        (
            "first",
            {
                "wrappers": [
                    lambda env: gym.wrappers.TimeLimit(gym.wrappers.ClipReward(env, 0, 0.5), 3)
                ]
            },
        ),
        ("Shuffler", {"shuffles": 2}),
        ("random", {"deal": "solvable", "shuffles": 1}),
        ("random", {"deal": "solvable", "levels": 12}),
        ("greedy", {"boards": load_boards(SMALL, "valid")[:12], "hidden": True}),
    ],
)
def test_every_sort_of_game_can_be_replayed(policy, options, own, tmp_path, monkeypatch):
    evaluate(
        f"{own}:{policy}" if policy == "Shuffler" else policy,
        SMALL,
        episodes=12,
        out=tmp_path,
        **options,
    )
    monkeypatch.setattr("llk_env.engine.deals.solve", None)  # a later solver keeps other deals
    assert verify(tmp_path) == 12
    line = json.loads(next(tmp_path.glob("*.jsonl")).read_text().splitlines()[0])
    assert line.get("shuffles") == ([2] if policy == "Shuffler" else None)
    assert line.get("replies", [])[1:2] == ["pass"] * (policy is reply)


def test_reports(llk, tmp_path):
    ids, policies = [SMALL, "LianLianKan-Onet-v0"], {"a_b&c": ["random", "first"], "=x": "greedy"}
    suite = evaluate_suite(policies, ids, boards="unfiltered", episodes=20, out=tmp_path)
    verdicts = load_verdicts(ids[1])[:20]
    assert suite.evaluations[ids[1]].perfect_play == (verdicts.count("solved") / 20,) * 2
    text = llk("report", tmp_path, "--plot", tmp_path / "a.svg", "--plot-time", tmp_path / "b.svg")[
        1
    ]
    assert "Onet-v0, 20 boards, with boards=unfiltered, shuffles=0" in text
    assert "interquartile mean" in text
    assert "seconds a game" in (tmp_path / "b.svg").read_text()
    assert r"a\_b\&c" in llk("report", tmp_path, "--format", "latex")[1]
    assert r"a\_b\&c" in llk("report", tmp_path, "--format", "markdown", "--grid")[1]
    assert ",'=x," in llk("report", tmp_path, "--format", "csv")[1]
    stored = json.loads(llk("report", tmp_path, "--json")[1])["evaluations"]
    assert {each["env"]: each["results"] for each in stored} == {
        env_id: evaluation.results for env_id, evaluation in suite.evaluations.items()
    }
    assert llk("verify", tmp_path)[1].startswith("All 120 games agree with their moves")


def test_headings_and_json_show_what_differs_from_the_id(llk):
    flags = ["eval", "--policy", "first", "--episodes", 1, "--shuffles", 8, "--gravity", "none"]
    assert "1 deal, with shuffles=8, 95%" in llk(*flags)[1]
    assert json.loads(llk(*flags, "--json")[1])["arguments"] == {"shuffles": 8}
