"""The boards and levels that an environment has started from, so that they never score a policy."""

import base64
import contextlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from llk_env.boards.built import EmptySetError
from llk_env.boards.crowding import is_crowded
from llk_env.boards.frozen import FrozenSets
from llk_env.boards.sets import is_for_reporting
from llk_env.core.types import EMPTY, MAX_SIDE, Array, Board
from llk_env.core.writing import plain
from llk_env.envs.setup import Setup
from llk_env.planning.symmetry import canonical_keys
from llk_env.tasks.arguments import ONLY_FOR_SHOW

_ANY_BOX = (MAX_SIDE + 1,) * 4
_BUILT_FOR_A_CHECK = 20  # boards of a set; to build all of one may take minutes


def keys_without_padding(boards: Board) -> Array:
    """Hashes the smallest box around each board's tiles, as `canonical_keys` does a board."""
    rows, cols = boards.max(axis=2) > EMPTY, boards.max(axis=1) > EMPTY
    ends = [lines.shape[1] - lines[:, ::-1].argmax(axis=1) for lines in (rows, cols)]
    corners = rows.argmax(axis=1), cols.argmax(axis=1), *ends
    boxes, keys = np.ravel_multi_index(corners, _ANY_BOX), np.empty(len(boards), np.uint64)
    for box in np.unique(boxes):
        top, left, bottom, right = np.unravel_index(box, _ANY_BOX)
        keys[boxes == box] = canonical_keys(boards[boxes == box, top:bottom, left:right].copy())
    return keys


@dataclass(frozen=True, eq=False)
class UsedBoards:
    """Lists of boards, in a form that a run's record can hold. `|` joins two of these."""

    keys: Array = field(default_factory=lambda: np.empty(0, np.uint64))
    """The `keys_without_padding` of boards, in rising order."""
    levels: tuple[dict[str, Any], ...] = ()
    """The keywords of each `Setup` with levels. Those are dealt again, as they may be millions."""
    sets: tuple[str, ...] = ()
    """The names of any sets among the boards."""
    were_given: bool = False
    """Whether an environment was made with boards of the user's own."""
    were_chosen: bool = False
    """Whether `set_boards` or `set_board_weights` chose among them."""

    @classmethod
    def of(cls, setup: Setup) -> "UsedBoards":
        """What a setup's games start from."""
        if "levels" in setup.arguments:
            game = setup.replace(**dict.fromkeys(ONLY_FOR_SHOW)).as_arguments()
            return cls(levels=(plain(game),))
        if "boards" not in setup.arguments:
            return cls()
        sets = (setup.set_name,) if setup.set_name else ()
        return cls(np.unique(keys_without_padding(setup.boards)), sets=sets, were_given=not sets)

    def __or__(self, other: "UsedBoards") -> "UsedBoards":
        return UsedBoards(
            np.union1d(self.keys, other.keys) if len(other.keys) else self.keys,
            (*self.levels, *(game for game in other.levels if game not in self.levels)),
            tuple(sorted({*self.sets, *other.sets})),
            self.were_given or other.were_given,
            self.were_chosen or other.were_chosen,
        )

    def hold_any(self, boards: Board) -> bool:
        """Whether any of these boards is among them, even mirrored, renamed or padded."""
        levels = (keys_without_padding(Setup(**game).boards) for game in self.levels)
        return bool(
            np.isin(keys_without_padding(boards), np.concatenate([self.keys, *levels])).any()
        )

    def check_none_is_for_reporting(self, game: Setup) -> None:
        """Refuses a set for reporting, whether it was named, or its boards were passed.

        Of a set that must be built it looks only at the first boards. An evaluation, which has
        the whole set at hand, checks the rest.
        """
        for name in filter(is_for_reporting, self.sets):
            raise ValueError(f"boards={name!r} is for reporting results; never train on it")
        if len(self.keys) and isinstance(game.arguments.get("boards", ""), str):
            count = None if isinstance(game.sets, FrozenSets) else _BUILT_FOR_A_CHECK
            for name in filter(is_for_reporting, game.sets.names):
                if self.hold_any_of_set(game, name, count):
                    raise ValueError(
                        f"some of these boards are in the set {name!r} of {game.env_id}, which is "
                        "for reporting results; never train or choose a model on it"
                    )

    def hold_any_of_set(self, game: Setup, name: str, count: int | None = None) -> bool:
        """Whether boards were taken from a set, which in a crowded game nothing can show."""
        if len(self.keys) and not is_crowded(game.sets.decks):
            with contextlib.suppress(EmptySetError):
                return UsedBoards(self.keys).hold_any(game.sets.boards(name, count))
        return False

    def inherited(self) -> "UsedBoards":
        """The same boards, as a later run has them from the weights that it starts with."""
        return UsedBoards(self.keys, self.levels, self.sets)

    def as_json(self) -> dict[str, Any]:
        packed = base64.b64encode(self.keys.astype("<u8").tobytes()).decode()
        return plain(vars(self) | {"keys": packed})

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> "UsedBoards":
        keys = np.frombuffer(base64.b64decode(saved["keys"]), "<u8").astype(np.uint64)
        # With a preset, a game's id is only a name, so making it imports no module.
        levels = tuple({**game, "preset": str(game["preset"])} for game in saved["levels"])
        return cls(keys, levels, tuple(saved["sets"]), saved["were_given"], saved["were_chosen"])
