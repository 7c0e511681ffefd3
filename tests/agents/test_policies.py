import gymnasium as gym
import numpy as np
import pytest
from hypothesis import assume, given

from llk_agents import POLICIES, PolicyError, evaluate, make_policy
from llk_env import LianLianKanEnv, apply_move, legal_moves
from support import all_rules, boards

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


@pytest.mark.parametrize("name", POLICIES)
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
