"""Policies, evaluation and training for llk-env. Importing it does not load torch."""

from llk_agents.datasets.chats import ChatSummary, write_chats
from llk_agents.datasets.episodes import DatasetSummary, collect
from llk_agents.evaluation.evaluate import evaluate
from llk_agents.evaluation.folders.loading import load_results
from llk_agents.evaluation.folders.verify import Verified, verify
from llk_agents.evaluation.lines import Episode
from llk_agents.evaluation.move_scores import MoveResult, MoveScores
from llk_agents.evaluation.moves import evaluate_moves
from llk_agents.evaluation.results import Evaluation
from llk_agents.evaluation.scores import Result
from llk_agents.evaluation.suite import Suite, evaluate_suite
from llk_agents.policies.loading import make_policy
from llk_agents.policies.planner import SearchPolicy
from llk_agents.policies.protocol import BatchPolicy, Policy, PolicyError
from llk_agents.policies.sources import POLICIES
from llk_agents.reports.page import write_report
from llk_agents.reports.plots import plot_clear_rates, plot_curves, plot_nodes, plot_time
from llk_agents.runs.recipe import Recipe, load_recipe
from llk_agents.tracks import TRACKS
from llk_agents.training.entry import TrainingSummary, train, train_seeds

__all__ = [
    "POLICIES",
    "TRACKS",
    "BatchPolicy",
    "ChatSummary",
    "DatasetSummary",
    "Episode",
    "Evaluation",
    "MoveResult",
    "MoveScores",
    "Policy",
    "PolicyError",
    "Recipe",
    "Result",
    "SearchPolicy",
    "Suite",
    "TrainingSummary",
    "Verified",
    "collect",
    "evaluate",
    "evaluate_moves",
    "evaluate_suite",
    "load_recipe",
    "load_results",
    "make_policy",
    "plot_clear_rates",
    "plot_curves",
    "plot_nodes",
    "plot_time",
    "train",
    "train_seeds",
    "verify",
    "write_chats",
    "write_report",
]
