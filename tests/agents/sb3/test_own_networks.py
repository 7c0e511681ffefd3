"""The user's extractor, Q-learning, and our protocol's validation."""

import csv

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import TRPO, MaskablePPO
from stable_baselines3 import PPO
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecNormalize
from torch import nn

from llk_agents import evaluate
from llk_agents.reports.curves import read_curves
from llk_agents.sb3 import LianLianKanVecEnv, PairDQN, PairPolicy, PairQPolicy, ValidCallback
from llk_env.wrappers import Planes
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


def curve_in(folder):
    with open(folder / "curve.csv", newline="") as file:
        return [(int(row["steps"]), float(row["clear_rate"])) for row in csv.DictReader(file)]


@pytest.mark.parametrize("algorithm", [MaskablePPO, PairDQN])
def test_validation_keeps_the_best_model_and_changes_nothing(algorithm, tmp_path):
    plain = small_model(algorithm, **MINE).learn(96).learn(32)
    model = small_model(algorithm, **MINE)
    for steps in (96, 32):
        model.learn(steps, ValidCallback(tmp_path, SMALL, every=64, episodes=20))
    assert all(map(torch.equal, *(each.policy.state_dict().values() for each in (plain, model))))
    curve = curve_in(tmp_path)
    assert [steps for steps, _ in curve] == [0, 64, 96, 128]
    (best,) = evaluate(tmp_path / "best.zip", SMALL, boards="valid", episodes=20).results
    assert (best["clear_rate"], *best["checkpoint_by_run"]) == max(row[::-1] for row in curve)
    assert best["steps_by_run"] == [evaluate(model, SMALL, episodes=1).results[0]["training_steps"]]
    assert best["steps_by_run"] == [128]
    for other, options in ((plain, {}), (model, {"shuffles": 1})):
        with pytest.raises(ValueError, match="holds another run"):
            other.learn(32, ValidCallback(tmp_path, SMALL, episodes=20, **options))
    assert curve_in(tmp_path) == curve


def test_seeds_are_one_method(tmp_path, llk):
    for seed in range(2):
        callback = ValidCallback(tmp_path / f"seed-{seed}", SMALL, episodes=5)
        small_model(seed=seed).learn(32, callback)
    curves = read_curves({"mine": tmp_path})
    assert [(each.game, each.label, each.steps) for each in curves] == [
        (SMALL, "mine", [0, 32])
    ] * 2
    zips = sorted(tmp_path.glob("*/best.zip"))
    listed, whole = (evaluate({"m": each}, SMALL, episodes=3) for each in (zips, tmp_path))
    assert games_of(listed) == games_of(whole)
    assert whole.results[0]["steps_by_run"] == [32, 32]
    flags = [f"--policy=m={each}" for each in zips]
    assert "runs" in llk("eval", "--env", SMALL, "--episodes", 1, *flags)[1]


def test_the_best_zip_keeps_its_scale(tmp_path):
    options = {"wrappers": [Planes], "episodes": 30}
    envs = VecNormalize(LianLianKanVecEnv(SMALL, 4, wrappers=[Planes]))
    model = MaskablePPO("MlpPolicy", envs, n_steps=16, n_epochs=1, seed=0).learn(64)
    model.learn(0, ValidCallback(tmp_path, SMALL, **options), reset_num_timesteps=False)
    as_zip, as_object = (evaluate({"m": each}, SMALL, **options) for each in (tmp_path, model))
    assert games_of(as_zip) == games_of(as_object)


@pytest.mark.parametrize("options", [{"boards": "test"}, {"out": "results"}, {"every": 0}])
def test_validation_refuses_what_it_must_not_do(options):
    with pytest.raises((ValueError, TypeError), match=next(iter(options))):
        ValidCallback("runs", SMALL, **options)
