"""Policies, evaluation and training for llk-env. Importing it does not load torch."""

from llk_agents._datasets import collect
from llk_agents._evaluation import Evaluation, evaluate
from llk_agents._policies import POLICIES, Policy, PolicyError, make_policy
from llk_agents._recipe import Recipe, load_recipe
from llk_agents._train import train

__all__ = [
    "POLICIES",
    "Evaluation",
    "Policy",
    "PolicyError",
    "Recipe",
    "collect",
    "evaluate",
    "load_recipe",
    "make_policy",
    "train",
]
