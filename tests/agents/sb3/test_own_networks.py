"""The user's extractor, and Q-learning."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import TRPO, MaskablePPO
from stable_baselines3 import PPO
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import nn

from llk_agents import evaluate
from llk_agents.sb3 import LianLianKanVecEnv, PairDQN, PairPolicy, PairQPolicy
from support import games_of

SMALL = "LianLianKan-Gravity-4x4-v0"


class Cells(BaseFeaturesExtractor):
    def __init__(self, observation_space, features_dim=4):
        super().__init__(observation_space, features_dim)
        self.layers = nn.Sequential(
            nn.Conv2d(1, features_dim, 3, padding=1), nn.BatchNorm2d(features_dim)
        )

    def forward(self, boards):
        assert boards.dtype == torch.int64
        return self.layers(boards.sign()[:, None].float()).permute(0, 2, 3, 1)


class OneSize(Cells):
    def forward(self, boards):
        return super().forward(boards) + torch.ones(4, 4, 1)


class WholeBoard(Cells):
    def forward(self, boards):
        return super().forward(boards).mean((1, 2))


MINE = {"features_extractor_class": Cells}


def small_model(algorithm=PPO, envs=None, seed=0, **keywords):
    envs = envs or LianLianKanVecEnv(SMALL, 4)
    options = {"learning_starts": 16, "train_freq": 4, "batch_size": 8}
    options = options if algorithm is PairDQN else {"n_steps": 8, "batch_size": 32}
    return algorithm(PairPolicy, envs, seed=seed, policy_kwargs=keywords, **options)


@pytest.mark.parametrize(
    ("algorithm", "env_id", "keywords"),
    [
        (PPO, "Hidden-8x8", MINE),
        (MaskablePPO, "Shapes", MINE | {"share_features_extractor": False}),
        (TRPO, "Gravity-4x4", MINE),
        (PairDQN, "Hidden-8x8", {}),
        (PairDQN, "Shapes", MINE),
        (PairDQN, "Gravity-4x4", {"network": "raw", "width": 8}),
    ],
)
def test_it_learns_only_legal_pairs_and_is_saved_whole(algorithm, env_id, keywords, tmp_path):
    env_id = f"LianLianKan-{env_id}-v0"
    model = small_model(algorithm, LianLianKanVecEnv(env_id, 4), **keywords)
    before = [each.clone() for each in model.policy.network.parameters()]
    model.learn(64, lambda seen, _: not any(info["illegal"] for info in seen["infos"]))
    assert model.num_timesteps == 64
    assert not any(map(torch.equal, before[:1], model.policy.network.parameters()))
    model.save(tmp_path / "mine.zip")
    loaded = algorithm.load(tmp_path / "mine.zip", LianLianKanVecEnv(env_id, 2))
    forms = model, loaded, tmp_path / "mine.zip"
    first, *others = (evaluate({"m": each}, env_id, episodes=2) for each in forms)
    assert [games_of(each) for each in others] == [games_of(first)] * 2
    assert (first.results[0]["illegal_moves"], first.results[0]["training_steps"]) == (0, 64)
    assert loaded.learn(32).num_timesteps == 32
    model.policy.save(tmp_path / "policy.pth")
    policy = type(model.policy).load(tmp_path / "policy.pth")
    assert np.array_equal(policy.parameters_to_vector(), model.policy.parameters_to_vector())


def test_each_keyword_shapes_the_network():
    keywords = {"net_arch": {"pi": [5, 6], "vf": []}, "activation_fn": nn.Tanh}
    policy = small_model(**MINE, **keywords, features_extractor_kwargs={"features_dim": 3}).policy
    score, value = policy.network.score, policy.network.value
    assert [each.weight.shape for each in (*score[::2], *value)] == [
        (5, 12),
        (6, 5),
        (1, 6),
        (1, 3),
    ]
    assert isinstance(score[1], nn.Tanh)
    assert policy.features_extractor is policy.network.extractor
    assert not score[0].bias.any()
    assert small_model(**MINE, ortho_init=False).policy.network.score[0].bias.any()


@pytest.mark.parametrize("algorithm", [PPO, PairDQN])
@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"net_arch": [64, 64]}, "net_arch.*features_extractor_class"),
        ({"activation_fn": nn.ReLU}, "activation_fn"),
        ({"ortho_init": False}, "ortho_init"),
        ({"features_extractor_kwargs": {"features_dim": 3}}, "features_extractor_kwargs"),
        ({"share_features_extractor": False}, "share_features_extractor"),
        (MINE | {"normalize_images": False}, "normalize_images"),
        (MINE | {"width": 32}, "width.*net_arch"),
        (MINE | {"network": "raw"}, "network.*features_extractor_kwargs"),
        (MINE | {"net_arch": {"qf": [3]}}, "net_arch must be"),
        ({"features_extractor_class": WholeBoard}, r"shape \(2, 4\).*\(2, 4, 4, 4\)"),
        ({"widht": 3}, "width"),
    ],
)
def test_a_keyword_that_would_do_nothing_is_refused(algorithm, keywords, words):
    with pytest.raises((ValueError, TypeError), match=words):
        small_model(algorithm, **keywords)


def test_the_defaults_that_saved_policies_hold_pass():
    stored = PPO("MlpPolicy", gym.make(SMALL)).policy._get_constructor_parameters()
    names = ("net_arch", "activation_fn", "ortho_init", "normalize_images")
    names += ("features_extractor_class", "features_extractor_kwargs")
    assert small_model(**{name: stored[name] for name in names}).policy.network.trunk


def test_the_network_is_exported_and_takes_autocast():
    network = small_model(**MINE).policy.network.eval()
    envs = gym.make_vec(SMALL, 5, masks="compact")
    seen = [envs.reset(seed=seed) for seed in (0, 9)]
    first, other = (
        (torch.tensor(each), torch.tensor(info["legal_actions"])) for each, info in seen
    )
    exported = torch.export.export(network, first).module()
    assert all(map(torch.allclose, exported(*other), network(*other)))
    with torch.autocast("cpu"):
        assert [each.dtype for each in network(*other)] == [torch.float32] * 2


def test_an_extractor_plays_other_sizes_unless_it_fails_on_them():
    with pytest.warns(UserWarning, match=r"shape \(4, 4\).*shape \(6, 4\)"):
        assert evaluate(small_model(**MINE), SMALL, rows=6, episodes=2).results[0]["other_rules"]
    with pytest.raises(ValueError, match=r"shape \(4, 4\).*shape \(6, 4\).*fails"):
        evaluate(small_model(features_extractor_class=OneSize), SMALL, rows=6)


def test_q_learning_finds_the_true_values():
    """Only the middle pair can go first; then the outer one follows, and the bonus is paid."""
    arguments = {"boards": [[1, 2, 2, 1]], "border": False, "clear_bonus": 2}
    envs = LianLianKanVecEnv("LianLianKan-v0", 4, **arguments)
    options = {"learning_starts": 8, "train_freq": 1, "batch_size": 8, "target_update_interval": 40}
    model = PairDQN(PairPolicy, envs, 0.01, gamma=0.5, seed=0, **options).learn(400)
    assert type(model.policy) is PairQPolicy
    _, values = model.policy.q_values(np.array([[[1, 2, 2, 1]], [[1, 0, 0, 1]]]))
    assert values[:, 0].tolist() == pytest.approx([1 + 0.5 * 3, 3], abs=0.15)


def test_q_learning_explores_every_legal_pair_and_obeys_a_mask():
    model, (board, info) = small_model(PairDQN), gym.make(SMALL).reset(seed=0)
    model.exploration_rate, boards = 1.0, board[None].repeat(300, 0)
    assert set(model.predict(boards)[0]) == set(np.flatnonzero(info["action_mask"]))
    assert len(set(model.predict(boards, deterministic=True)[0])) == 1
    only = np.arange(120) == info["action_mask"].nonzero()[0][-1]
    assert model.predict(board, action_masks=only)[0] == only.argmax()
    with pytest.raises(TypeError, match="must be PairPolicy"):
        PairDQN("MlpPolicy", gym.make(SMALL))


def test_q_learning_takes_its_targets_from_the_target_network():
    model = small_model(PairDQN, **MINE).learn(16)
    moves = model.replay_buffer.sample(8)
    before = model._loss(moves).item()
    model.q_net_target.value[-1].bias.data += 100
    assert model._loss(moves).item() > before + 50


def test_defaults_that_follow_from_the_environment_follow_a_new_one(tmp_path):
    PairDQN(PairPolicy, gym.make(SMALL), buffer_size=1).save(tmp_path / "one.zip")
    PairDQN(PairPolicy, gym.make(SMALL), buffer_size=1, train_freq=256).save(tmp_path / "own.zip")

    def rhythm(name, boards, **changes):
        model = PairDQN.load(tmp_path / name, LianLianKanVecEnv(SMALL, boards), **changes)
        return model.train_freq.frequency, model.gradient_steps

    assert [rhythm("one.zip", 128), rhythm("one.zip", 512)] == [(2, 1), (1, 2)]
    assert [rhythm("own.zip", 512), rhythm("one.zip", 512, gradient_steps=1)] == [(256, 2), (1, 1)]


def test_q_learning_keeps_an_extractors_own_weights():
    class Pretrained(Cells):
        def __init__(self, observation_space):
            super().__init__(observation_space)
            nn.init.ones_(self.layers[0].weight)

    policy = small_model(PairDQN, features_extractor_class=Pretrained).policy
    assert (policy.features_extractor.layers[0].weight == 1).all()


@pytest.mark.parametrize("keywords", [{}, MINE])
def test_q_net_names_the_way_to_the_q_values(keywords):
    with pytest.raises(TypeError, match=r"policy\.q_values"):
        small_model(PairDQN, **keywords).q_net(torch.zeros(1, 4, 4))


@pytest.mark.parametrize("algorithm", [PPO, PairDQN])
def test_extract_features_gives_the_extractors_vectors(algorithm):
    policy, boards = small_model(algorithm, **MINE).policy, torch.ones(2, 4, 4)
    assert torch.equal(policy.extract_features(boards), policy.features_extractor(boards.long()))
    with pytest.raises(TypeError, match="no extractor"):
        small_model(algorithm).policy.extract_features(boards)


def test_adam_is_fused_only_for_weights_that_allow_it():
    class Complex(Cells):
        def __init__(self, observation_space):
            super().__init__(observation_space)
            self.turn = nn.Parameter(torch.ones(1, dtype=torch.complex64))

        def forward(self, boards):
            return (super().forward(boards) * self.turn).real

    usual, other = (
        small_model(features_extractor_class=each).learn(32) for each in (Cells, Complex)
    )
    assert [each.policy.optimizer.param_groups[0]["fused"] for each in (usual, other)] == [
        True,
        False,
    ]


def test_the_network_pairs_says_why_it_cannot_be_exported():
    with pytest.raises(RuntimeError, match="compiled code outside torch"):
        torch.export.export(small_model().policy.network, (torch.ones(1, 4, 4), torch.ones(1, 1)))
