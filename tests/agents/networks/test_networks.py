import json
from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import numpy as np
import pytest
import torch
from hypothesis import assume, given, settings

from llk_agents import Recipe, evaluate, load_recipe, make_policy
from llk_agents.networks.base import with_counts
from llk_agents.networks.features import tiles
from llk_agents.networks.features.memo import FeatureMemo
from llk_agents.networks.on_pairings import PairingsNetwork
from llk_agents.networks.on_tiles import PairsNetwork, TilesNetwork
from llk_agents.networks.raw import RawNetwork
from llk_agents.networks.shipped import FOLDER
from llk_agents.runs.recipe import shipped_recipes
from llk_env import LianLianKanEnv, Rules, legal_moves, load_boards
from llk_env.planning import Model
from llk_env.planning.expansion import legal_of_seen
from support import all_rules, boards, random_board


@pytest.mark.parametrize("network_type", [PairsNetwork, TilesNetwork, PairingsNetwork, RawNetwork])
@settings(max_examples=40)
@given(board=boards(9, 9), rules=all_rules)
def test_ratings_ignore_kind_numbers_and_the_rest_of_the_batch(network_type, board, rules):
    assume(legal_moves(board, rules))
    torch.manual_seed(0)
    network = network_type(rules, 8)
    env = LianLianKanEnv(boards=board, **vars(rules))
    env.reset()
    legal = env.legal_actions()
    alone = network.rate(board[None], legal[None], Model(rules))[0]
    renamed = np.where(board > 0, 120 - board, board)
    together = network.rate(
        np.stack([board, renamed]), np.tile(np.append(legal, -1), (2, 1)), Model(rules)
    )
    assert np.allclose(together[:, :-1], alone, atol=1e-5)
    assert (together.argmax(axis=1) < len(legal)).all()


@pytest.mark.parametrize("network_type", [PairsNetwork, RawNetwork, PairingsNetwork])
@pytest.mark.parametrize(("shape", "kinds"), [((32, 32), 1), ((60, 17), 127), ((1, 60), 3)])
def test_on_the_largest_boards_ratings_follow_the_position(network_type, shape, kinds):
    torch.manual_seed(0)
    board, network = random_board(0, shape, kinds, fill=0.9), network_type(Rules(), 4)
    legal = Model().legal(board[None])[0][:, ::-1][:, :20].copy()
    ratings = network.rate(board[None], legal, Model())
    assert ((ratings > 0) & (ratings < 1)).all()
    assert np.ptp(ratings) > 0
    assert np.allclose(network.rate(board[None], legal[:, ::-1].copy(), Model())[:, ::-1], ratings)


def test_mirroring_a_board_does_not_change_the_searchs_estimate():
    model, boards = Model(Rules(gravity="inward")), load_boards("LianLianKan-v0", "valid")[:8]
    for _ in range(6):
        boards = model.step(boards, np.maximum(model.legal(boards)[0][:, 0], 0))
    network = PairingsNetwork(model.rules, 8)
    assert network(boards).std() > 0
    for way in model.symmetries((8, 12)):
        assert torch.allclose(network(model.mirror(boards, [], way)[0]), network(boards), atol=1e-5)


def test_the_exported_raw_network_plays_the_same_on_new_boards():
    env_id = "LianLianKan-Gravity-8x8-v0"
    policy = make_policy("raw", gym.make(env_id))
    envs = gym.make_vec(env_id, 16, masks="compact")
    boards, info = envs.reset(seed=0)
    example = torch.tensor(boards), torch.tensor(info["legal_actions"]).long()
    exported = torch.export.export(policy.network, example).module()
    boards, info = envs.reset(seed=100)
    for _ in range(6):
        logits, _ = exported(torch.tensor(boards), torch.tensor(info["legal_actions"]).long())
        actions = info["legal_actions"][range(16), logits.argmax(1)]
        assert np.array_equal(actions, policy.act_batch(boards, info))
        boards, *_, info = envs.step(actions)


def outputs_and_gradients(network, *inputs):
    logits, values = network.logits_and_values(*inputs)
    loss = logits.log_softmax(1).exp().square().sum() + values.sin().sum()
    return logits, values, *torch.autograd.grad(loss, list(network.parameters()))


def some_positions(env_id, **arguments):
    envs, seen = gym.make_vec(env_id, 3, **arguments), []
    boards, info = envs.reset(seed=0)
    for _ in range(12):
        counts = info.get("hidden_counts")
        seen.append(boards if counts is None else with_counts(boards, counts))
        boards, *_, info = envs.step(info["action_mask"].argmax(1))
    stack = np.concatenate(seen[::3])
    return stack, legal_of_seen(stack, envs.unwrapped.rules)


