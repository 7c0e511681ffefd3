"""What a step of training costs: acting, the environment's step, and its share of the update."""

import contextlib
import functools
from collections.abc import Iterator

from llk_agents import load_recipe
from llk_cli.benchmarks.timing import Bench, Row, rate_of

_ID = "LianLianKan-Gravity-8x8-v0"


def training(bench: Bench) -> Iterator[Row]:
    import torch
    from stable_baselines3 import PPO

    from llk_agents.training.ppo import PpoLearner

    torch.set_num_threads(1)
    for device in ("cpu", "cuda") if torch.cuda.is_available() else ("cpu",):
        for name in ("protocol-ppo", "protocol-raw"):
            recipe = load_recipe(name).replace(env=_ID, device=device)
            recipe = recipe.replace(rollout_steps=bench.size(recipe.rollout_steps))
            with contextlib.closing(PpoLearner(recipe, bench.seed)) as learner:
                steps = recipe.envs * recipe.rollout_steps
                timing = rate_of(functools.partial(learner.advance, 0), 1, steps)
                cost = bench.in_cartpole_steps(timing)
            yield {"learner": name, "env": _ID, "device": device, **cost}
    yield {"learner": "PairDQN", "env": _ID, "device": "cpu", **_cost_of_q_learning(bench)}
    steps = 64 if bench.quick else 2048  # SB3's own
    stock = PPO("MlpPolicy", "CartPole-v1", n_steps=steps, seed=bench.seed, device="cpu")
    cost = bench.in_cartpole_steps(rate_of(lambda: stock.learn(steps), 1, steps))
    yield {"learner": "PPO with MlpPolicy", "env": "CartPole-v1", "device": "cpu", **cost}


def _cost_of_q_learning(bench: Bench) -> Row:
    """Times `PairDQN` with its defaults, once its buffer holds whole games."""
    from llk_agents.sb3 import LianLianKanVecEnv, PairDQN, PairPolicy

    envs = LianLianKanVecEnv(_ID, 128, pair_reward=0.02, clear_bonus=2)
    steps = 128 * 2 * bench.size(32)
    model = PairDQN(PairPolicy, envs, seed=bench.seed, device="cpu").learn(max(steps, 1024))
    learn = functools.partial(model.learn, steps, reset_num_timesteps=False)
    return bench.in_cartpole_steps(rate_of(learn, 1, steps))
