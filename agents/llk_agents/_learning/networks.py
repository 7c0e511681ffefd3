"""Left only so that networks pickled by release 1 load. They name these classes."""

from llk_agents._networks.pairs import PairNetwork, _Trunk
from llk_agents._networks.pairs import TileValueNetwork as LookaheadNetwork

__all__ = ["LookaheadNetwork", "PairNetwork", "_Trunk"]
