"""Saved states: plain values that JSON can hold, the same for single and batched environments."""

import dataclasses
from collections.abc import Mapping
from typing import Any, Literal, NotRequired, TypedDict

import numpy as np

from llk_env.core import checks
from llk_env.core.rules import Rules
from llk_env.core.types import EMPTY, MAX_COUNT
from llk_env.engine.engine import Engine
from llk_env.engine.positions import held_stack, openings
from llk_env.kernels.episode import EPISODE, NOTHING, RUNNING, WON
from llk_env.kernels.positions import CLEARED, OPEN


class State(TypedDict):
    """All that a game needs to go on. `get_state` gives it, and `set_state` takes it."""

    version: int
    config: dict[str, Any]
    """The size, rules and rewards that the state belongs to."""
    board: list[list[int]]
    status: Literal["running", "won", "lost", "truncated"]
    shuffles_left: int
    illegal_count: int
    rng: str
    """The generator, as text, since many JSON readers round 64-bit numbers."""
    board_index: NotRequired[int]
    """Which of the environment's `boards` or `levels` is being played."""
    selected: NotRequired[list[int]]
    """The row and column of a first click under `TwoClick`."""


_VERSION = 1
_STATUSES: Any = ("running", "won", "lost", "truncated")  # in the order of the engine's numbers
_RULES = tuple(field.name for field in dataclasses.fields(Rules))


def save_states(engine: Engine, which: slice = slice(None)) -> list[State]:
    states = []
    boards, episodes = engine.boards(which), engine.episodes[which]
    for board, episode in zip(boards.tolist(), episodes.tolist(), strict=True):
        rng, status, shuffles_left, illegal_count, board_index, selected, _ = episode
        state: State = {
            "version": _VERSION,
            "config": dict(engine.identity),
            "board": board,
            "status": _STATUSES[status],
            "shuffles_left": shuffles_left,
            "illegal_count": illegal_count,
            "rng": f"{rng:016x}",
        }
        if board_index != NOTHING:
            state["board_index"] = board_index
        if selected != NOTHING:
            state["selected"] = list(divmod(selected, engine.task.shape[1]))
        states.append(state)
    return states


def restore_states(engine: Engine, states: Mapping[int, State]) -> None:
    """Gives some boards a state. It checks every one, and only then changes any board."""
    if not states:
        return
    task, name = engine.task, "the state's board"
    episodes = [_episode(engine, index, state) for index, state in states.items()]
    boards = checks.grids(name, [state["board"] for state in states.values()], (3,))
    if boards.shape[1:] != task.shape:
        raise ValueError(f"{name} must have shape {task.shape}")
    boards, pairs = held_stack(name, boards, task)
    for row, verdict in enumerate(openings(boards, task.rules).tolist()):
        status, selected = episodes[row][1], episodes[row][5]
        if (status == RUNNING and verdict != OPEN) or (status == WON) != (verdict == CLEARED):
            raise ValueError("the state's status does not fit its board")
        if selected != NOTHING and (status != RUNNING or boards[row].flat[selected] <= EMPTY):
            raise ValueError("the state's selected cell must hold a tile of a running game")
    engine.make_room(pairs)
    engine.resume(np.array(list(states)), boards, np.array(episodes, EPISODE))


def _episode(engine: Engine, index: int, state: State) -> tuple[int, ...]:
    if not isinstance(state, Mapping):
        raise TypeError(f"state must be a dict from get_state(), got {checks.shown(state)}")
    checks.version("state", state.get("version", _VERSION), _VERSION)
    if missing := State.__required_keys__ - state.keys():
        raise ValueError(f"state must come from get_state(); it lacks {', '.join(sorted(missing))}")
    if state["config"] != engine.identity:
        _check_same_game(state["config"], engine)
    try:
        rng = int(state["rng"], 16)
    except (TypeError, ValueError):
        raise ValueError("the state's rng must be 16 hexadecimal digits") from None
    task, board_index, selected = engine.task, NOTHING, NOTHING
    if "board_index" in state:
        board_index = checks.integer("the state's board_index", state["board_index"], -1, MAX_COUNT)
    if "selected" in state:
        row, col = checks.cell("selected", state["selected"], task.shape)
        selected = row * task.shape[1] + col
    return (
        checks.integer("the state's rng", rng, 0, 2**64 - 1),
        _STATUSES.index(checks.choice("the state's status", state["status"], _STATUSES)),
        checks.integer("the state's shuffles_left", state["shuffles_left"], 0, task.shuffles),
        checks.integer("the state's illegal_count", state["illegal_count"], 0, task.max_illegal),
        # A state may come from an environment with more boards, which this one does not have.
        board_index if board_index < engine.board_count else NOTHING,
        selected,
        engine.steps[index],  # as under Gymnasium's TimeLimit, the clock is no part of a state
    )


def _check_same_game(config: Any, engine: Engine) -> None:
    theirs = dict(config) if isinstance(config, Mapping) else {}
    # A rule that was added after the state was saved takes its default.
    theirs |= vars(Rules(**{name: theirs[name] for name in _RULES if name in theirs}))
    for name, ours in engine.identity.items():
        if theirs.get(name) != ours:
            raise ValueError(
                f"state is from another configuration: it has {name}={theirs.get(name)!r}, "
                f"and this environment has {name}={ours!r}"
            )
