import hashlib
import json

import numpy as np
import pytest

from llk_agents import evaluate
from llk_env import ENV_IDS, LianLianKanEnv, load_boards, load_verdicts, solve
from llk_env.planning.symmetry import canonical_keys, keys_of, mirrored
from support import ROOT


def canonical(board):
    return int(canonical_keys(np.array([board], np.int8))[0])


# Published results depend on these boards, so the checksums may never change.
CHECKSUMS = {
    "LianLianKan-v0": ("5cb7093b5e9022c3", "6345fd5401e6a7f8", "bf050d0b4e07f43e"),
    "LianLianKan-8x18-v0": ("bf3e823016d180c3", "3073fbd0173e484f", "d31ca4a3bb0104fa"),
    "LianLianKan-Gravity-6x6-v0": ("a90489018fd4751b", "30c8c3d8c9d47f57", "620dfb4e76ae7c18"),
    "LianLianKan-Gravity-8x8-v0": ("1a7f629c8c7f2e10", "7d999b5228054cc7", "e5383402250fd595"),
    "LianLianKan-Gravity-8x18-v0": ("7530be274dd47d1e", "5ff7195d9e4bed5b", "09c2ddc4a624338d"),
    "LianLianKan-Onet-v0": ("02959d2acacc24e1", "ad9dd486ca8ae469"),
    "LianLianKan-Shapes-v0": ("fe3cb803f500c94f", "2cf2452c5577a187"),
    "LianLianKan-Inward-8x12-v0": ("5480520248ab567a", "354761843e7b4aeb"),
    "LianLianKan-Inward-10x12-v0": ("f11bba07ea01660d", "39861a9e8d1ff31c", "a7ee026ddfac5382"),
    "LianLianKan-Gravity-4x4-v0": ("bb9c3a5b34b56626", "8f7bc8465f7faccb"),
    "LianLianKan-Inward-4x6-v0": ("9d22069e03ccd2d3", "6823c24d9fe5ec6a"),
    "LianLianKan-Inward-6x6-v0": ("c987871644559908", "01dbcb723acc841e"),
}
UNFILTERED = {
    "LianLianKan-v0": "a9a28f415b92a600",
    "LianLianKan-8x18-v0": "d1ddd083ca7c6d15",
    "LianLianKan-Gravity-6x6-v0": "e4fb6892f54f42cd",
    "LianLianKan-Gravity-8x8-v0": "875797d1d0656ac4",
    "LianLianKan-Gravity-8x18-v0": "3ebca46394d8bd6a",
    "LianLianKan-Onet-v0": "f31cb665fd70e73a",
    "LianLianKan-Shapes-v0": "b5ac5e27d3fe83e6",
    "LianLianKan-Inward-8x12-v0": "17e9862ad5425c4a",
    "LianLianKan-Inward-10x12-v0": "41da280ba3059290",
    "LianLianKan-Gravity-4x4-v0": "79f6bb12a6e01788",
    "LianLianKan-Inward-4x6-v0": "c0ddb85f216bd1eb",
    "LianLianKan-Inward-6x6-v0": "433454f6ffcd1816",
}
SIZES = {"LianLianKan-Inward-10x12-v0": 1800}
every_id = pytest.mark.parametrize("env_id", ENV_IDS)


def sets_of(env_id):
    names = ("valid", "test", "open" if "Inward" in env_id else "hard")
    return [load_boards(env_id, name) for name in names[: len(CHECKSUMS[env_id])]]


@every_id
def test_the_sets_are_frozen_and_share_no_board(env_id):
    sets = sets_of(env_id)
    assert (
        tuple(hashlib.sha256(each.tobytes()).hexdigest()[:16] for each in sets) == CHECKSUMS[env_id]
    )
    sets.append(load_boards(env_id, "unfiltered"))
    assert hashlib.sha256(sets[-1].tobytes()).hexdigest()[:16] == UNFILTERED[env_id]
    keys = np.min([keys_of(view) for view in mirrored(np.concatenate(sets))], axis=0)
    assert len(set(keys.tolist())) == SIZES.get(env_id, 1000 * len(sets))


def test_flips_and_renamings_count_as_the_same_board():
    board = np.array([[1, 2, 3], [2, 1, 3]])
    assert canonical(board) == canonical(9 - board[::-1, ::-1]) != canonical(np.sort(board))


first_ids = pytest.mark.parametrize("env_id", ENV_IDS[:7])


@first_ids
def test_a_sample_is_winnable(env_id):
    rules = LianLianKanEnv(preset=env_id).rules
    assert {
        solve(board, rules, None).status for each in sets_of(env_id) for board in each[::100]
    } == {"solved"}


@first_ids
def test_greedy_loses_every_hard_board(env_id):
    if len(CHECKSUMS[env_id]) == 2:
        with pytest.raises(ValueError, match=r"no 'hard' boards.*shuffles"):
            load_boards(env_id, "hard")
        return
    assert evaluate("greedy", env_id, boards="hard").results[0]["clear_rate"] == 0


def test_a_caller_cannot_change_a_set():
    load_boards("LianLianKan-v0", "test")[:] = 0
    assert load_boards("LianLianKan-v0", "test").all()


def test_the_command_verifies_every_set_and_replays_the_plans(llk, tmp_path):
    status, output, _ = llk("boards", "--out", tmp_path, "--plans", ROOT / "plans", "--json")
    assert status == 0
    assert [each["plans_replayed"] for each in json.loads(output)["results"]] == [0] * 7 + [
        2000,
        700,
    ] + [0] * 3
    for path in tmp_path.glob("*.json"):
        assert path.read_bytes() == (ROOT / "llk_env" / "boards" / path.name).read_bytes()


@pytest.mark.parametrize("spoil", [list.pop, list.reverse])
def test_a_plan_that_does_not_win_is_found_out(llk, tmp_path, spoil):
    name = "LianLianKan-Inward-10x12-v0"
    content = json.loads((ROOT / "plans" / f"{name}.json").read_text())
    spoil(content["plans"]["test"][7])
    (tmp_path / f"{name}.json").write_text(json.dumps(content))
    status, _, errors = llk("boards", "--env", name, "--out", tmp_path / "out", "--plans", tmp_path)
    assert status == 2
    assert "does not win" in errors


@pytest.mark.ecosystem
def test_a_search_finds_a_set_that_the_solver_decides_in_full_again(llk, tmp_path):
    status, output, _ = llk(
        "boards", "--env", "LianLianKan-Shapes-v0", "--search", "--out", tmp_path, "--json"
    )
    assert status == 0
    assert '"as_shipped": true' in output


@pytest.mark.parametrize("env_id", [*ENV_IDS[:2], ENV_IDS[-1]])
def test_the_stored_verdicts_are_the_solvers(env_id):
    rules, boards = LianLianKanEnv(preset=env_id).rules, load_boards(env_id, "unfiltered")[:150]
    assert [solve(board, rules, None).status for board in boards] == load_verdicts(env_id)[:150]


@pytest.mark.ecosystem
def test_workers_build_the_same_sets(llk, tmp_path):
    flags = ["--env", ENV_IDS[-2], "--search", "--workers", 2, "--out", tmp_path, "--json"]
    assert '"as_shipped": true' in llk("boards", *flags)[1]
