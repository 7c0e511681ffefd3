"""Libraries that users bring, used as the manual shows."""

import gymnasium as gym
import pytest

from llk_agents import write_chats
from llk_env import ENV_IDS, Task
from llk_env.wrappers import DictObservation

pytestmark = pytest.mark.ecosystem
SMALL = "LianLianKan-Gravity-6x6-v0"


@pytest.mark.parametrize("env_id", ENV_IDS)
def test_torchrl_makes_every_id(env_id):
    from torchrl.envs import GymEnv

    assert (
        GymEnv(env_id, categorical_action_encoding=True).reset()["observation"].shape
        == Task.from_id(env_id).shape
    )


def test_torchrl_collects_legal_steps():
    from torchrl.envs import ActionMask, GymWrapper, TransformedEnv

    masked = DictObservation(gym.make(SMALL), keys="tianshou")
    env = TransformedEnv(
        GymWrapper(masked, categorical_action_encoding=True), ActionMask(mask_key="mask")
    )
    env.set_seed(0)
    steps = env.rollout(300, break_when_any_done=False)
    assert steps["next", "reward"].flatten().tolist() == [1] * 300
    assert steps["next", "done"].sum() > 10


def test_tianshou_collects_legal_steps():
    from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
    from tianshou.data import Collector, VectorReplayBuffer
    from tianshou.env import DummyVectorEnv
    from tianshou.utils.net.common import Net

    envs = DummyVectorEnv([lambda: DictObservation(gym.make(SMALL), keys="tianshou")] * 4)
    network = Net(state_shape=(6, 6), action_shape=630, hidden_sizes=[32])
    policy = DiscreteQLearningPolicy(
        model=network, action_space=envs.action_space[0], eps_inference=0.3
    )
    buffer = VectorReplayBuffer(400, 4)
    stats = Collector(policy, envs, buffer, exploration_noise=True).collect(
        n_step=400, reset_before_collect=True
    )
    assert buffer.rew.tolist() == [1] * 400
    assert stats.n_collected_episodes > 10


@pytest.mark.parametrize("cell", [None, 16])
def test_hugging_face_datasets_loads_the_chats(tmp_path, monkeypatch, cell):
    monkeypatch.setenv("HF_DATASETS_OFFLINE", "1")  # or it reports each load to its makers
    import datasets

    lines = write_chats("solver", tmp_path / "games.jsonl", SMALL, episodes=2, image_cell=cell)[
        "lines"
    ]
    options = {"split": "train", "cache_dir": str(tmp_path / "cache")}
    dataset = datasets.load_dataset("json", data_files=str(tmp_path / "games.jsonl"), **options)
    assert len(dataset) == lines
    assert [message["role"] for message in dataset[0]["messages"]] == ["user", "assistant"]
    if cell:  # as the manual does it, from any working folder
        dataset = dataset.map(
            lambda row: {"images": [str(tmp_path / each) for each in row["images"]]}
        )
        dataset = dataset.cast_column("images", datasets.List(datasets.Image()))
        assert dataset[0]["images"][0].size == (7 * cell, 7 * cell)


def test_a_search_with_mctx_beats_random():
    import jax
    import jax.numpy as jnp
    import mctx

    from llk_env.jax import make

    env, games = make(SMALL, pair_reward=1 / 18, clear_bonus=1.0), 200
    step = jax.vmap(lambda state, slot: env.step(state, state.legal_actions[slot]))

    def priors(states):
        return jnp.where(states.legal_actions >= 0, 0.0, -1e9)

    def at_random(states, key):
        return step(states, jax.random.categorical(key, priors(states)))

    def value(states, key):
        def play(states, key):
            return (after := at_random(states, key)), after.reward

        return jax.lax.scan(play, states, jax.random.split(key, 17))[1].sum(0)

    def expand(_, key, slots, states):
        after = step(states, slots)
        output = mctx.RecurrentFnOutput(
            reward=after.reward,
            discount=1.0 - after.terminated,
            prior_logits=priors(after),
            value=value(after, key),
        )
        return output, after

    def by_search(states, key):
        root = mctx.RootFnOutput(
            prior_logits=priors(states), value=value(states, key), embedding=states
        )
        found = mctx.gumbel_muzero_policy(
            None, key, root, expand, 16, invalid_actions=states.legal_actions < 0
        )
        return step(states, found.action)

    def clear_rate(move):
        states, move = (
            jax.jit(env.deal_pool, static_argnums=1)(jax.random.PRNGKey(0), games),
            jax.jit(move),
        )
        for key in jax.random.split(jax.random.PRNGKey(1), 18):
            states = move(states, key)
        assert not states.illegal_count.any()
        return states.is_success.mean()

    assert clear_rate(by_search) > clear_rate(at_random) + 0.15
