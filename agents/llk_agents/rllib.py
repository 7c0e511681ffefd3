"""For your own RLlib code: a masked module with our network, and an environment creator."""

from llk_env import _extras

_extras.require("rllib", "llk_agents.rllib")

from llk_agents._learning.rllib_module import PairModule, make_env  # noqa: E402

__all__ = ["PairModule", "make_env"]

for _name in __all__:  # so that checkpoints name this public path
    globals()[_name].__module__ = __name__
