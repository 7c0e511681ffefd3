"""Policies, evaluation and training for llk-env. Importing it does not load torch."""

from llk_agents import unpickling as _unpickling
from llk_agents._chats import ChatSummary, write_chats
from llk_agents._datasets import DatasetSummary, collect
from llk_agents._evaluation.evaluate import evaluate
from llk_agents._evaluation.results import Episode, Evaluation, Result
from llk_agents._evaluation.stored import load_results, verify
from llk_agents._evaluation.suite import Suite, evaluate_suite
from llk_agents._learning.entry import train, train_seeds
from llk_agents._learning.recipe import Recipe, TrainingSummary, load_recipe
from llk_agents._policies.loading import POLICIES, make_policy
from llk_agents._policies.planner import SearchPolicy
from llk_agents._policies.protocol import BatchPolicy, Policy, PolicyError
from llk_agents._tracks import TRACKS

__all__ = [
    "POLICIES",
    "TRACKS",
    "BatchPolicy",
    "ChatSummary",
    "DatasetSummary",
    "Episode",
    "Evaluation",
    "Policy",
    "PolicyError",
    "Recipe",
    "Result",
    "SearchPolicy",
    "Suite",
    "TrainingSummary",
    "collect",
    "evaluate",
    "evaluate_suite",
    "load_recipe",
    "load_results",
    "make_policy",
    "train",
    "train_seeds",
    "verify",
    "write_chats",
]

_unpickling.restore_former_paths()
