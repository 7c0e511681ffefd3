import pickle
import re

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import assume, given

from llk_agents import POLICIES, PolicyError, SearchPolicy, evaluate, make_policy
from llk_agents.tracks import node_budgets
from llk_env import ENV_IDS, LianLianKanEnv, apply_move, legal_moves, load_boards
from llk_env.planning import Model
from llk_env.wrappers import TwoClick
from support import all_rules, boards, needs_torch, policy_cases

OWN = """
def last(observation, info):
    return info["action_mask"].nonzero()[0][-1]

class Seeded:
    def __init__(self, env, seed):
        self.action = env.unwrapped.encode((0, 0), (0, seed))

    def __call__(self, observation, info):
        return self.action

nothing = 3
"""


@given(boards(), all_rules)
def test_greedy_follows_its_definition(board, rules):
    assume(moves := legal_moves(board, rules))

    def merit(move):
        after = apply_move(board, *move, rules)
        rest = tuple(map(tuple, np.argwhere(after == board[move[0]]).tolist()))
        return (
            np.inf
            if not rest or rest in legal_moves(after, rules)
            else len(legal_moves(after, rules))
        )

    env = LianLianKanEnv(boards=board, **vars(rules))
    assert env.decode(make_policy("greedy", env)(*env.reset())) == max(moves, key=merit)


@pytest.mark.parametrize("name", policy_cases(*POLICIES))
@pytest.mark.parametrize("env_id", ["LianLianKan-Gravity-6x6-v0", "LianLianKan-Shapes-v0"])
def test_play_is_legal_seeded_and_leaves_the_environment_alone(name, env_id):
    games = []
    for masks in ("dense", "compact"):
        env = gym.make(env_id, masks=masks)
        policy = make_policy(name, env, seed=3)
        observation, info = env.reset(seed=1)
        actions, over = [], False
        while not over:
            state = env.unwrapped.get_state()
            actions.append(policy(observation, info))
            assert env.unwrapped.get_state() == state
            observation, _, over, _, info = env.step(actions[-1])
            assert not info["illegal"]
        games.append(actions)
    assert games[0] == games[1]


def test_random_is_uniform_and_first_is_the_hint():
    env = LianLianKanEnv()
    seen = env.reset(seed=0)
    policy, legal = make_policy("random", env), env.legal_actions()
    counts = np.bincount([policy(*seen) for _ in range(200 * len(legal))])[legal]
    assert 140 < counts.min() <= counts.max() < 260
    assert env.decode(make_policy("first", env)(*seen)) == (env.hint()[0], env.hint()[-1])


def test_search_beats_greedy_on_hard_boards():
    results = evaluate(["greedy", "rollout", "solver"], boards="hard", episodes=30).results
    greedy, rollout, solver = (result["clear_rate"] for result in results)
    assert greedy == 0
    assert rollout > 0.8
    assert solver == 1


def test_the_solver_plays_on_where_there_is_no_win():
    trap = [[3, 3, -1, 1, 2, 1, 2]]
    assert evaluate("solver", boards=trap, border=False).episodes[0]["pairs_left"] == 2


def test_users_policies(tmp_path, monkeypatch):
    (tmp_path / "my_policies.py").write_text(OWN)
    monkeypatch.chdir(tmp_path)
    env = gym.make("LianLianKan-v0")
    seen = env.reset(seed=0)
    for source in ("my_policies", "my_policies.py", tmp_path / "my_policies.py"):
        assert make_policy(f"{source}:last", env)(*seen) == env.unwrapped.legal_actions()[-1]
        assert make_policy(f"{source}:Seeded", env, seed=4)(*seen) == 3
    for name, message in [
        ("my_policies:lost", "no attribute 'lost'"),
        ("my_policies:nothing", "cannot be called"),
        ("nowhere.py:act", "no file"),
        ("nowhere:act", "No module"),
    ]:
        with pytest.raises(PolicyError, match=message):
            make_policy(name, env)
    with pytest.raises(ValueError, match="did you mean 'greedy'"):
        make_policy("gredy", env)


@pytest.mark.parametrize("name", policy_cases(*POLICIES))
@pytest.mark.parametrize("masks", ["dense", "compact", "both"])
def test_every_policy_obeys_the_mask_that_it_is_given(name, masks):
    env = gym.make("LianLianKan-Gravity-6x6-v0", masks=masks)
    board, info = env.reset(seed=0)
    favourite, legal = make_policy(name, env)(board, info), env.unwrapped.legal_actions()
    if "action_mask" in info:
        info["action_mask"][favourite] = 0
    else:
        info["legal_actions"][info["legal_actions"] == favourite] = -1
    assert make_policy(name, env)(board, info) in set(legal) - {favourite}


