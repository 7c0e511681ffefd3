"""Saved states: plain values that JSON can hold, the same for single and batched environments."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from llk_env import _checks
from llk_env._checks import EMPTY
from llk_env._config import Config, holdable, openings
from llk_env._engine import Engine
from llk_env._kernels import dealing, episode

State = dict[str, Any]

_VERSION = 1
_STATUSES = ("running", "won", "lost", "truncated")  # in the order of the engine's numbers
_KEYS = ("version", "config", "board", "status", "shuffles_left", "illegal_count", "rng")


def _identity(config: Config) -> dict[str, Any]:
    """The settings without which a state would be another game, or out of its bounds."""
    return {
        "rows": config.shape[0],
        "cols": config.shape[1],
        "kinds": config.kinds,
        **vars(config.rules),
        "shuffles": config.shuffles,
        **config.rewards,
        "on_illegal": config.on_illegal,
        "max_illegal": config.max_illegal,
    }


def save(engine: Engine) -> list[State]:
    identity = _identity(engine.config)
    boards = engine.games.boards.cells.reshape(-1, *engine.config.shape).tolist()
    return [
        {
            "version": _VERSION,
            "config": dict(identity),
            "board": board,
            "status": _STATUSES[status],
            "shuffles_left": shuffles_left,
            "illegal_count": illegal_count,
            "rng": f"{rng:016x}",  # text, as many JSON readers round 64-bit numbers
        }
        for board, (rng, status, shuffles_left, illegal_count) in zip(
            boards, engine.games.episodes.tolist(), strict=True
        )
    ]


def restore(engine: Engine, indices: Sequence[int], states: Sequence[State]) -> None:
    """Checks every state, and only then changes any board."""
    if not states:
        return
    config = engine.config
    episodes = np.array([_episode(state, config) for state in states], episode.EPISODE)
    boards = _checks.grids("the state's board", [state["board"] for state in states], (3,))
    if boards.shape[1:] != config.shape:
        raise ValueError(f"the state's board must have shape {config.shape}")
    holdable("the state's board", boards, config.kinds)
    boards = boards.astype(np.int16)
    stuck = openings(boards, config.rules) != dealing.OPEN
    cleared = ~(boards > EMPTY).any(axis=(1, 2))
    status = episodes["status"]
    if ((status == episode.RUNNING) & stuck).any() or ((status == episode.WON) != cleared).any():
        raise ValueError("the state's status does not fit its board")
    engine.place(indices, boards, episode.RESUME)
    engine.games.episodes[indices] = episodes


def _episode(state: State, config: Config) -> tuple[int, int, int, int]:
    if not isinstance(state, Mapping):
        raise TypeError(f"state must be a dict from get_state(), got {_checks.shown(state)}")
    if state.get("version", _VERSION) != _VERSION:
        raise ValueError(
            f"state has format version {state['version']!r}, but this release reads {_VERSION}; "
            "upgrade llk-env"
        )
    if missing := [key for key in _KEYS if key not in state]:
        raise ValueError(f"state must come from get_state(); it lacks {', '.join(missing)}")
    theirs = state["config"] if isinstance(state["config"], Mapping) else {}
    for name, ours in _identity(config).items():
        if theirs.get(name) != ours:
            raise ValueError(
                f"state is from another configuration: it has {name}={theirs.get(name)!r}, "
                f"and this environment has {name}={ours!r}"
            )
    try:
        rng = int(state["rng"], 16)
    except (TypeError, ValueError):
        raise ValueError("the state's rng must be 16 hexadecimal digits") from None
    return (
        _checks.integer("the state's rng", rng, 0, 2**64 - 1),
        _STATUSES.index(_checks.choice("the state's status", state["status"], _STATUSES)),
        _checks.integer("the state's shuffles_left", state["shuffles_left"], 0, config.shuffles),
        _checks.integer("the state's illegal_count", state["illegal_count"], 0, config.max_illegal),
    )
