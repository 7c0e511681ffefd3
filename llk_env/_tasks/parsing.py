"""Turns an id's arguments into the engine's settings."""

import dataclasses
import os
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from llk_env._core import checks
from llk_env._core.memory import check_fits
from llk_env._core.types import EMPTY, MAX_KINDS, Array
from llk_env._engine.deals import dealt_from_seeds
from llk_env._engine.positions import playable
from llk_env._engine.settings import Settings
from llk_env._tasks.arguments import checked_arguments, rules_of, task_of, with_defaults
from llk_env._tasks.board_sets import are_frozen, load_boards
from llk_env._tasks.decks import dealing_settings, default_kinds
from llk_env._tasks.files.boards import read_layouts, read_positions
from llk_env._tasks.layouts import LAYOUTS
from llk_env._tasks.registry import BOARD_SETS, SMALL_PRESETS

# Far above any seed that people type, and below those of the frozen sets.
_FIRST_LEVEL_SEED = 2**50
# Each with the names that it takes instead of a file, and its reader.
FILE_ARGUMENTS: tuple[tuple[str, tuple[str, ...], Callable[..., Array]], ...] = (
    ("boards", BOARD_SETS, read_positions),
    ("layout", LAYOUTS, read_layouts),
)


class Parsed(NamedTuple):
    settings: Settings
    arguments: dict[str, Any]  # those given, with files of boards replaced by their contents


def parse_arguments(arguments: Mapping[str, Any], deal_levels: bool = True) -> Parsed:
    given = checked_arguments(arguments)
    if "boards" in given:
        for name in ("deal", "layout", "levels"):
            if name in given and (name != "deal" or given[name] != "shuffled"):
                shown = f"{name}={checks.shown(given[name])}"
                raise ValueError(f"boards replaces dealing, so it cannot go with {shown}")
    for name, names, read in FILE_ARGUMENTS:
        if name in given:
            given[name] = _name_or_grids(name, given[name], names, read)
    values = with_defaults(given)
    settings = _fixed_settings(values) if "boards" in given else dealing_settings(values)
    for side, length in zip(("rows", "cols"), settings.task.shape, strict=True):
        if given.get(side, length) != length:
            source = "boards" if "boards" in given else "layout"
            raise ValueError(f"{side} is {given[side]}, but {source} has {length} {side}")
    if "levels" in given and deal_levels:
        settings = _with_levels(settings, given["levels"], values["preset"])
    return Parsed(settings, given)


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


def set_misfit(values: Mapping[str, Any]) -> str | None:
    """The first argument that makes this another game than the one its id's sets were made for."""
    own = with_defaults({"preset": values["preset"]})
    names = ("rows", "cols", *vars(rules_of(own)))
    return next((name for name in names if values.get(name, own[name]) != own[name]), None)


def _fixed_settings(values: Mapping[str, Any]) -> Settings:
    boards, preset = values["boards"], values["preset"]
    if isinstance(boards, str):
        if name := set_misfit(values):
            raise ValueError(
                f"boards={boards!r} was made for {preset}, with "
                f"{name}={with_defaults({'preset': preset})[name]!r}; "
                f"it cannot go with {name}={values[name]!r}"
            )
        boards = load_boards(preset, boards)
    kinds = values["kinds"] or max(int(boards.max()), default_kinds(int((boards[0] > EMPTY).sum())))
    task = task_of(values, boards.shape, min(kinds, MAX_KINDS))
    return Settings(task, playable("boards", boards, task), None, values["masks"])


def _with_levels(settings: Settings, count: int, preset: str) -> Settings:
    check_fits(2 * count * settings.starts[0].size, f"levels={count}", "use fewer levels")
    own = with_defaults({"preset": preset})
    may_recur = preset in SMALL_PRESETS and settings.task.shape == (own["rows"], own["cols"])
    levels, seed = settings.starts[:0], _FIRST_LEVEL_SEED
    while missing := count - len(levels):
        dealt, seed = dealt_from_seeds(settings, range(seed, seed + missing)), seed + missing
        dealt = dealt[~are_frozen(preset, dealt)] if may_recur else dealt
        levels = np.concatenate([levels, dealt]) if len(levels) else dealt
    return dataclasses.replace(settings, starts=levels, deal=None)
