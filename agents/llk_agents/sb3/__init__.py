"""For stable-baselines3: a policy that needs no masks, a fast `VecEnv`, and a lean buffer."""

from llk_env.core import extras

extras.require("train", "llk_agents.sb3")

from llk_agents.sb3.buffer import CompactRolloutBuffer
from llk_agents.sb3.policy import PairPolicy
from llk_agents.sb3.vec_env import LianLianKanVecEnv

__all__ = ["CompactRolloutBuffer", "LianLianKanVecEnv", "PairPolicy"]
