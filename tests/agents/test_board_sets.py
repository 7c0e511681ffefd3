import hashlib

import numpy as np
import pytest

from llk_agents import evaluate
from llk_agents._evaluation.set_building import canonical
from llk_env import ENV_IDS, LianLianKanEnv, load_boards, solve

# Published results depend on these boards, so the checksums may never change.
CHECKSUMS = {
    "LianLianKan-v0": ("5cb7093b5e9022c3", "6345fd5401e6a7f8", "bf050d0b4e07f43e"),
    "LianLianKan-8x18-v0": ("bf3e823016d180c3", "3073fbd0173e484f", "d31ca4a3bb0104fa"),
    "LianLianKan-Gravity-6x6-v0": ("a90489018fd4751b", "30c8c3d8c9d47f57", "620dfb4e76ae7c18"),
    "LianLianKan-Gravity-8x8-v0": ("1a7f629c8c7f2e10", "7d999b5228054cc7", "e5383402250fd595"),
    "LianLianKan-Gravity-8x18-v0": ("7530be274dd47d1e", "5ff7195d9e4bed5b", "09c2ddc4a624338d"),
    "LianLianKan-Onet-v0": ("02959d2acacc24e1", "ad9dd486ca8ae469"),
    "LianLianKan-Shapes-v0": ("fe3cb803f500c94f", "2cf2452c5577a187"),
}
every_id = pytest.mark.parametrize("env_id", ENV_IDS)


def sets_of(env_id):
    return [
        load_boards(env_id, name) for name in ("valid", "test", "hard")[: len(CHECKSUMS[env_id])]
    ]


@every_id
def test_the_sets_are_frozen_and_share_no_board(env_id):
    sets = sets_of(env_id)
    assert (
        tuple(hashlib.sha256(each.tobytes()).hexdigest()[:16] for each in sets) == CHECKSUMS[env_id]
    )
    assert len({canonical(board) for each in sets for board in each}) == 1000 * len(sets)


def test_flips_and_renamings_count_as_the_same_board():
    board = np.array([[1, 2, 3], [2, 1, 3]])
    assert canonical(board) == canonical(9 - board[::-1, ::-1]) != canonical(np.sort(board))


@every_id
def test_a_sample_is_winnable(env_id):
    rules = LianLianKanEnv(preset=env_id).rules
    assert {
        solve(board, rules, None).status for each in sets_of(env_id) for board in each[::100]
    } == {"solved"}


@every_id
def test_greedy_loses_every_hard_board(env_id):
    if len(CHECKSUMS[env_id]) == 2:
        with pytest.raises(ValueError, match=r"no 'hard' boards.*shuffles"):
            load_boards(env_id, "hard")
        return
    assert evaluate("greedy", env_id, boards="hard").results[0]["clear_rate"] == 0


def test_a_caller_cannot_change_a_set():
    load_boards("LianLianKan-v0", "test")[:] = 0
    assert load_boards("LianLianKan-v0", "test").all()


def test_the_command_rebuilds_them(llk, tmp_path):
    status, output, _ = llk("boards", "--env", "LianLianKan-Shapes-v0", "--out", tmp_path, "--json")
    assert status == 0
    assert '"as_shipped": true' in output
