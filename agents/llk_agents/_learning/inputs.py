"""Left only so that networks pickled by release 1 load. They name this class."""

from llk_agents._networks.inputs import Describer

__all__ = ["Describer"]
