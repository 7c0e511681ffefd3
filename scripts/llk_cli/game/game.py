"""The game controller. The environment holds the rules; this adds history, a choice and hints."""

import threading
import time
from typing import Any

from llk_env import DEFAULT_ID, EMPTY, HIDDEN, WALL, LianLianKanEnv, State, Task, find_path
from llk_env.core.types import Array, Cell
from llk_env.drawing.scene import Scene
from llk_env.planning.moves import refusal
from llk_env.planning.solver import Solution, solve
from llk_env.prompts.narration import SHUFFLED
from llk_env.replay.steps import Step

_PLAYERS_SHUFFLES = 3
_WISE_SECONDS = 10


class _Thinker(threading.Thread):
    """Solves one position in the background."""

    def __init__(self, game: "Game") -> None:
        super().__init__()
        self._board = game.board.copy()
        self._rules = game.env.rules
        self.stop = threading.Event()
        self.solution = Solution("unknown")
        self.start()

    def run(self) -> None:
        self.solution = solve(self._board, self._rules, _WISE_SECONDS, cancelled=self.stop.is_set)


class Game:
    """A person's game. `deals` are tried in turn, for as long as the one in use gives up."""

    def __init__(self, arguments: dict[str, Any], seed: int | None, deals: tuple[str, ...] = ()):
        self._arguments = arguments
        self._deals = list(deals)
        self.env = self._make_env()
        self.selected: Cell | None = None
        self.hinted: list[Cell] | None = None
        self.step: Step | None = None  # that led here
        self.message = ""
        self._thinker: _Thinker | None = None
        self.new_game(seed)

    @classmethod
    def for_player(cls, arguments: dict[str, Any], seed: int | None) -> "Game":
        """Makes a game with shuffles and a winnable board, unless the arguments say otherwise."""
        shuffles = Task.from_id(arguments.get("preset", DEFAULT_ID)).shuffles or _PLAYERS_SHUFFLES
        chosen = "deal" in arguments or "boards" in arguments
        deals = () if chosen else ("solvable", "constructed", "shuffled")
        return cls({"shuffles": shuffles} | arguments, seed, deals)

    def _make_env(self) -> LianLianKanEnv:
        return LianLianKanEnv(**self._arguments | ({"deal": self._deals[0]} if self._deals else {}))

    @property
    def won(self) -> bool:
        return bool(self.info["is_success"])

    @property
    def over(self) -> bool:
        return not len(self.env.legal_actions())

    @property
    def thinking(self) -> bool:
        return self._thinker is not None

    @property
    def clock(self) -> str:
        minutes, seconds = divmod(int((self._ended or time.monotonic()) - self._began), 60)
        return f"{minutes}:{seconds:02}"

    @property
    def title(self) -> str:
        return ""

    @property
    def next_game(self) -> str:
        """Says what `new_game` would start."""
        return "new game"

    @property
    def goes_on(self) -> bool:
        """Whether a new game should now start unasked."""
        return False

    @property
    def verdict(self) -> str:
        return "Board cleared!" if self.won else "Dead end"

    def scene(self) -> Scene:
        if self.step is None:
            return Scene(self.board, self.info["shuffles_left"])
        path = self.step.path
        return Scene(self.board, self.info["shuffles_left"], path, int(self.step.before[path[0]]))

    def _arrive(self, board: Array, info: dict[str, Any], message: str = "") -> None:
        """Takes a new position. Each comes through here, so nothing about the last can linger."""
        self.close()
        self.board, self.info, self.message = board, info, message
        self.selected = self.hinted = self.step = None
        self._ended = time.monotonic() if self.over else None

    def _start(self, board: Array, info: dict[str, Any], message: str = "") -> None:
        self._past: list[State] = []
        self._future: list[State] = []
        self._began = time.monotonic()
        self._arrive(board, info, message)

    def new_game(self, seed: int | None = None) -> None:
        while True:
            try:
                board, info = self.env.reset(seed=seed)
                break
            except ValueError:
                if len(self._deals) < 2:
                    raise
                self._deals.pop(0)
                self.env = self._make_env()
        self._opening = self.env.get_state()
        doubtful = self._deals == ["shuffled"]
        self._start(board, info, "This layout may allow no win." if doubtful else "")

    def restart(self) -> None:
        self._start(*self.env.set_state(self._opening))

    def _remember(self) -> None:
        self._past.append(self.env.get_state())
        self._future.clear()

    def _remove(self, a: Cell, b: Cell) -> None:
        before, shuffles_left = self.board, self.info["shuffles_left"]
        self._remember()
        board, _, _, _, info = self.env.step(self.env.encode(a, b))
        shuffled = info["shuffles_left"] < shuffles_left
        self._arrive(board, info, SHUFFLED if shuffled else "")
        pair = min(a, b), max(a, b)
        self.step = Step(len(self._past), before, board, self.env.rules, pair, True, shuffled)

    def link(self, a: Cell, b: Cell) -> bool:
        """Removes a player's pair, or says why not."""
        refused = refusal(self.board, a, b, self.env.rules)
        reason = "the game is over" if self.over else refused and refused.words
        if reason:
            self.message = f"Refused: {reason}."
        else:
            self._remove(a, b)
        return not reason

    def choose(self, cell: Cell) -> None:
        """Takes a click: the first chooses a tile, the second tries the pair."""
        if self.over or self.board[cell] in (EMPTY, WALL):
            return
        first, self.selected, self.message = self.selected, None, ""
        if self.board[cell] == HIDDEN:
            self.message = "That tile lies face down. Clear a cell beside it."
        elif first is None or (first != cell and not self.link(first, cell)):
            self.selected = cell

    def _travel(self, source: list[State], target: list[State], verb: str) -> None:
        if not source:
            self.message = f"Nothing to {verb}."
            return
        target.append(self.env.get_state())
        self._arrive(*self.env.set_state(source.pop()))

    def undo(self) -> None:
        self._travel(self._past, self._future, "undo")

    def redo(self) -> None:
        self._travel(self._future, self._past, "redo")

    def shuffle(self) -> None:
        if self.over:
            self.message = "The game is over."
        elif not self.info["shuffles_left"]:
            self.message = "No shuffle is left."
        else:
            self._remember()
            self._arrive(*self.env.shuffle(), "Shuffled.")

    def hint(self) -> None:
        self.hinted = self.env.hint()
        self.message = "This pair links." if self.hinted else "The game is over."

    def ask_wise_hint(self) -> None:
        """Starts the solver; `collect_wise_hint` brings its answer."""
        if self.over:
            self.message = "The game is over."
        elif (self.board == HIDDEN).any():
            self.message = "While tiles lie face down, no pair is sure to keep the win."
        elif self._thinker is None:
            self._thinker = _Thinker(self)
            self.hinted, self.message = None, "Thinking..."

    def collect_wise_hint(self, wait: bool = False) -> None:
        if self._thinker is None or (self._thinker.is_alive() and not wait):
            return
        self._thinker.join()
        solution, self._thinker = self._thinker.solution, None
        if solution.status == "solved":
            self.hinted = find_path(self.board, *solution.moves[0], self.env.rules)
            self.message = "This pair keeps the board winnable."
        elif solution.status == "unsolvable":
            way_out = "Undo, or shuffle." if self.info["shuffles_left"] else "Undo, or start again."
            self.message = f"This board is no longer winnable as it stands. {way_out}"
        else:
            self.message = "The solver could not decide this board in time."

    def close(self) -> None:
        """Calls off the solver."""
        if self._thinker:
            self._thinker.stop.set()
            self._thinker = None
