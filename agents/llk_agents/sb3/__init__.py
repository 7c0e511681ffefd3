"""For stable-baselines3: a policy on the legal pairs, Q-learning, validation and a `VecEnv`."""

from llk_env.core import extras

extras.require("train", "llk_agents.sb3")

from llk_agents.sb3.buffer import CompactRolloutBuffer
from llk_agents.sb3.callback import ValidCallback
from llk_agents.sb3.dqn import PairDQN, PairQPolicy
from llk_agents.sb3.policy import PairPolicy
from llk_agents.sb3.vec_env import LianLianKanVecEnv

__all__ = [
    "CompactRolloutBuffer",
    "LianLianKanVecEnv",
    "PairDQN",
    "PairPolicy",
    "PairQPolicy",
    "ValidCallback",
]
