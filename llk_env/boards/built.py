"""The sets of a game that ships none. They are built when asked for, and the same on every machine.

Each set has a stream of seeds of its own. A hash of a board, which mirroring it or renaming its
kinds does not change, says which set may hold it. So no board is in two sets, and no set needs
another to be built first.
"""

import functools
import threading

import numpy as np

from llk_env.boards.crowding import board_counts
from llk_env.boards.deal_search import SECONDS_BEFORE_A_BAR, DealSearch
from llk_env.core.progress import progress_bar
from llk_env.core.rules import Rules
from llk_env.core.seeds import BUILT_SETS, named_seed
from llk_env.core.types import Array, Board
from llk_env.planning import Model
from llk_env.planning.solver import STATUSES
from llk_env.planning.symmetry import canonical_keys

NAMES = ("valid", "test", "unfiltered")
SIZE = 1000


class EmptySetError(ValueError):
    """No board was found for a set."""


class BuiltSets:
    """The sets of one game, each built as far as it has been asked for."""

    names = NAMES

    def __init__(self, decks: Board, rules: Rules) -> None:
        self.decks = decks
        # The sets of a tiny game leave half of its boards for the levels, and always at least one.
        count = board_counts(decks).sum()
        self._size = int(np.clip(count / (2 * len(NAMES)), count >= len(NAMES) + 1, SIZE))
        self._rules = rules
        self._searches = {name: self._search_for(name) for name in NAMES}
        self._verdicts: list[str] = []
        self._lock = threading.RLock()

    def boards(self, name: str, count: int | None = None) -> Board:
        """The first `count` boards of a set, or all that it has if those are fewer."""
        if name not in NAMES:
            raise ValueError(
                f"boards={name!r} belongs to our ids, with their own size, kinds and rules. "
                f"This game has {', '.join(NAMES)}"
            )
        if not self._size:
            raise EmptySetError(f"this game has too few different boards for a {name!r} set")
        search = self._searches[name]
        with self._lock:
            found = search.first(min(count or SIZE, self._size), f"building {name}")
        if not found:
            sort = "board" if name == "unfiltered" else "board that can be won"
            raise EmptySetError(
                f"this game's {name!r} set is empty: {search.deals:,} deals gave it no {sort}. "
                "The game has very few boards, or very few that the solver can win"
            )
        return np.stack(found)

    def _search_for(self, name: str) -> DealSearch:
        rules = self._rules
        about = f"{name} {self.decks.shape} {rules.max_turns} {rules.border} {rules.gravity}"
        first_seed = named_seed(BUILT_SETS, about.encode() + self.decks.tobytes())
        may_keep = functools.partial(_may_be_in, name)
        return DealSearch(self.decks, rules, first_seed, may_keep, must_win=name != "unfiltered")

    def verdicts(self, count: int | None = None) -> list[str]:
        """The solver's status for each of the first `unfiltered` boards."""
        boards, model = self.boards("unfiltered", count), Model(self._rules)
        nodes = self._searches["unfiltered"].nodes
        with self._lock:
            rest = boards[len(self._verdicts) :]
            style = {"delay": SECONDS_BEFORE_A_BAR, "iterable": rest, "unit": "board"}
            for board in progress_bar(len(rest), "judging unfiltered", True, **style):
                self._verdicts.append(STATUSES[model.verdicts(board[None], nodes)[0]])
        return self._verdicts[: len(boards)]


def _may_be_in(name: str, boards: Board) -> Array:
    return canonical_keys(boards) % np.uint64(len(NAMES)) == NAMES.index(name)
