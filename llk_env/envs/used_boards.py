"""The boards and levels that an environment has started from, so that they never score a policy."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from llk_env.boards.crowding import is_crowded
from llk_env.boards.frozen import FrozenSets
from llk_env.boards.sets import is_for_reporting, keys_in
from llk_env.core.types import Array, Board
from llk_env.core.writing import plain
from llk_env.envs.setup import Setup
from llk_env.planning.symmetry import canonical_keys
from llk_env.tasks.arguments import ONLY_FOR_SHOW

_BUILT_FOR_A_CHECK = 20  # boards of a set; to build all of one may take minutes


@dataclass(frozen=True, eq=False)
class UsedBoards:
    """Lists of boards, in a form that a run's record can hold. `|` joins two of these."""

    keys: Array = field(default_factory=lambda: np.empty(0, np.uint64))
    """The canonical keys of boards, in rising order."""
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
        return cls(np.unique(canonical_keys(setup.boards)), sets=sets, were_given=not sets)

    def __or__(self, other: "UsedBoards") -> "UsedBoards":
        return UsedBoards(
            np.union1d(self.keys, other.keys) if len(other.keys) else self.keys,
            (*self.levels, *(game for game in other.levels if game not in self.levels)),
            tuple(sorted({*self.sets, *other.sets})),
            self.were_given or other.were_given,
            self.were_chosen or other.were_chosen,
        )

    def hold_any(self, boards: Board) -> bool:
        """Whether any of these boards is among them, even mirrored or renamed."""
        levels = (canonical_keys(Setup(**game).boards) for game in self.levels)
        return bool(np.isin(canonical_keys(boards), np.concatenate([self.keys, *levels])).any())

    def check_none_is_for_reporting(self, game: Setup) -> None:
        """Refuses a set for reporting, whether it was named, or its boards were passed.

        In a crowded game, any list of deals has some of a set's boards, so only names count.
        """
        for name in filter(is_for_reporting, self.sets):
            raise ValueError(f"boards={name!r} is for reporting results; never train on it")
        if not len(self.keys) or not isinstance(game.arguments.get("boards", ""), str):
            return
        sets = game.sets
        count = None if isinstance(sets, FrozenSets) else _BUILT_FOR_A_CHECK
        for name in () if is_crowded(sets.decks) else filter(is_for_reporting, sets.names):
            if np.isin(keys_in(sets, [name], count), self.keys).any():
                raise ValueError(
                    f"some of these boards are in the set {name!r} of {game.env_id}, which is for "
                    "reporting results; never train on it"
                )

    def as_json(self) -> dict[str, Any]:
        packed = base64.b64encode(self.keys.astype("<u8").tobytes()).decode()
        return plain(vars(self) | {"keys": packed})

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> "UsedBoards":
        keys = np.frombuffer(base64.b64decode(saved["keys"]), "<u8").astype(np.uint64)
        # With a preset, a game's id is only a name, so making it imports no module.
        levels = tuple({**game, "preset": str(game["preset"])} for game in saved["levels"])
        return cls(keys, levels, tuple(saved["sets"]), saved["were_given"], saved["were_chosen"])
