"""The sets of a game that ships none. They are built when asked for, and the same on every machine.

Each set has a stream of seeds of its own. A hash of a board, which mirroring it or renaming its
kinds does not change, says which set may hold it. So no board is in two sets, and no set needs
another to be built first. All limits count deals and nodes, never seconds.
"""

import hashlib
import threading
from dataclasses import dataclass, field

import numpy as np

from llk_env.boards.crowding import board_counts
from llk_env.core.progress import progress_bar
from llk_env.core.rules import Rules
from llk_env.core.seeds import BUILT_SETS
from llk_env.core.types import EMPTY, Board
from llk_env.engine.deals import dealt_from_seeds
from llk_env.planning import WON, Model
from llk_env.planning.solver import STATUSES
from llk_env.planning.symmetry import canonical_keys
from llk_env.tasks.task import Task

NAMES = ("valid", "test", "unfiltered")
SIZE = 1000
_DEALS_AT_ONCE = 192
_MOST_NODES, _WORK_FOR_A_BOARD = 200_000, 80_000_000  # work is in the units of `Model.cost`
# The search for a set ends after so many deals, or so much work, in all or with no new board.
_MOST_DEALS, _MOST_WORK = 600_000, 20_000_000_000
_MOST_FRUITLESS_DEALS, _MOST_FRUITLESS_WORK = 30_000, 1_500_000_000
_SECONDS_BEFORE_A_BAR = 1


class EmptySetError(ValueError):
    """No board was found for a set."""


@dataclass
class _Search:
    """How far the search for one set has come."""

    found: dict[int, Board] = field(default_factory=dict)  # by canonical key, in order
    deals: int = 0
    work: int = 0
    deals_at_last_find: int = 0
    work_at_last_find: int = 0

    @property
    def has_given_up(self) -> bool:
        return (
            self.deals >= _MOST_DEALS
            or self.work >= _MOST_WORK
            or self.deals - self.deals_at_last_find >= _MOST_FRUITLESS_DEALS
            or self.work - self.work_at_last_find >= _MOST_FRUITLESS_WORK
        )


class BuiltSets:
    """The sets of one game, each built as far as it has been asked for."""

    names = NAMES

    def __init__(self, decks: Board, rules: Rules) -> None:
        self.decks = decks
        # The sets of a tiny game leave half of its boards for the levels.
        self._size = int(np.clip(board_counts(decks).sum() / (2 * len(NAMES)), 1, SIZE))
        self._task = Task((decks.shape[1], decks.shape[2]), int(decks.max()), rules)
        self._cost = int(Model(rules).cost(decks).max())
        enough_to_win = 2 * int((decks > EMPTY).sum(axis=(1, 2)).max())
        self._nodes = max(min(_MOST_NODES, _WORK_FOR_A_BOARD // self._cost), enough_to_win)
        self._searches = {name: _Search() for name in NAMES}
        self._verdicts: list[str] = []
        self._lock = threading.RLock()

    def boards(self, name: str, count: int | None = None) -> Board:
        """The first `count` boards of a set, or all that it has if those are fewer."""
        if name not in NAMES:
            raise ValueError(
                f"boards={name!r} belongs to our ids, with their own size, kinds and rules. "
                f"This game has {', '.join(NAMES)}"
            )
        search, wanted = self._searches[name], min(count or SIZE, self._size)
        style = {"delay": _SECONDS_BEFORE_A_BAR, "initial": len(search.found), "unit": "board"}
        with self._lock, progress_bar(wanted, f"building {name}", True, **style) as bar:
            while len(search.found) < wanted and not search.has_given_up:
                self._try_more_deals(name, search, wanted)
                bar.update(len(search.found) - bar.n)
        if not search.found:
            sort = "board" if name == "unfiltered" else "board that can be won"
            raise EmptySetError(
                f"this game's {name!r} set is empty: {search.deals:,} deals gave it no {sort}. "
                "The game has very few boards, or very few that the solver can win"
            )
        return np.stack(list(search.found.values())[:wanted])

    def _try_more_deals(self, name: str, search: _Search, wanted: int) -> None:
        """Tries the next deals for a set. Where it stops changes no later result."""
        first = self._first_seed(name) + search.deals
        boards = dealt_from_seeds(
            self._task, self.decks, "shuffled", range(first, first + _DEALS_AT_ONCE)
        )
        for board, key in zip(boards, canonical_keys(boards).tolist(), strict=True):
            if len(search.found) >= wanted or search.has_given_up:
                return
            is_kept = key % len(NAMES) == NAMES.index(name) and key not in search.found
            if is_kept and name != "unfiltered":
                model = Model(self._task.rules)
                is_kept = model.verdicts(board[None], self._nodes)[0] == WON
                search.work += model.nodes * self._cost
            search.deals += 1
            if is_kept:
                search.found[key] = board
                search.deals_at_last_find, search.work_at_last_find = search.deals, search.work

    def _first_seed(self, name: str) -> int:
        rules = self._task.rules
        about = f"{name} {self.decks.shape} {rules.max_turns} {rules.border} {rules.gravity}"
        return BUILT_SETS + int.from_bytes(
            hashlib.sha256(about.encode() + self.decks.tobytes()).digest()[:6]
        )

    def verdicts(self, count: int | None = None) -> list[str]:
        """The solver's status for each of the first `unfiltered` boards."""
        boards, model = self.boards("unfiltered", count), Model(self._task.rules)
        with self._lock:
            rest = boards[len(self._verdicts) :]
            style = {"delay": _SECONDS_BEFORE_A_BAR, "iterable": rest, "unit": "board"}
            for board in progress_bar(len(rest), "judging unfiltered", True, **style):
                self._verdicts.append(STATUSES[model.verdicts(board[None], self._nodes)[0]])
        return self._verdicts[: len(boards)]
