"""Turns the environment's arguments into one checked configuration."""

import dataclasses
import os
from dataclasses import dataclass
from typing import Any, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from llk_env import _checks, _layouts
from llk_env._checks import EMPTY, MAX_COUNT, MAX_KINDS, MAX_SIDE, Array
from llk_env._files.boards import read_layouts, read_positions
from llk_env._kernels import dealing
from llk_env._registry import DEFAULT_ID, PRESETS
from llk_env._rules import Rules
from llk_env._storage import make_boards, most_pairs

BOARD_SETS = ("valid", "test", "hard")
DEALS = ("shuffled", "solvable", "constructed")
MASKS = ("dense", "compact", "both")
RENDER_MODES = ("ansi", "rgb_array", "human")
_MOST_DERIVED_KINDS = 42

Source = str | os.PathLike[str] | ArrayLike


class Arguments(TypedDict, total=False):
    """The keyword arguments of both environments; `LianLianKanEnv` explains them."""

    preset: str
    rows: int
    cols: int
    kinds: int | None
    max_turns: int
    border: bool
    gravity: str
    layout: Source | None
    deal: str
    boards: Source | None
    shuffles: int
    pair_reward: float
    clear_bonus: float
    stuck_reward: float
    illegal_reward: float
    on_illegal: str
    max_illegal: int
    masks: str
    render_mode: str | None
    symbols: Any
    pictures: str | os.PathLike[str] | None


_REWARDS = {"pair_reward": 1.0, "clear_bonus": 0.0, "stuck_reward": 0.0, "illegal_reward": -1.0}
_DEFAULTS: dict[str, Any] = {
    **dataclasses.asdict(Rules()),
    **_REWARDS,
    "layout": "full",
    "deal": "shuffled",
    "shuffles": 0,
    "on_illegal": "continue",
    "max_illegal": 100,
    "masks": "dense",
}


@dataclass(frozen=True, eq=False)
class Config:
    """`starts` holds finished boards if `deal` is None, else each layout with its deck in order."""

    preset: str
    kinds: int
    rules: Rules
    starts: Array
    deal: str | None
    shuffles: int
    rewards: dict[str, float]
    on_illegal: str
    max_illegal: int
    masks: str
    render_mode: str | None
    arguments: dict[str, Any]  # those given, with files replaced by their contents

    @property
    def shape(self) -> tuple[int, int]:
        return self.starts.shape[1], self.starts.shape[2]

    @property
    def action_count(self) -> int:
        cells = self.shape[0] * self.shape[1]
        return cells * (cells - 1) // 2


def make_config(arguments: Arguments) -> Config:
    for name in arguments:
        if name not in Arguments.__annotations__:
            known = Arguments.__annotations__
            raise TypeError(
                f"unknown argument {name!r}{_checks.suggestion(name, known)}; "
                f"allowed are {', '.join(known)}"
            )
    given: dict[str, Any] = {name: value for name, value in arguments.items() if value is not None}
    preset = _checks.choice("preset", given.get("preset", DEFAULT_ID), PRESETS)
    values = _DEFAULTS | PRESETS[preset] | given
    rules = rules_of(preset, given)
    shuffles = _checks.integer("shuffles", values["shuffles"], 0, MAX_COUNT)
    deal = _checks.choice("deal", values["deal"], DEALS)
    for side in ("rows", "cols"):
        values[side] = _checks.integer(side, values[side], 1, MAX_SIDE)
    kinds = _checks.integer("kinds", given["kinds"], 1, MAX_KINDS) if "kinds" in given else None
    if "render_mode" in given:
        _checks.choice("render_mode", given["render_mode"], RENDER_MODES)

    if "boards" in given:
        starts = _fixed_boards(preset, rules, given)
        kinds = kinds or max(int(starts.max()), _derived_kinds(int((starts[0] > EMPTY).sum())))
        starts = playable("boards", starts, min(kinds, MAX_KINDS), rules, shuffles)
    else:
        starts = _decks(_layout(values, given), kinds)
        kinds = int(starts.max())
        # Two tiles side by side always link; knowing that spares most users a kernel's compiling.
        tiles = starts > EMPTY
        doubtful = starts[~(tiles[:, :, 1:] & tiles[:, :, :-1]).any(axis=(1, 2))]
        if len(doubtful) and (openings(doubtful, rules) == dealing.HOPELESS).any():
            raise ValueError(
                f"layout allows no move, so no win: no two of its cells link under {rules}"
            )
    for side, length in zip(("rows", "cols"), starts.shape[1:], strict=True):
        if given.get(side, length) != length:
            source = "boards" if "boards" in given else "layout"
            raise ValueError(f"{side} is {given[side]}, but {source} has {length} {side}")

    return Config(
        preset=preset,
        kinds=kinds,
        rules=rules,
        starts=starts,
        deal=None if "boards" in given else deal,
        shuffles=shuffles,
        rewards={name: _checks.real(name, values[name]) for name in _REWARDS},
        on_illegal=_checks.choice("on_illegal", values["on_illegal"], ("continue", "terminate")),
        max_illegal=_checks.integer("max_illegal", values["max_illegal"], 1, MAX_COUNT),
        masks=_checks.choice("masks", values["masks"], MASKS),
        render_mode=given.get("render_mode"),
        arguments=given,
    )


