"""A batch of running games: the one owner of their state, under both environments."""

import contextlib
import hashlib
from collections.abc import Iterator, Sequence

import numpy as np

from llk_env.core import checks
from llk_env.core.types import Array, Board
from llk_env.engine.positions import most_pairs
from llk_env.kernels.episode import (
    EPISODE,
    EPISODE_RULES,
    NOTHING,
    RUNNING,
    UNDEALT,
    Games,
    Starts,
    deal_boards,
    place_boards,
    shuffle_board,
    step_single,
)
from llk_env.kernels.storage import make_storage
from llk_env.planning.hiding import hide_in_place
from llk_env.planning.solver import same_kind_pairs
from llk_env.tasks.task import Task, as_arguments

_NO_MASK = np.empty(0, np.int8)
_UNIFORM = np.empty(0)


class Engine:
    """Holds `count` games. `starts` are finished boards if `deal` is None, and otherwise decks."""

    def __init__(
        self, task: Task, starts: Board, deal: str | None, count: int, max_steps: int | None = None
    ) -> None:
        self.task, self.count, self.max_steps = task, count, max_steps
        self.identity = as_arguments(task)
        self.max_pairs = self._most_pairs(starts, deal)
        self._check_room(self.max_pairs)

        rules = np.zeros(1, EPISODE_RULES)
        for name, reward in task.rewards._asdict().items():
            rules[name] = reward
        rules["shuffles"], rules["max_illegal"] = task.shuffles, task.max_illegal
        rules["illegal_terminates"] = task.on_illegal == "terminate"
        rules["max_steps"] = max_steps or 0
        self.episodes = np.zeros(count, EPISODE)
        self.status, self.selected = self.episodes["status"], self.episodes["selected"]
        self.steps = self.episodes["steps"]
        self.status[:], self.selected[:] = UNDEALT, NOTHING
        storage = make_storage(count, task.shape, task.rules, self.max_pairs)
        self.games = Games(storage, self.episodes, rules)
        self.has_indices = False  # whether its games have ever started from a list of boards
        self._take(starts, deal)

    def _most_pairs(self, starts: Board, deal: str | None) -> int:
        # A deck's pairs are counted here, which spares most users the compiling of a kernel.
        return max(map(same_kind_pairs, starts)) if deal else most_pairs(starts, self.task.rules)

    def _take(self, starts: Board, deal: str | None) -> None:
        self.starts, self.deal = starts, deal
        self.board_count = 0 if deal else len(starts)
        self.has_indices |= not deal
        self.deals_itself = deal in (None, "shuffled")
        self.games.rules["scramble_starts"] = bool(deal)
        self.games.rules["deals_itself"] = self.deals_itself
        self.drawn_from = Starts(starts.reshape(len(starts), -1), _UNIFORM)

    def replace_starts(self, starts: Board, deal: str | None) -> None:
        """Begins later episodes from other checked starts. Running games go on, with no index."""
        self.make_room(self._most_pairs(starts, deal))
        self._take(starts, deal)
        self.episodes["board_index"] = NOTHING

    def weigh_starts(self, cumulative: Array | None) -> None:
        """Draws the starts by these cumulative chances, which end at 1; with None, uniformly."""
        chances = _UNIFORM if cumulative is None else cumulative
        self.drawn_from = self.drawn_from._replace(cumulative=chances)

    def _check_room(self, max_pairs: int) -> None:
        size = 4 * self.count * max_pairs
        checks.array_bytes(f"the pairs of {self.count:,} boards", size, "use fewer boards")

    def boards(self, which: slice = slice(None)) -> Board:
        """A copy of every board, or of some."""
        cells = self.games.storage.cells[: self.count][which]
        return cells.astype(np.int8).reshape(-1, *self.task.shape)

    def board(self, index: int) -> Board:
        return self.games.storage.cells[index].astype(np.int8).reshape(self.task.shape)

    def hide(self, boards: Board) -> Array:
        """Turns a stack's covered tiles face down, in place. Returns their counts by kind."""
        return hide_in_place(boards, self.task.rules, self.task.kinds)

    def legal_pairs(self, index: int) -> Array:
        """The packed pairs that may be played now."""
        storage, running = self.games.storage, self.status[index] == RUNNING
        return storage.legal[index, : storage.counts["legal"][index] if running else 0]

    def seed(self, index: int, seed: int) -> None:
        # Hashed, so that near seeds share no stretch of the generator's one cycle.
        digest = hashlib.sha256(hex(seed).encode()).digest()
        self.episodes["rng"][index] = int.from_bytes(digest[:8])

    def deal_shuffled(self, indices: Array) -> None:
        """Begins episodes from random starts, which it shuffles if they are decks."""
        deal_boards(self.games, self.drawn_from, indices)

    def begin(self, indices: Array, positions: Board, board_indices: Array | int = NOTHING) -> None:
        """Begins episodes from playable positions, for which there is room."""
        episodes = self.episodes[indices]
        episodes["board_index"] = board_indices
        place_boards(self.games, indices, positions, episodes, True)

    def resume(self, indices: Array, positions: Board, episodes: Array) -> None:
        """Goes on from checked positions, for which there is room."""
        place_boards(self.games, indices, positions, episodes, False)

    def shuffle(self, index: int) -> None:
        shuffle_board(self.games, index)

    def preview(self, index: int, actions: Sequence[int]) -> list[tuple[float, bool]]:
        """Each action's reward on a board, and whether it would end the game. Nothing changes."""
        board = self.board(index)[None]
        first = np.zeros(1, np.int64)
        twin = Engine(self.task, board, None, 1)
        outcomes = []
        is_secret = self.task.hidden and self.hide(board.copy()).any()
        for action in actions:
            twin.resume(first, board, self.episodes[[index]])
            reward, illegal, status, *_ = step_single(twin.games, action, board[0].copy(), _NO_MASK)
            if is_secret and not illegal and action >= 0:  # a dead end would tell of hidden tiles
                reward, status = self.task.rewards.pair_reward, RUNNING
            outcomes.append((reward, status != RUNNING))
        return outcomes

    def make_room(self, pairs: int) -> None:
        """Widens the lists of pairs, for a position with more than any deal has."""
        if pairs > self.max_pairs:
            self._check_room(pairs)
            storage, extra = self.games.storage, ((0, 0), (0, pairs - self.max_pairs))
            wider = {name: np.pad(getattr(storage, name), extra) for name in ("pairs", "legal")}
            self.games = self.games._replace(storage=storage._replace(**wider))
            self.max_pairs = pairs

    @contextlib.contextmanager
    def rolled_back_on_error(self) -> Iterator[None]:
        """Puts the games back if a slow deal gives up, or is interrupted half way."""
        boards = self.boards()
        episodes = self.episodes.copy()
        try:
            yield
        except BaseException:
            self.resume(np.arange(self.count), boards, episodes)
            raise
