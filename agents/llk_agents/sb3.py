"""For your own MaskablePPO code: the batched environment, our network, and a lean buffer."""

from llk_env import _extras

_extras.require("train", "llk_agents.sb3")

from llk_agents._learning.sb3_env import LianLianKanVecEnv  # noqa: E402
from llk_agents._learning.sb3_policy import CompactRolloutBuffer, PairPolicy  # noqa: E402

__all__ = ["CompactRolloutBuffer", "LianLianKanVecEnv", "PairPolicy"]

for _name in __all__:  # so that saved models name this public path
    globals()[_name].__module__ = __name__
