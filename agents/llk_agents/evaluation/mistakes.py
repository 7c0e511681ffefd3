"""The positions in which games were lost, with a verdict on each of their moves."""

from collections.abc import Iterable
from typing import cast

import numpy as np

from llk_env import EMPTY, Positions, Replay, Setup
from llk_env.core.types import Move
from llk_env.planning import LOST, WON, Model
from llk_env.planning.walks import nodes_for_a_move
from llk_env.positions.games import check_has_verdicts
from llk_env.positions.table import joined, no_positions, positions_of


def mistakes_in(setup: Setup, games: Iterable[tuple[int, Replay]]) -> Positions:
    """Labels the position before the losing move of each numbered game, where that is proved."""
    check_has_verdicts(setup)
    mistakes = [_mistake(setup, game, replay) for game, replay in games if replay.proof.losing_move]
    return joined([no_positions(setup), *mistakes])


def _mistake(setup: Setup, game: int, replay: Replay) -> Positions:
    step, model = replay.steps[cast(int, replay.proof.last_won)], Model(replay.rules)
    children = model.expand(step.before[None])
    played = setup.task.encode(*cast(Move, step.pair))
    winning = setup.task.encode(*cast(Move, replay.proof.winning_move))
    # The proof has decided these two, perhaps with more nodes than the others get.
    verdicts = np.where(children.action == winning, WON, LOST)
    others = ~np.isin(children.action, (played, winning))
    nodes = nodes_for_a_move(step.before, replay.rules)
    verdicts[others] = model.verdicts(children.board[others], nodes)
    gone = ((replay.board > EMPTY).sum() - (step.before > EMPTY).sum()) // 2
    return positions_of(
        setup,
        np.array([len(verdicts)]),
        boards=step.before[None],
        legal=children.action,
        verdicts=verdicts,
        played=[played],
        game=[game],
        move=[gone],
    )
