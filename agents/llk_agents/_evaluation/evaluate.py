"""Compares policies on the same boards."""

import contextlib
import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from llk_agents._evaluation.episodes import (
    Schedule,
    Table,
    Wrapper,
    wrapped,
)
from llk_agents._evaluation.results import Episode, Evaluation, Result, summarise
from llk_agents._evaluation.scoring import score_games
from llk_agents._evaluation.tables import SingleTable, batch_table
from llk_agents._policies.loading import is_users, make_policy
from llk_agents._policies.protocol import BatchPolicy, Policy, is_policy
from llk_agents._progress import progress_bar
from llk_env import DEFAULT_ID, Setup
from llk_env.toolkit import check_fits, checks

Named = str | os.PathLike[str] | Policy | BatchPolicy
Policies = Named | Sequence[Named] | Mapping[str, Named]

_DEFAULT_EPISODES = 1000
_BYTES_PER_ROW = 700


def evaluate(
    policies: Policies,
    env_id: str = DEFAULT_ID,
    *,
    episodes: int | None = None,
    seed: int = 0,
    wrappers: Sequence[Wrapper] = (),
    blunders: bool = False,
    progress: bool = False,
    **arguments: Any,
) -> Evaluation:
    """Plays every policy on the same boards.

    Args:
        policies: Names for `make_policy`, callables, or objects with `act_batch`; in a dict,
            under labels of your own.
        env_id: One of `llk_env.ENV_IDS`.
        episodes: By default each of `boards` once, or 1,000 deals. At most ten million.
        seed: Episode `i` is reset with `seed + i`. The policies are seeded with `seed`.
        wrappers: Those that your policies were trained with, the innermost first. If they
            change the observations or actions, built-in policies play without them.
        blunders: Also find the move at which each lost game became unwinnable.
        progress: Show a bar, if standard error is a terminal.
        **arguments: For the environment, such as `boards="test"`.
    """
    labelled, setup = label_policies(policies), Setup(env_id, **arguments)
    with contextlib.ExitStack() as stack:
        bare = stack.enter_context(setup.make())
        task = setup.task
        schedule = Schedule.of(bare, episodes, seed, _DEFAULT_EPISODES)
        check_fits(
            _BYTES_PER_ROW * schedule.episodes * len(labelled), "the result", "play fewer episodes"
        )
        if blunders and (task.rules.moves_tiles or task.shuffles):
            raise ValueError("blunders can be found only in games without gravity or shuffles")
        env = stack.enter_context(wrapped(bare, wrappers))
        looks_bare = (env.observation_space, env.action_space) == (
            bare.observation_space,
            bare.action_space,
        )
        entrants = []
        for label, given in labelled:
            is_named = isinstance(given, str | os.PathLike)
            is_wrapped = looks_bare or not is_named or is_users(given)
            own_env, own_wrappers = (env, wrappers) if is_wrapped else (bare, ())
            policy = make_policy(given, own_env, seed) if is_named else given
            table: Table | None = None
            if hasattr(policy, "act_batch"):
                table = batch_table(setup, own_wrappers, schedule.episodes, policy, label)
            if table:
                stack.callback(table.env.close)
            entrants.append((label, policy, table or SingleTable(own_env, policy, label)))
        results: list[Result] = []
        played: list[list[Episode]] = []
        for label, policy, table in entrants:
            nodes_before, rows = _nodes(policy), []
            with progress_bar(
                schedule.episodes, checks.printable(label), progress, unit="game"
            ) as bar:
                for starts in schedule.groups(table.size):
                    rows += score_games(table, starts, label, blunders)
                    bar.update(len(starts))
            played.append(rows)
            nodes = _nodes(policy)
            results.append(
                summarise(rows, played[0], policy, nodes and nodes - (nodes_before or 0))
            )
    return Evaluation(env_id, results, [row for rows in played for row in rows])


def _nodes(policy: Any) -> int | None:
    nodes = getattr(policy, "nodes", None)
    return int(nodes) if isinstance(nodes, int | np.integer) else None


def label_policies(policies: Any) -> list[tuple[str, Any]]:
    if isinstance(policies, Mapping):
        labelled = [(str(label), each) for label, each in policies.items()]
    else:
        many = isinstance(policies, Sequence) and not isinstance(policies, str)
        labelled = [
            (getattr(each, "__name__", type(each).__name__) if is_policy(each) else str(each), each)
            for each in (policies if many else [policies])
        ]
    if not labelled:
        raise ValueError(f"policies must hold at least one policy, got {checks.shown(policies)}")
    for _, each in labelled:
        if not (is_policy(each) or isinstance(each, str | os.PathLike)):
            raise TypeError(
                f"a policy must be a name, a callable or have act_batch; got {checks.shown(each)}"
            )
    return labelled
