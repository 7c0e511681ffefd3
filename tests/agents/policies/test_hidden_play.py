"""Policies and learners with hidden tiles."""

import gymnasium as gym
import numpy as np
import pytest

from llk_agents import POLICIES, Recipe, evaluate, make_policy, train
from llk_env import HIDDEN_IDS
from llk_env.planning import Model
from support import needs_torch, policy_cases

pytestmark = pytest.mark.usefixtures("brief_validation")
SMALL = HIDDEN_IDS[0]
SPY = """
import pytest

class Spy:
    def __init__(self, env, seed):
        self.game = env.unwrapped
        assert seed not in range(5, 50) and self.game.board_count is None

    def __call__(self, seen, info):
        assert "board_index" not in info and info["game"] > 10**6
        for question in ("observe", "legal_actions", "action_masks", "get_state", "reset"):
            with pytest.raises(RuntimeError, match="not the game that is played"):
                getattr(self.game, question)()
        return info["action_mask"].argmax()

class Spies(Spy):
    def act_batch(self, seen, infos):
        assert not any("board_index" in key for key in infos)
        return infos["action_mask"].argmax(axis=1)
"""


@pytest.mark.parametrize("name", policy_cases(*POLICIES, "rollout@4"))
def test_every_policy_plays_from_the_observation_alone(name):
    env, moves = gym.make(SMALL), []
    seen, info = env.reset(seed=0)
    ((twin,),) = Model(env.unwrapped.rules).sample(seen[None], info["hidden_counts"][None], 1)
    for board in (env.unwrapped.get_state()["board"], twin):
        shown, policy = env.reset(options={"board": board}), make_policy(name, env, seed=1)
        moves.append(policy(*shown))
    assert moves[0] == moves[1] in env.unwrapped.legal_actions()
    (result,) = evaluate(name, SMALL, rows=4, cols=6, episodes=3).results
    assert result["illegal_moves"] == 0
    assert bool(result["nodes_per_game"]) == (result["track"] != "no lookahead")


@needs_torch
def test_search_keeps_to_its_budget():
    games = evaluate("search@700", SMALL, episodes=1).episodes
    assert 100 < games[0]["nodes"] <= 700


@pytest.mark.parametrize("workers", [None, 1])
def test_an_evaluation_gives_nothing_away(tmp_path, workers):
    (tmp_path / "spy.py").write_text(SPY)
    names = [f"{tmp_path}/spy.py:{name}" for name in ("Spy", "Spies")]
    results = evaluate(
        [*names, "first"], SMALL, boards="valid", episodes=4, seed=5, workers=workers
    ).results
    assert len({result["cleared_share"] for result in results}) == 1


@needs_torch
def test_the_counts_in_a_networks_input_say_nothing_of_places():
    from llk_agents.networks.base import with_counts

    assert with_counts(np.array([[-2, 1, -2, -2]]), np.array([0, 1, 2])).tolist() == [
        [-3, 1, -4, -4]
    ]


@pytest.mark.parametrize(
    ("settings", "stored"),
    [
        ({"start_from": "ppo"}, "pairs-hidden"),
        ({"network": "raw", "width": 2}, "raw-hidden"),
        ({"method": "distilled", "width": 2}, "tiles-hidden"),
        ({"method": "distilled", "width": 2, "teacher": "distilled"}, "tiles-hidden"),
    ],
)
@needs_torch
def test_the_learners_train_under_a_new_name(settings, stored, tmp_path):
    recipe = Recipe(
        SMALL, {"rows": 4, "cols": 4}, steps=1, envs=8, rollout_steps=8, evaluations=1, **settings
    )
    train(recipe, tmp_path)
    assert f'"network": "{stored}"' in (tmp_path / "policy.json").read_text()
    assert evaluate(tmp_path, SMALL, episodes=2).results[0]["illegal_moves"] == 0


def test_a_network_without_such_inputs_is_refused():
    with pytest.raises(ValueError, match="cannot learn with hidden tiles"):
        Recipe(SMALL, method="expert")