def test_a_policy_of_pairs_is_refused_under_two_click():
    env = TwoClick(gym.make("LianLianKan-v0"))
    with pytest.raises(ValueError, match="plays pairs"):
        make_policy("greedy", env)
    assert not env.step(make_policy("random", env)(*env.reset()))[4]["illegal"]


@pytest.mark.parametrize("name", policy_cases("greedy", "distilled"))
def test_a_move_on_a_huge_board_of_one_kind_makes_few_positions(name):
    env = gym.make("LianLianKan-v0", rows=32, cols=32, kinds=1)
    policy = make_policy(name, env)
    assert not env.step(policy(*env.reset(seed=0)))[4]["illegal"]
    assert policy.nodes < 100 < len(env.unwrapped.legal_actions())


@pytest.mark.parametrize("budget", [1, 40, 400, 3000])
@pytest.mark.parametrize("shuffles", [0, 2])
@needs_torch
def test_search_keeps_to_its_budget_in_each_game(budget, shuffles):
    env = gym.make("LianLianKan-Inward-8x12-v0", shuffles=shuffles)
    policy = make_policy(f"search@{budget}", env)
    for seed in range(4):
        (board, info), before, over, move = env.reset(seed=seed), policy.nodes, False, 0
        while not over:
            board, _, over, _, info = env.step(policy(board, info | {"game": 7, "move": move}))
            move += 1
            assert not info["illegal"]
        assert 0 < policy.nodes - before <= budget


@needs_torch
def test_search_beats_its_own_network():
    env_id = "LianLianKan-Inward-8x12-v0"
    alone, search = evaluate(["distilled", "search"], env_id, boards="valid", episodes=25).results
    assert search["clear_rate"] > alone["clear_rate"] + 0.15


@pytest.mark.parametrize("name", policy_cases("search@300", "raw"))
def test_search_and_raw_play_under_any_rules(name):
    (result,) = evaluate(name, rows=4, cols=6, gravity="left", max_turns=3, episodes=5).results
    assert result["cleared_share"] > 0.5


@pytest.mark.parametrize(
    "name", ["search@0", "search@many", "solver@", "greedy@5", "mine.py:act@1000"]
)
def test_a_bad_budget(name):
    with pytest.raises((ValueError, TypeError), match=r"@"):
        make_policy(name, LianLianKanEnv())


def test_each_new_board_gets_a_whole_budget():
    env = gym.make("LianLianKan-Inward-8x12-v0")
    policy, spent = SearchPolicy(env.unwrapped.task, lambda made: -made.legal_count, 600), []
    for seed in (0, 1, 0, 1):
        before = policy.nodes
        policy(*env.reset(seed=seed))
        spent.append(policy.nodes - before)
    assert spent[:2] == spent[2:]
    assert min(spent) > 300


@pytest.mark.parametrize(
    ("name", "size", "kinds"), [("search", (32, 32), 1), ("solver", (60, 17), 127)]
)
def test_a_budget_shrinks_where_a_node_costs_far_more(name, size, kinds):
    boards = LianLianKanEnv(rows=size[0], cols=size[1], kinds=kinds).reset(seed=0)[0][None]
    budget = {"search": 5000, "solver": 2_000_000}[name]
    assert node_budgets(Model(), boards, budget) < budget / 8
    for env_id in ENV_IDS:
        assert node_budgets(Model(), load_boards(env_id, "valid")[:20], budget).min() == budget


@pytest.mark.parametrize("name", policy_cases(*POLICIES))
def test_pickles_name_no_private_module(name):
    policy = make_policy(name, env := gym.make("LianLianKan-Hidden-8x8-v0"))
    assert not re.search(rb"llk_(env|agents)\._", data := pickle.dumps(policy))
    assert pickle.loads(data)(*env.reset(seed=0)) in env.unwrapped.legal_actions()


@pytest.mark.parametrize("name", policy_cases("ppo", "raw", "distilled", "search"))
def test_the_device_reaches_every_network(name):
    policy = make_policy(name, LianLianKanEnv(), device="meta")
    network = policy._rate.__self__ if name == "search" else policy.network
    assert {each.device.type for each in network.parameters()} == {"meta"}
    with pytest.raises(ValueError, match="device is 'abacus'"):
        evaluate(name, device="abacus")


def test_random_plays_a_batch_as_it_plays_its_games_one_by_one():
    envs, env = gym.make_vec("LianLianKan-v0", 9), gym.make("LianLianKan-v0")
    (boards, infos), one_by_one = envs.reset(seed=0), make_policy("random", env, seed=3)
    expected = [one_by_one(None, {"action_mask": mask}) for mask in infos["action_mask"]]
    assert make_policy("random", env, seed=3).act_batch(boards, infos).tolist() == expected
