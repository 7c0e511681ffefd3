import json

import numpy as np
import pytest
import torch
from hypothesis import assume, given, settings

from llk_agents import evaluate, load_recipe, make_policy
from llk_agents._batch_play import cleared
from llk_agents._learning import inputs
from llk_agents._learning.networks import LookaheadNetwork, PairNetwork
from llk_agents._recipe import Recipe, shipped_recipes
from llk_agents._shipped import FOLDER
from llk_env import LianLianKanEnv, Rules, legal_moves, load_boards
from support import all_rules, boards, random_board


@pytest.mark.parametrize("network_type", [PairNetwork, LookaheadNetwork])
@settings(max_examples=40)
@given(board=boards(9, 9), rules=all_rules)
def test_ratings_ignore_kind_numbers_and_the_rest_of_the_batch(network_type, board, rules):
    assume(legal_moves(board, rules))
    torch.manual_seed(0)
    network = network_type(rules, 8)
    env = LianLianKanEnv(boards=board, **vars(rules))
    env.reset()
    legal = env.legal_actions()
    alone = network.rate(board[None], legal[None])[0]
    renamed = np.where(board > 0, 120 - board, board)
    together = network.rate(np.stack([board, renamed]), np.tile(np.append(legal, -1), (2, 1)))
    assert np.allclose(together[:, :-1], alone, atol=1e-5)
    assert (together.argmax(axis=1) < len(legal)).all()


@pytest.mark.parametrize(("shape", "kinds"), [((32, 32), 1), ((60, 17), 127), ((1, 60), 3)])
def test_the_largest_boards(shape, kinds):
    board = random_board(0, shape, kinds, fill=1.0)
    env = LianLianKanEnv(boards=board)
    env.reset()
    assert PairNetwork(Rules()).rate(board[None], env.legal_actions()[None]).sum() == pytest.approx(
        1, 1e-3
    )


def test_the_compiled_backward_pass_equals_torchs():
    rows = torch.randn(5, 3, requires_grad=True)
    bags = inputs.Bags(torch.tensor([4, 0, 0, 2]).int(), torch.tensor([0, 3, 3, 4]).int())
    totals = bags.sum(rows), inputs._sum_bags(rows, *bags)
    assert torch.allclose(*(torch.autograd.grad(total.sin().sum(), rows)[0] for total in totals))


def test_a_mask_that_does_not_fit_the_board_is_refused():
    for action in (0, 99):
        with pytest.raises(ValueError, match="mask"):
            PairNetwork(Rules()).rate(np.array([[[0, 1, 1]]]), np.array([[action]]))


@pytest.mark.parametrize(
    ("env_id", "least"),
    [
        ("LianLianKan-v0", (0.80, 0.92)),
        ("LianLianKan-Gravity-8x8-v0", (0.76, 0.88)),
        ("LianLianKan-Gravity-8x18-v0", (0.45, 0.65)),
    ],
)
def test_shipped_networks_keep_their_strength(env_id, least):

    env, valid = LianLianKanEnv(preset=env_id), load_boards(env_id, "valid")[:250]
    for name, floor in zip(("ppo", "distilled"), least, strict=True):
        play = make_policy(name, env)._network.best_actions
        assert cleared(play, valid, {"preset": env_id}).mean() >= floor


def test_shipped_networks_say_what_they_were_not_made_for():
    with pytest.raises(ValueError, match="not made for gravity='left'"):
        evaluate("distilled", gravity="left")


def test_each_shipped_network_has_its_recipe():
    recipes = [load_recipe(name) for name in shipped_recipes()]
    descriptions = [json.loads(path.read_text()) for path in FOLDER.glob("*.json")]
    assert len(descriptions) == 6
    for description in descriptions:
        used = Recipe(**description["recipe"])
        if used.method == "teach":  # which learns from wins, not from rewards
            used = used.replace(clear_bonus=Recipe().clear_bonus)
        assert used in recipes
    assert sum(path.stat().st_size for path in FOLDER.iterdir()) < 10**7
