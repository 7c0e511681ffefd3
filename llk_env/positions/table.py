"""`Positions`: a table of boards with a verdict on each legal move, and its file."""

import dataclasses
import json
import math
import os
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from llk_env.core import checks
from llk_env.core.reading import MissingFileError, naming_damage
from llk_env.core.rules import Rules
from llk_env.core.targets import check_is_not_stored, check_writable
from llk_env.core.types import MAX_KINDS, Array, Board, Integers
from llk_env.core.wording import counted
from llk_env.core.writing import whole_file
from llk_env.envs.setup import Setup
from llk_env.planning import LOST, UNDECIDED, WON, Model

_VERSION = 1
_COLUMNS = {  # each with its type, and its number of axes
    "boards": (np.int8, 3),
    "legal": (np.int32, 2),
    "verdicts": (np.int8, 2),
    "played": (np.int32, 1),
    "game": (np.int64, 1),
    "move": (np.int32, 1),
}
_PADDING = {"legal": -1, "verdicts": LOST}
_ZIP_ERRORS = zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, MemoryError
_BOARDS_AT_ONCE = 2**16


@dataclass(frozen=True, eq=False, repr=False)
class Positions:
    """Positions that can be won, with a verdict on each legal move. Each array has a row for each.

    It has a length, and indexing it by a slice, a mask or an array of rows gives `Positions`.
    """

    __module__ = "llk_env"  # the path that pickles store

    boards: Board
    legal: NDArray[np.int32]
    """The legal actions, rising and padded with -1, as `Model.legal` gives them."""
    verdicts: NDArray[np.int8]
    """For each entry of `legal`, `WON` if that move keeps the win, and `LOST` if it loses or is
    padding. Only an evaluation's mistakes may hold `UNDECIDED`.
    """
    played: NDArray[np.int32]
    """The action that was taken there."""
    game: Integers
    """The number of the game that it is from. Positions of one game are alike."""
    move: NDArray[np.int32]
    """How many pairs were gone."""
    env: str
    """The id that was played."""
    rules: Rules
    kinds: int
    """The highest kind that a board of that game may hold."""

    def __len__(self) -> int:
        return len(self.boards)

    def __getitem__(self, rows: slice | Array | Sequence[int]) -> "Positions":
        if not isinstance(rows, slice) and (isinstance(rows, tuple) or np.ndim(rows) != 1):
            raise TypeError(
                "Positions take a slice, a mask or an array of rows. For single rows, index their "
                "arrays, as in positions.boards[0]"
            )
        columns = {name: getattr(self, name)[rows] for name in _COLUMNS}
        width = max(int((columns["legal"] >= 0).any(axis=0).sum()), 1)
        columns |= {name: columns[name][:, :width] for name in _PADDING}
        return dataclasses.replace(self, **columns)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Positions) and all(
            np.array_equal(value, vars(other)[name]) for name, value in vars(self).items()
        )

    def __repr__(self) -> str:
        games = counted(len(np.unique(self.game)), "game")
        return f"<Positions: {len(self):,} from {games} of {self.env}>"

    @property
    def decisive(self) -> NDArray[np.bool_]:
        """For each position, whether some legal move loses."""
        return ((self.verdicts == LOST) & (self.legal >= 0)).any(axis=1)

    @staticmethod
    def concatenate(parts: "Sequence[Positions]") -> "Positions":
        """Joins the labellings of one game that different seeds gave.

        Each part's games are numbered after those of the part before. Repeated positions stay.
        """
        games = {(each.boards.shape[1:], each.rules, each.kinds) for each in parts}
        if len(games) != 1:
            raise ValueError("parts must hold Positions, all of one size, kinds and rules")
        numbered, first = [], 0
        for part in parts:
            numbered.append(dataclasses.replace(part, game=first + part.game))
            first += int(part.game.max(initial=-1)) + 1
        return joined(numbered)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a plain `.npz` file, whole or not at all."""
        check_writable(target := Path(path))
        check_is_not_stored(target)
        about = {"env": self.env, "kinds": self.kinds, "rules": dataclasses.asdict(self.rules)}
        columns = {name: getattr(self, name) for name in _COLUMNS}
        with whole_file(target) as file:
            np.savez_compressed(file, version=_VERSION, about=json.dumps(about), **columns)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Positions":
        """Reads a file that `save` wrote. It runs no code, and refuses a damaged file."""
        stored = _arrays_in(path)
        with naming_damage(path):
            version = stored["version"].item()
        checks.version(path, version, _VERSION)
        with naming_damage(path):
            about = json.loads(stored["about"].item())
            kinds = checks.integer("kinds", about["kinds"], 1, MAX_KINDS)
            columns = {name: stored[name] for name in _COLUMNS}
            found = cls(
                **columns, env=str(about["env"]), rules=Rules(**about["rules"]), kinds=kinds
            )
            _check(found)
        return found


def _arrays_in(path: str | os.PathLike[str]) -> dict[str, Array]:
    if not Path(path).exists():
        raise MissingFileError(f"{path}: no such file")
    foreign = f"{path} is no file of positions, as `llk label` and Positions.save write them"
    if not zipfile.is_zipfile(path):
        raise ValueError(f"{foreign}, or it has been cut short")
    with naming_damage(path, *_ZIP_ERRORS), zipfile.ZipFile(path) as archive:
        sizes = {entry.filename: entry.file_size for entry in archive.infolist()}
    if not sizes.keys() >= {"version.npy", "about.npy"}:
        raise ValueError(foreign)
    checks.array_bytes(str(path), sum(sizes.values()), "it is too large for a file of positions")
    with naming_damage(path, *_ZIP_ERRORS), np.load(path, allow_pickle=False) as file:
        return {name: np.asarray(file[name]) for name in file}


def _check(positions: Positions) -> None:
    """Refuses arrays that do not fit together. It does not prove the verdicts again."""
    for name, (kind, axes) in _COLUMNS.items():
        column = getattr(positions, name)
        if column.dtype != kind or column.ndim != axes or len(column) != len(positions):
            raise ValueError(f"{name} has shape {column.shape} and type {column.dtype}")
    if positions.verdicts.shape != positions.legal.shape:
        raise ValueError("verdicts and legal differ in shape")
    checks.within("verdicts", positions.verdicts, UNDECIDED, WON)
    if (
        positions.verdicts[positions.legal < 0].any()
        or not (positions.verdicts == WON).any(1).all()
    ):
        raise ValueError("each position must have a winning move, and only legal moves a verdict")
    if not (positions.legal == positions.played[:, None]).any(axis=1).all():
        raise ValueError("played must be one of each position's legal actions")
    checks.within("move", positions.move, 0, math.prod(positions.boards.shape[1:]) // 2)
    checks.byte_stack("boards", positions.boards, positions.kinds)
    for first in range(0, len(positions), _BOARDS_AT_ONCE):
        some = positions[first : first + _BOARDS_AT_ONCE]
        if not np.array_equal(Model(some.rules).legal(some.boards)[0], some.legal):
            raise ValueError("legal does not hold the legal actions of the boards")


def positions_of(setup: Setup, legal_count: Array, **columns: Any) -> Positions:
    """Makes a game's `Positions`. `legal` and `verdicts` are flat: one position after another."""
    is_move = np.arange(legal_count.max(initial=1)) < legal_count[:, None]
    for name, padding in _PADDING.items():
        table = np.full(is_move.shape, padding, _COLUMNS[name][0])
        table[is_move] = columns[name]
        columns[name] = table
    typed: dict[str, Any] = {
        name: np.asarray(columns[name], kind) for name, (kind, _) in _COLUMNS.items()
    }
    return Positions(**typed, env=setup.env_id, rules=setup.task.rules, kinds=setup.task.kinds)


def no_positions(setup: Setup) -> Positions:
    """Makes a game's `Positions` with no row."""
    none = np.empty(0, np.int64)
    columns = dict.fromkeys(_COLUMNS, none) | {"boards": np.empty((0, *setup.task.shape))}
    return positions_of(setup, none, **columns)


def joined(parts: Sequence[Positions]) -> Positions:
    """Puts one or more `Positions` of a game one after another."""
    width = max(part.legal.shape[1] for part in parts)

    def column(part: Positions, name: str) -> Array:
        if name not in _PADDING:
            return getattr(part, name)
        more = (0, 0), (0, width - part.legal.shape[1])
        return np.pad(getattr(part, name), more, constant_values=_PADDING[name])

    columns: dict[str, Any] = {
        name: np.concatenate([column(part, name) for part in parts]) for name in _COLUMNS
    }
    return dataclasses.replace(parts[0], **columns)
