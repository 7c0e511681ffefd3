"""Policies: what one is, the built-in ones, and loading by name."""

from llk_agents._policies.network import NetworkPolicy
from llk_agents._policies.protocol import PolicyError

__all__ = ["NetworkPolicy", "PolicyError"]  # the paths under which pickles name them
