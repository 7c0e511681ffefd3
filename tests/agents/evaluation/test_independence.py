"""A game depends on the policy, the board and the seed, and on nothing else."""

import random
import time

import gymnasium as gym
import numpy as np
import pytest

from llk_agents import evaluate
from llk_env import offered_actions
from support import games_of, needs_torch, policy_cases

SMALL = "LianLianKan-Gravity-6x6-v0"


def from_global_generators(board, info):
    import torch

    legal = offered_actions(info)
    drawn = random.randrange(99) + np.random.randint(99) + int(torch.randint(99, ()))  # noqa: NPY002
    return legal[drawn % len(legal)]


@pytest.mark.parametrize(
    "policy",
    [*policy_cases("random", "ppo"), pytest.param(from_global_generators, marks=needs_torch)],
)
def test_storing_and_masks_change_no_game(policy, tmp_path):
    plain = games_of(evaluate(policy, SMALL, episodes=55))
    assert plain == games_of(evaluate(policy, SMALL, episodes=55, out=tmp_path, masks="compact"))
    assert plain[50:] == games_of(evaluate(policy, SMALL, episodes=55, shard=(1, 2)))


@needs_torch
def test_the_global_generators_are_left_alone():
    import torch

    def drawn_after(work):
        random.seed(1), np.random.seed(1), torch.manual_seed(1)  # noqa: NPY002
        work()
        return random.random(), np.random.random(), torch.rand(()).item()  # noqa: NPY002

    policies = ["ppo", "distilled", from_global_generators]
    assert drawn_after(lambda: evaluate(policies, SMALL, episodes=2)) == drawn_after(list)


def test_seeds_share_no_deal_and_each_episode_names_its_own():
    zero, one = (evaluate("first", SMALL, episodes=60, seed=seed) for seed in (0, 1))
    assert one.episodes[0]["seed"] - zero.episodes[0]["seed"] >= 10**7
    board, _ = gym.make(SMALL).reset(seed=one.episodes[7]["seed"])
    assert np.array_equal(board, one.replay("first", 7).board)


def test_each_file_plays_with_its_own_helpers(tmp_path):
    for name, place in (("a", 0), ("b", -1)):
        (folder := tmp_path / name).mkdir()
        (folder / "helpers.py").write_text(f"PLACE = {place}\n")
        (folder / "agent.py").write_text(
            "import helpers\n\ndef act(board, info):\n"
            "    return info['action_mask'].nonzero()[0][helpers.PLACE]\n"
        )
    policies = {name: f"{tmp_path}/{name}/agent.py:act" for name in "ab"}
    policies |= {"first": "first", "last": lambda _, info: offered_actions(info)[-1]}
    together = evaluate(policies, SMALL, episodes=1)
    a, b, first, last = (
        [step.pair for step in together.replay(each, 0).steps] for each in policies
    )
    assert a == first != b == last


@needs_torch
def test_no_policy_is_hashed(tmp_path):
    import torch

    class Holder:
        activation, lazy = torch.nn.ReLU, torch.nn.LazyLinear(2)

        def __call__(self, board, info):
            return offered_actions(info)[0]

    assert evaluate(Holder(), SMALL, episodes=1, out=tmp_path).results[0]["illegal_moves"] == 0


def test_the_clock_stops_when_the_actions_have_arrived(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(time, "perf_counter", lambda: now[0])

    class Pending:
        """As an array of JAX is, until someone reads it."""

        def __init__(self, values):
            self.values = values

        def tolist(self):
            now[0] += 1
            return self.values.tolist()

    class Lazy:
        def act_batch(self, boards, infos):
            return Pending(infos["action_mask"].argmax(axis=1))

    assert evaluate(Lazy(), SMALL, episodes=1).results[0]["ms_per_move"] == 1000


def test_runs_that_share_their_games_are_not_more_trials():
    one, five = evaluate({"one": "greedy", "five": ["greedy"] * 5}, SMALL, episodes=50).results
    assert five["clear_rate_ci"] == pytest.approx(one["clear_rate_ci"])


@needs_torch
def test_a_network_under_other_rules_is_marked():
    with pytest.warns(UserWarning, match="raw plays another game") as caught:
        evaluation = evaluate("raw", SMALL, episodes=51, gravity="left")
    assert len(caught) == 1
    assert "†" in str(evaluation)
