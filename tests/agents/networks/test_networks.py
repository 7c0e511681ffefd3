import json
from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import numpy as np
import pytest
import torch
from hypothesis import assume, given, settings

from llk_agents import Recipe, evaluate, load_recipe, make_policy, train, verify
from llk_agents.networks.base import LegalPairs, PolicyNetwork, with_counts
from llk_agents.networks.catalog import NETWORKS, Row, network_class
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


def test_the_highest_kind_does_not_overflow_in_plain_torch():
    network = RawNetwork(Rules(), 8, hidden=True)
    board = with_counts(
        np.array([[[127, 127, -2], [-2, 127, 127]]]), np.eye(128, dtype=int)[[3]] * 2
    )
    legal = legal_of_seen(board, Rules())
    plain = network(torch.tensor(board), torch.tensor(legal))
    assert all(map(torch.allclose, plain, network.logits_and_values(board, legal)))


@pytest.mark.parametrize("cells", [2, 3, 16, 1024])
def test_legal_pairs_have_the_cells_of_their_actions(cells):
    firsts, seconds = torch.triu_indices(cells, cells, 1)
    legal = torch.arange(-1, len(firsts)).expand(2, -1)
    pairs = LegalPairs(legal, cells)
    assert torch.equal(pairs.first, torch.cat([firsts, firsts + cells]))
    assert torch.equal(pairs.second, torch.cat([seconds, seconds + cells]))


@pytest.mark.parametrize("name", NETWORKS)
def test_the_table_says_each_networks_track(name):
    assert network_class(name).track == NETWORKS[name].track


class ByDistance(PolicyNetwork):
    """A new network, written as docs/architecture.md says."""

    def __init__(self, rules, width, hidden=False):
        super().__init__(rules, hidden)
        self.weights = torch.nn.Parameter(torch.ones(width))

    def forward(self, boards, legal):
        pairs = LegalPairs(legal, boards[0].numel())
        scores = (pairs.second - pairs.first) * self.weights.mean()
        return pairs.logits(scores), self.weights.sum().expand(len(boards))


def test_a_new_network_needs_only_its_row(monkeypatch, tmp_path, brief_validation):
    monkeypatch.setitem(NETWORKS, "far", Row(f"{__name__}:ByDistance", "no lookahead", None, True))
    settings = {"steps": 64, "envs": 8, "rollout_steps": 8, "evaluations": 1, "width": 2}
    train(Recipe("LianLianKan-Gravity-4x4-v0", network="far", **settings), tmp_path / "run")
    (result,) = evaluate(tmp_path / "run", episodes=3, out=tmp_path / "results").results
    assert (result["track"], result["illegal_moves"]) == ("no lookahead", 0)
    assert verify(tmp_path / "results") == 3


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
    with pytest.warns(UserWarning, match="made for .*but this game has .*gravity='left'"):
        evaluation = evaluate(["distilled", "ppo"], gravity="left", max_turns=1, episodes=2)
    assert [(each["illegal_moves"], each["other_rules"]) for each in evaluation.results] == [
        (0, True)
    ] * 2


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
