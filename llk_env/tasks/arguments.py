"""The environments' arguments. The one list of them: checks, defaults and flags follow it."""

import functools
import os
from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

import numpy as np

from llk_env.board_files.formats import read_layouts, read_positions
from llk_env.core import checks
from llk_env.core.gravity import GRAVITY_MODES
from llk_env.core.rules import Rules
from llk_env.core.types import DEFAULT_ID, MAX_CELLS, MAX_COUNT, MAX_KINDS, MAX_SIDE, Array
from llk_env.tasks.ids import BOARD_SETS, PRESETS, arguments_of_id
from llk_env.tasks.layouts import LAYOUTS

DEALS = ("shuffled", "solvable", "constructed")
ON_ILLEGAL = ("continue", "terminate")
MASKS = ("dense", "compact", "both")
RENDER_MODES = ("ansi", "rgb_array", "human")
MAX_LEVELS = 10**7
ONLY_FOR_SHOW = ("masks", "render_mode", "symbols", "pictures")  # they change no game
_DEALING = ("deal", "layout", "levels")
# Each with the names that it takes instead of a file, and its reader.
FILE_ARGUMENTS: tuple[tuple[str, tuple[str, ...], Callable[..., Array]], ...] = (
    ("boards", BOARD_SETS, read_positions),
    ("layout", LAYOUTS, read_layouts),
)


class Option(NamedTuple):
    """An argument's check and default. With a `flag_type`, commands offer it as a flag."""

    check: Callable[[str, Any], Any] | None
    default: Any = None
    flag_type: type | None = None
    help: str = ""


def _integer(low: int, high: int | None, default: int | None, help: str) -> Option:
    return Option(lambda name, value: checks.integer(name, value, low, high), default, int, help)


def _choice(allowed: Collection[str], default: str | None, is_flag: bool = True) -> Option:
    check = functools.partial(checks.choice, allowed=allowed)
    return Option(check, default, str if is_flag else None, ", ".join(allowed))


def _reward(default: float, help: str) -> Option:
    return Option(checks.real, default, float, help)


def _names_or_file(names: Collection[str], default: str | None = None) -> Option:
    return Option(None, default, str, f"{', '.join(names)}, or a file")


# `LianLianKanEnv` explains them.
OPTIONS = {
    "preset": _choice(PRESETS, DEFAULT_ID, is_flag=False),
    "max_turns": _integer(0, None, Rules.max_turns, "the most turns in a path"),
    "border": Option(checks.boolean, Rules.border, bool, "may paths go round the board"),
    "gravity": _choice(GRAVITY_MODES, Rules.gravity),
    "rows": _integer(1, MAX_SIDE, None, f"up to {MAX_SIDE}"),
    "cols": _integer(1, MAX_SIDE, None, f"up to {MAX_SIDE}; {MAX_CELLS} cells in all"),
    "kinds": _integer(1, MAX_KINDS, None, "by default a quarter of the tiles"),
    "layout": _names_or_file(LAYOUTS, "full"),
    "deal": _choice(DEALS, "shuffled"),
    "boards": _names_or_file(BOARD_SETS),
    "levels": _integer(1, MAX_LEVELS, None, "draw from this many fixed deals"),
    "shuffles": _integer(0, MAX_COUNT, 0, "shuffles in a game"),
    "hidden": Option(checks.boolean, False, bool, "lay covered tiles face down"),
    "pair_reward": _reward(1.0, "for a pair"),
    "clear_bonus": _reward(0.0, "added on a win"),
    "stuck_reward": _reward(0.0, "added on a loss"),
    "illegal_reward": _reward(-1.0, "for an illegal pair"),
    "on_illegal": _choice(ON_ILLEGAL, "continue"),
    "max_illegal": _integer(1, MAX_COUNT, 100, "illegal pairs that end a game"),
    "max_episode_steps": _integer(1, MAX_COUNT, None, "")._replace(flag_type=None),
    "masks": _choice(MASKS, "dense", is_flag=False),
    "render_mode": _choice(RENDER_MODES, None, is_flag=False),
    "symbols": Option(None),
    "pictures": Option(None),
}


def read_arguments(env_id: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The id's own and the given ones, checked, with each file of boards replaced by its contents.

    Where a "preset" is given, the id is only a name, and need not be registered.
    """
    own = {} if arguments.get("preset") else checked_arguments(arguments_of_id(env_id))
    own, asked = _with_files_read(own), _with_files_read(checked_arguments(arguments))
    given = (without_dealing(own, asked["boards"]) if "boards" in asked else own) | asked
    if "boards" in given:
        # A layout says which game's set is meant.
        for name in ("deal", "levels") if isinstance(given["boards"], str) else _DEALING:
            if name in given and (name != "deal" or given[name] != "shuffled"):
                shown = f"{name}={checks.shown(given[name])}"
                raise ValueError(
                    f"boards replaces dealing, so it cannot go with {shown}. "
                    f"If your id has that argument, add {name}=None"
                )
    return given


def without_dealing(arguments: Mapping[str, Any], boards: Any) -> dict[str, Any]:
    """A game's arguments, less those that say where it starts, since `boards` will say that.

    A set keeps the game's layout. If the game had boards of its own, the set has their shape.
    """
    kept = {name: arguments[name] for name in arguments if name not in (*_DEALING, "boards")}
    if not (isinstance(boards, str) and boards in BOARD_SETS):
        return kept
    if not isinstance(own := arguments.get("boards"), str | None):
        kept |= dict(zip(("rows", "cols"), np.shape(own)[-2:], strict=True))
    return kept | ({"layout": arguments["layout"]} if "layout" in arguments else {})


def _with_files_read(given: dict[str, Any]) -> dict[str, Any]:
    for name, names, read in FILE_ARGUMENTS:
        if name in given:
            given[name] = _name_or_grids(name, given[name], names, read)
    return given


def checked_arguments(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Those that were given, and are not None."""
    given = {}
    for name, value in arguments.items():
        if name not in OPTIONS:
            # In Python's own words, which TorchRL looks for.
            raise TypeError(
                f"got an unexpected keyword argument {name!r}{checks.suggestion(name, OPTIONS)}; "
                f"allowed are {', '.join(OPTIONS)}"
            )
        if value is not None:
            check = OPTIONS[name].check
            given[name] = check(name, value) if check else value
    return given


def with_defaults(given: Mapping[str, Any]) -> dict[str, Any]:
    """Every argument's value: as given, or else the id's, or else the general default."""
    defaults = {name: option.default for name, option in OPTIONS.items()}
    return {**defaults, **PRESETS[given.get("preset", DEFAULT_ID)], **given}


def _name_or_grids(
    name: str, source: Any, names: tuple[str, ...], read: Callable[[str], Array]
) -> str | Array:
    if isinstance(source, str) and source in names:
        return source
    if isinstance(source, str | os.PathLike):
        path = os.fspath(source)
        if not os.path.exists(path):
            raise ValueError(
                f"{name} must be one of {', '.join(names)}, an array or a file; "
                f"there is no file {path!r}{checks.suggestion(path, names)}"
            )
        source = read(path)
    if name == "layout" and isinstance(source, np.ndarray) and source.dtype == np.bool_:
        source = source.astype(np.int8)
    grids = checks.grids(name, source, (2, 3))
    return grids.reshape(-1, *grids.shape[-2:]).copy()


def rules_of(values: Mapping[str, Any]) -> Rules:
    """For the result of `with_defaults`."""
    return Rules(**{name: values[name] for name in vars(Rules())})
