"""Looks for the first different deals, from one stream of seeds, that pass a test.

All its limits count deals and nodes, never seconds, so it finds the same on every machine.
"""

from collections.abc import Callable

from llk_env.core.progress import progress_bar
from llk_env.core.rules import Rules
from llk_env.core.types import EMPTY, Array, Board
from llk_env.engine.deals import dealt_from_seeds
from llk_env.planning import WON, Model
from llk_env.planning.solver import node_budget
from llk_env.planning.symmetry import canonical_keys
from llk_env.tasks.task import Task

SECONDS_BEFORE_A_BAR = 1
_DEALS_AT_ONCE = 192
# A search ends after so many deals, or so much work, in all or with no new board.
# Work is in the units of `Model.cost`.
_MOST_DEALS, _MOST_WORK = 600_000, 20_000_000_000
_MOST_FRUITLESS_DEALS, _MOST_FRUITLESS_WORK = 30_000, 1_500_000_000


class DealSearch:
    """A search that goes on from where it stopped. `may_keep` marks the deals worth a look."""

    def __init__(
        self,
        decks: Board,
        rules: Rules,
        first_seed: int,
        may_keep: Callable[[Board], Array],
        must_win: bool = True,
    ) -> None:
        self._decks, self._first_seed = decks, first_seed
        self._may_keep, self._must_win = may_keep, must_win
        self._task = Task((decks.shape[1], decks.shape[2]), int(decks.max()), rules)
        self._cost = int(Model(rules).cost(decks).max())
        self.nodes = node_budget(self._cost, int((decks > EMPTY).sum(axis=(1, 2)).max()))
        self.found: dict[int, Board] = {}  # by canonical key, in order
        self.deals = self._work = self._deals_at_last_find = self._work_at_last_find = 0

    def first(self, count: int, label: str) -> list[Board]:
        """Finds the first `count` boards, or as many as it can before it gives up."""
        style = {"delay": SECONDS_BEFORE_A_BAR, "initial": len(self.found), "unit": "board"}
        with progress_bar(count, label, True, **style) as bar:
            while not self._is_done(count):
                self._try_more_deals(count)
                bar.update(len(self.found) - bar.n)
        return list(self.found.values())[:count]

    def _is_done(self, count: int) -> bool:
        return (
            len(self.found) >= count
            or self.deals >= _MOST_DEALS
            or self._work >= _MOST_WORK
            or self.deals - self._deals_at_last_find >= _MOST_FRUITLESS_DEALS
            or self._work - self._work_at_last_find >= _MOST_FRUITLESS_WORK
        )

    def _try_more_deals(self, count: int) -> None:
        """Tries the next deals. It notes each, so where it stops changes no later result."""
        seeds = range(self._first_seed + self.deals, self._first_seed + self.deals + _DEALS_AT_ONCE)
        boards = dealt_from_seeds(self._task, self._decks, "shuffled", seeds)
        keys, are_wanted = canonical_keys(boards).tolist(), self._may_keep(boards)
        for board, key, is_wanted in zip(boards, keys, are_wanted, strict=True):
            if self._is_done(count):
                return
            is_kept = is_wanted and key not in self.found
            if is_kept and self._must_win:
                model = Model(self._task.rules)
                is_kept = model.verdicts(board[None], self.nodes)[0] == WON
                self._work += model.nodes * self._cost
            self.deals += 1
            if is_kept:
                self.found[key] = board
                self._deals_at_last_find, self._work_at_last_find = self.deals, self._work
