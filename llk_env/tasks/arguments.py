"""The environments' arguments. The one list of them: checks, defaults and flags follow it."""

import functools
from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

from llk_env.core import checks
from llk_env.core.gravity import GRAVITY_MODES
from llk_env.core.rules import Rules
from llk_env.core.types import DEFAULT_ID, MAX_CELLS, MAX_COUNT, MAX_KINDS, MAX_SIDE
from llk_env.tasks.ids import BOARD_SETS, PRESETS
from llk_env.tasks.layouts import LAYOUTS

DEALS = ("shuffled", "solvable", "constructed")
ON_ILLEGAL = ("continue", "terminate")
MASKS = ("dense", "compact", "both")
RENDER_MODES = ("ansi", "rgb_array", "human")
MAX_LEVELS = 10**7
ONLY_FOR_SHOW = ("masks", "render_mode", "symbols", "pictures")  # they change no game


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


def _by_number(name: str, symbols: Any) -> Any:
    """Turns a dict's kinds back into numbers, since JSON stores every key as text."""
    if not isinstance(symbols, Mapping):
        return symbols
    return {int(kind) if str(kind).isdecimal() else kind: each for kind, each in symbols.items()}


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
    "symbols": Option(_by_number),
    "pictures": Option(None),
}


def checked_arguments(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Checks the arguments, and returns those that are not None."""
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


def rules_of(values: Mapping[str, Any]) -> Rules:
    """Picks the rules out of the result of `with_defaults`."""
    return Rules(**{name: values[name] for name in vars(Rules())})
