"""A search that is guided by a network's value, which is what `NAME@N` plays."""

from collections.abc import Callable
from typing import Any

import numpy as np

from llk_agents.policies.planner import SearchPolicy
from llk_agents.tracks import ONE_MOVE
from llk_env import Task
from llk_env.core.types import Array
from llk_env.planning import Children, Model

Rate = Callable[[Children], Array]


def searching(rate: Rate, task: Task, budget: int | None, seed: int) -> SearchPolicy:
    search = SearchPolicy(task, rate, *([budget] if budget else []))
    search.reseed(seed)
    return search


def rating_by(network: Any, task: Task, name: str, sees_counts: bool = True) -> Rate:
    """Rates children by one of our networks, whether that scores boards or pairs."""
    if network.track != ONE_MOVE:
        return rating_by_values(network.values, task, network.hidden, sees_counts)
    if network.hidden:
        raise ValueError(f"{name} cannot guide a search: it does not rate whole boards")
    return network.chances


def rating_by_values(
    values: Callable[[Array], Array], task: Task, hidden: bool, sees_counts: bool = False
) -> Rate:
    """Rates children by a critic. One that learned with hidden tiles sees them as it learned to."""
    model = Model(task.rules)

    def as_seen(boards: Array) -> Array:
        from llk_agents.networks.base import with_counts  # which loads torch

        seen = model.hide(boards)
        return with_counts(seen, model.hidden_counts(boards)) if sees_counts else seen

    def rate(children: Children) -> Array:
        # A critic has never been asked about a game that is over.
        ratings = np.where(children.pairs_left == 0, np.inf, -np.inf)
        if (going_on := children.legal_count > 0).any():
            boards = children.board[going_on]
            ratings[going_on] = values(as_seen(boards) if hidden else boards)
        return ratings

    return rate
