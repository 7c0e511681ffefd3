"""Which game an evaluation plays, and on which boards.

An evaluation plays a policy's training boards only if that very call names them. Every way of
naming a game comes through here.
"""

from collections.abc import Sequence
from typing import Any

from llk_agents.evaluation.labels import Labelled
from llk_agents.runs.record import Run
from llk_env import DEFAULT_ID, Setup
from llk_env.boards.sets import is_for_reporting
from llk_env.core.writing import plain
from llk_env.tasks.naming import as_an_id


def setup_for(policies: Sequence[Labelled], env_id: str | None, arguments: dict[str, Any]) -> Setup:
    """Sets up the game on which to score some policies.

    Levels are for training, so an id's are left out. Its boards are played, unless one of the
    policies trained on them.
    """
    setup = game_of(policies, env_id, {"levels": None} | arguments)
    if is_for_reporting(setup.set_name):
        _check_none_has_seen(_runs(policies), setup)
    if "boards" in arguments or "levels" in setup.arguments:
        return setup
    for run in _runs(policies) if env_id is None or "boards" in setup.arguments else ():
        # Without an id, the game of a run on the user's boards is those boards.
        is_own_game = env_id is None and run.game and run.trained_on.were_given
        if is_own_game or ("boards" in setup.arguments and run.trained_on.hold_any(setup.boards)):
            has_sets = isinstance(setup.arguments.get("boards", ""), str)
            raise ValueError(
                f"{run.name} was trained on this game's own boards, so say which boards it should "
                "play, with --boards (in Python, boards=): a file of boards"
                + ", or a set such as test"
                * has_sets
            )
    return setup


def _check_none_has_seen(runs: list[Run], setup: Setup) -> None:
    """Refuses to report a run on a set from which it took boards."""
    for run in runs:
        if run.trained_on.hold_any_of_set(setup, str(setup.set_name)):
            raise ValueError(
                f"{run.name} was trained or chosen on boards of the set {setup.set_name!r}, so "
                "that set cannot score it"
            )


def game_of(policies: Sequence[Labelled], env_id: str | None, arguments: dict[str, Any]) -> Setup:
    """Sets up an id's game. Without an id it is that of the runs, or else the default game."""
    games = [] if env_id is not None else [run.game for run in _runs(policies) if run.game]
    if not games:
        return Setup(DEFAULT_ID if env_id is None else env_id, **arguments)
    setups = [Setup(**as_an_id(game) | arguments) for game in games]
    played = [plain(each.values) for each in setups]
    if any(each != played[0] for each in played):
        names = ", ".join(dict.fromkeys(each.env_id for each in setups))
        raise ValueError(
            f"these runs were trained on different games ({names}, with their own arguments); "
            "say which to play with --env (in Python, env_id)"
        )
    return setups[0]


def _runs(policies: Sequence[Labelled]) -> list[Run]:
    return [each.source.run for each in policies if each.source.run]