@pytest.mark.parametrize("network_type", [PairsNetwork, RawNetwork])
@pytest.mark.parametrize(
    ("width", "env_id"), [(3, "Shapes-v0"), (16, "Hidden-8x8-v0"), (64, "Gravity-6x6-v0")]
)
def test_the_kernels_equal_plain_torch(network_type, width, env_id):
    torch.manual_seed(0)
    network = network_type(Rules(), width, hidden="Hidden" in env_id)
    for weights in network.parameters():
        weights.data += torch.randn_like(weights) * 0.02
    inputs = some_positions(f"LianLianKan-{env_id}")
    compiled = outputs_and_gradients(network, *inputs)
    plain = outputs_and_gradients(network.double(), *inputs)  # kernels take only float32
    for ours, theirs in zip(compiled, plain, strict=True):
        assert torch.allclose(ours.double(), theirs, rtol=1e-3, atol=1e-4)


def test_remembered_features_are_those_of_the_boards(monkeypatch):
    network, memo = PairsNetwork(Rules(), 8), FeatureMemo()
    boards, legal = some_positions("LianLianKan-Gravity-6x6-v0")
    fewer, order = np.where(legal > 300, legal, -1), [11, 0, 5, 5, 2]
    for part in (slice(4), slice(4, None)):
        network.logits_and_values(boards[part], legal[part], memo)
    for actions in (fewer[order], np.pad(legal[order], ((0, 0), (0, 2)), constant_values=-1)):
        expected = outputs_and_gradients(network, boards[order], actions)
        with monkeypatch.context() as patch:
            if actions.shape[1] > legal.shape[1]:
                patch.delattr(tiles, "write_tiles")
            found = outputs_and_gradients(network, boards[order], actions, memo)
        assert all(map(torch.equal, found, expected))


def test_a_mask_that_does_not_fit_the_board_is_refused():
    for action in (0, 99):
        with pytest.raises(ValueError, match="mask"):
            PairsNetwork(Rules()).rate(np.array([[[0, 1, 1]]]), np.array([[action]]))


@pytest.mark.parametrize(
    ("name", "env_id", "least"),
    [
        ("ppo", "LianLianKan-v0", 0.89),
        ("ppo", "LianLianKan-Gravity-8x8-v0", 0.82),
        ("ppo", "LianLianKan-Gravity-8x18-v0", 0.58),
        ("distilled", "LianLianKan-v0", 0.92),
        ("distilled", "LianLianKan-Gravity-8x8-v0", 0.88),
        ("distilled", "LianLianKan-Gravity-8x18-v0", 0.65),
        ("distilled", "LianLianKan-Inward-8x12-v0", 0.28),
        ("raw", "LianLianKan-Gravity-8x8-v0", 0.76),
    ],
)
def test_shipped_networks_keep_their_strength(name, env_id, least):
    greedy, network = evaluate(["greedy", name], env_id, boards="valid", episodes=300).results
    assert network["clear_rate"] >= least > greedy["clear_rate"]


def test_shipped_networks_say_what_they_were_not_made_for():
    with pytest.raises(ValueError, match="not made for gravity='left'"):
        evaluate("distilled", gravity="left")


def test_each_shipped_network_has_its_recipe():
    recipes = [load_recipe(name) for name in shipped_recipes()]
    descriptions = [json.loads(path.read_text()) for path in FOLDER.glob("*.json")]
    assert len(descriptions) == 15
    for description in descriptions:
        used = description["recipe"]
        if used["method"] == "teach":  # its name then; it learns from wins, not from rewards
            used |= {"method": "distilled", "clear_bonus": Recipe().clear_bonus}
        used = Recipe(**used)
        # The protocol's recipes leave the id and the seed to the command line.
        assert used in recipes or used.replace(env=Recipe().env, seed=0) in recipes
    assert sum(path.stat().st_size for path in FOLDER.iterdir()) < 10**7


def test_two_threads_share_one_network():
    network = make_policy("distilled", LianLianKanEnv()).network
    stacks = np.split(load_boards("LianLianKan-v0", "valid")[:600], 6)
    with ThreadPoolExecutor(2) as pool:
        assert all(map(torch.equal, list(pool.map(network, stacks)), map(network, stacks)))
