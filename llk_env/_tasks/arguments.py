"""The environments' arguments. The one list of them: checks, defaults and flags follow it."""

import dataclasses
import functools
import os
from collections.abc import Callable, Collection, Mapping
from typing import Annotated, Any, NamedTuple, TypedDict, get_type_hints

from numpy.typing import ArrayLike

from llk_env._core import checks
from llk_env._core.rules import GRAVITY_MODES, Rules
from llk_env._core.task import ON_ILLEGAL, Rewards, Task
from llk_env._core.types import DEFAULT_ID, MAX_CELLS, MAX_COUNT, MAX_KINDS, MAX_SIDE
from llk_env._engine.deals import DEALS
from llk_env._tasks.layouts import LAYOUTS
from llk_env._tasks.registry import BOARD_SETS, PRESETS

MASKS = ("dense", "compact", "both")
RENDER_MODES = ("ansi", "rgb_array", "human")
MAX_LEVELS = 10**7

Source = str | os.PathLike[str] | ArrayLike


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


class Arguments(TypedDict, total=False):
    """The keyword arguments of both environments; `LianLianKanEnv` explains them."""

    preset: Annotated[str, _choice(PRESETS, DEFAULT_ID, is_flag=False)]
    max_turns: Annotated[int, _integer(0, None, Rules.max_turns, "the most turns in a path")]
    border: Annotated[bool, Option(checks.boolean, Rules.border, bool, "may paths go round")]
    gravity: Annotated[str, _choice(GRAVITY_MODES, Rules.gravity)]
    rows: Annotated[int, _integer(1, MAX_SIDE, None, f"up to {MAX_SIDE}")]
    cols: Annotated[int, _integer(1, MAX_SIDE, None, f"up to {MAX_SIDE}; {MAX_CELLS} cells in all")]
    kinds: Annotated[int | None, _integer(1, MAX_KINDS, None, "by default a quarter of the tiles")]
    layout: Annotated[Source | None, _names_or_file(LAYOUTS, "full")]
    deal: Annotated[str, _choice(DEALS, "shuffled")]
    boards: Annotated[Source | None, _names_or_file(BOARD_SETS)]
    levels: Annotated[int | None, _integer(1, MAX_LEVELS, None, "draw from this many fixed deals")]
    shuffles: Annotated[int, _integer(0, MAX_COUNT, Task.shuffles, "shuffles in a game")]
    hidden: Annotated[bool, Option(checks.boolean, False, bool, "lay covered tiles face down")]
    pair_reward: Annotated[float, _reward(Rewards().pair_reward, "for a pair")]
    clear_bonus: Annotated[float, _reward(Rewards().clear_bonus, "added on a win")]
    stuck_reward: Annotated[float, _reward(Rewards().stuck_reward, "added on a loss")]
    illegal_reward: Annotated[float, _reward(Rewards().illegal_reward, "for an illegal pair")]
    on_illegal: Annotated[str, _choice(ON_ILLEGAL, Task.on_illegal)]
    max_illegal: Annotated[
        int, _integer(1, MAX_COUNT, Task.max_illegal, "illegal pairs that end a game")
    ]
    masks: Annotated[str, _choice(MASKS, "dense", is_flag=False)]
    render_mode: Annotated[str | None, _choice(RENDER_MODES, None, is_flag=False)]
    symbols: Annotated[Any, Option(None)]
    pictures: Annotated[str | os.PathLike[str] | None, Option(None)]


OPTIONS: dict[str, Option] = {
    name: hint.__metadata__[0]
    for name, hint in get_type_hints(Arguments, include_extras=True).items()
}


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


def rules_of(values: Mapping[str, Any]) -> Rules:
    return Rules(**{field.name: values[field.name] for field in dataclasses.fields(Rules)})


def task_of(values: Mapping[str, Any], shape: tuple[int, ...], kinds: int) -> Task:
    rewards = Rewards(*(values[name] for name in Rewards._fields))
    return Task(
        (shape[-2], shape[-1]),
        kinds,
        rules_of(values),
        values["shuffles"],
        rewards,
        values["on_illegal"],
        values["max_illegal"],
        values["hidden"],
    )
