"""Scores policies move by move, on positions in which every move is labelled."""

import contextlib
import dataclasses
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from llk_agents.evaluation.labels import Labelled, Policies, runs_in
from llk_agents.evaluation.lines import Line
from llk_agents.evaluation.move_scores import STARTS, MoveScores, PolicyMoves
from llk_agents.evaluation.player import Player, introduced
from llk_agents.evaluation.schedule import Schedule, policy_seed, seeded
from llk_agents.evaluation.scored_game import game_of, setup_for
from llk_agents.evaluation.wrapping import wrapper_names
from llk_env import DEFAULT_ID, ILLEGAL_ACTION, NO_OP_ACTION, Positions, Setup, Task
from llk_env.core import checks
from llk_env.core.progress import progress_bar
from llk_env.planning.threads import checked_threads
from llk_env.positions.games import check_has_verdicts
from llk_env.positions.sets import POSITION_SETS, set_of
from llk_env.tasks.ids import PRESETS
from llk_env.wrappers.base import Wrapper


def evaluate_moves(
    policies: Policies,
    env_id: str | None = None,
    *,
    positions: str | os.PathLike[str] | Positions = "test",
    seed: int = 0,
    wrappers: Sequence[Wrapper] = (),
    threads: int = 1,
    progress: bool = False,
    device: str = "cpu",
    **arguments: Any,
) -> MoveScores:
    """Asks every policy for one move in each position, and counts the moves that keep the win.

    A policy meets each position as the start of a new game. An illegal move is wrong.

    Args:
        policies: As for `evaluate`.
        env_id: By default the game of the runs among the policies, or else that of the positions.
        positions: "valid" or "test"; or `Positions`, or their file.
        seed: Chooses the policies' seeds.
        wrappers: As for `evaluate`.
        threads: How many build a set that does not ship.
        progress: Show a bar, if standard error is a terminal.
        device: As for `evaluate`.
        **arguments: For the environment.
    """
    if given := [name for name in STARTS if arguments.get(name) is not None]:
        raise TypeError(f"{given[0]} cannot be given here, as the positions are the boards")
    runs, threads = runs_in(policies), checked_threads(threads)
    name = positions if isinstance(positions, str) and positions in POSITION_SETS else None
    if name:
        setup = setup_for(runs, env_id, arguments | {"boards": name})
        runs = [_loaded(run, seed) for run in runs]  # first, as a set may take minutes to build
        found = set_of(setup, threads)
    elif threads > 1:
        raise ValueError("threads only builds a set of positions, so it cannot go with your own")
    else:
        found = _read(positions)
        setup = _game_for(found, runs, env_id, arguments)
    schedule = Schedule.of(setup.with_boards(found.boards), None, seed, len(found))
    names = wrapper_names(schedule.played, wrappers)
    with contextlib.ExitStack() as stack:
        # All are loaded first, so that a bad one is refused before any move is played.
        players, played = [], []
        for run in runs:
            player = Player(schedule, run, wrappers, device, one_move=True)
            players.append(stack.enter_context(contextlib.closing(player)))
            played.append(PolicyMoves(introduced(run, player.source, setup, names), []))
        bar = stack.enter_context(progress_bar(len(runs) * len(found), "", progress, unit="move"))
        for player, moves in zip(players, played, strict=True):
            bar.set_description(checks.printable(moves.about["name"]), refresh=False)
            for line in player.lines():
                moves.actions.append(_move_in(line))
                bar.update()
    return MoveScores.of(setup, found, name, played)


def _loaded(run: Labelled, seed: int) -> Labelled:
    with seeded(policy_seed(seed, 0)):
        return run._replace(source=run.source.loaded())


def _read(positions: Any) -> Positions:
    if isinstance(positions, str | os.PathLike) and (
        os.path.exists(positions) or Path(positions).suffix
    ):
        positions = Positions.load(positions)
    if not isinstance(positions, Positions):
        fault = ValueError if isinstance(positions, str | os.PathLike) else TypeError
        raise fault(
            f"positions must be {', '.join(POSITION_SETS)}, Positions or their file; "
            f"got {checks.shown(str(positions) if fault is ValueError else positions)}"
        )
    if not len(positions):
        raise ValueError("positions holds no position")
    return positions


def _game_for(
    positions: Positions, runs: list[Labelled], env_id: str | None, arguments: dict[str, Any]
) -> Setup:
    """Sets up the game in which to play some positions, and refuses those of another game."""
    own = _facts_of(Task(positions.boards.shape[1:], positions.kinds, positions.rules))
    if env_id is None and not any(run.source.run and run.source.run.game for run in runs):
        preset = positions.env if positions.env in PRESETS else DEFAULT_ID
        changes = (
            {} if own == _facts_of(Task.from_id(preset)) else own | {"boards": positions.boards[:1]}
        )
        setup = Setup(positions.env, **{"preset": preset, "shuffles": 0} | changes | arguments)
    else:
        setup = game_of(runs, env_id, arguments)
    check_has_verdicts(setup)
    theirs = _facts_of(setup.task)
    if differing := [key for key in own if own[key] != theirs[key]]:
        raise ValueError(
            f"these positions are of another game: they have {differing[0]}={own[differing[0]]!r}, "
            f"but {setup.env_id} has {theirs[differing[0]]!r}"
        )
    return setup


def _facts_of(task: Task) -> dict[str, Any]:
    rows, cols = task.shape
    return {"rows": rows, "cols": cols, "kinds": task.kinds, **dataclasses.asdict(task.rules)}


def _move_in(line: Line) -> int:
    """Finds the pair that a policy took. A first click reaches the game as `NO_OP_ACTION`."""
    return next((action for action in line["actions"] if action != NO_OP_ACTION), ILLEGAL_ACTION)