def rules_of(preset: str, given: dict[str, Any]) -> Rules:
    values = _DEFAULTS | PRESETS[preset] | given
    return Rules(values["max_turns"], values["border"], values["gravity"])


def playable(name: str, boards: Array, kinds: int, rules: Rules, shuffles: int) -> Array:
    """Checks that an episode can start from a board, or from each of a stack. Returns a stack."""
    holdable(name, boards, kinds)
    stack = boards.reshape(-1, *boards.shape[-2:]).astype(np.int16, order="C")
    verdicts = openings(stack, rules)
    for index in np.flatnonzero(verdicts != dealing.OPEN):
        which = name if boards.ndim == 2 else f"{name}[{index}]"
        if not (stack[index] > EMPTY).any():
            raise ValueError(f"{which} has no tiles")
        if verdicts[index] == dealing.HOPELESS:
            raise ValueError(f"{which} has no legal pair, and no shuffle could give it one")
        if not shuffles:
            raise ValueError(f"{which} has no legal pair, and no shuffle is left (shuffles=0)")
    return stack


def holdable(name: str, boards: Array, kinds: int) -> None:
    if boards.max() > kinds:
        raise ValueError(f"{name} has a tile of kind {boards.max()}, but kinds go up to {kinds}")
    _checks.paired(name, boards)


def openings(stack: Array, rules: Rules) -> Array:
    verdicts = np.empty(len(stack), np.int8)
    boards = make_boards(1, stack.shape[1:], rules, most_pairs(stack))
    dealing.judge_openings(boards, stack.reshape(len(stack), -1), verdicts)
    return verdicts


def _fixed_boards(preset: str, rules: Rules, given: dict[str, Any]) -> Array:
    source = given["boards"]
    if given.get("deal", "shuffled") != "shuffled":
        raise ValueError(f"boards replaces dealing, so it cannot go with deal={given['deal']!r}")
    if "layout" in given:
        raise ValueError("boards replaces dealing, so it cannot go with layout")
    if isinstance(source, str) and source in BOARD_SETS:
        from llk_env._board_sets import load_boards  # which deals through this module

        own = _DEFAULTS | PRESETS[preset]
        for name in ("rows", "cols", *dataclasses.asdict(rules)):
            if given.get(name, own[name]) != own[name]:
                raise ValueError(
                    f"boards={source!r} was made for {preset}, with {name}={own[name]!r}; "
                    f"it cannot go with {name}={given[name]!r}"
                )
        return load_boards(preset, source)
    if isinstance(source, str | os.PathLike):
        source = read_positions(_existing("boards", source, BOARD_SETS))
    boards = _checks.grids("boards", source, (2, 3))
    given["boards"] = boards = boards.reshape(-1, *boards.shape[-2:]).copy()
    return boards


def _existing(name: str, path: str | os.PathLike[str], built_in: tuple[str, ...]) -> str:
    text = os.fspath(path)
    if not os.path.exists(text):
        raise ValueError(
            f"{name} must be one of {', '.join(built_in)}, an array or a file; "
            f"there is no file {text!r}{_checks.suggestion(text, built_in)}"
        )
    return text


def _layout(values: dict[str, Any], given: dict[str, Any]) -> Array:
    source = values["layout"]
    if isinstance(source, str) and source == "full":
        _checks.size("rows x cols", values["rows"], values["cols"])
        return np.ones((1, values["rows"], values["cols"]), np.int16)
    if isinstance(source, str) and source in _layouts.LAYOUTS:
        return _layouts.built_in(source)
    if isinstance(source, str | os.PathLike):
        source = read_layouts(_existing("layout", source, _layouts.LAYOUTS))
    if isinstance(source, np.ndarray) and source.dtype == np.bool_:
        source = source.astype(np.int8)
    layout = _checks.grids("layout", source, (2, 3))
    if layout.max() > 1:
        raise ValueError(f"layout holds {layout.max()}; allowed are 1 (tile), 0 and -1 (wall)")
    given["layout"] = layout.copy()
    return layout.reshape(-1, *layout.shape[-2:])


def _derived_kinds(tiles: int) -> int:
    return min(max(tiles // 4, 1), _MOST_DERIVED_KINDS)


def _decks(layouts: Array, kinds: int | None) -> Array:
    starts = layouts.astype(np.int16, order="C")
    for start in starts:
        tiles = int((start > EMPTY).sum())
        if tiles % 2 or not tiles:
            raise ValueError(
                f"rows, cols and layout give {tiles} cells to fill ({len(start)}x{len(start[0])}), "
                "but tiles come in pairs: the number must be even, and at least 2"
            )
        if kinds and kinds > tiles // 2:
            raise ValueError(f"kinds must be from 1 to {tiles // 2}, the pairs dealt; got {kinds}")
        start[start > EMPTY] = np.arange(tiles) // 2 % (kinds or _derived_kinds(tiles)) + 1
    return starts
