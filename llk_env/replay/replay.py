"""`Replay`: a board and what was played on it."""

import dataclasses
import functools
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from llk_env.board_files.faces import read_pictures
from llk_env.board_files.formats import read_boards
from llk_env.core import checks
from llk_env.core.rules import Rules, rules_or_default
from llk_env.core.targets import check_writable
from llk_env.core.types import EMPTY, MAX_KINDS, Array, Move
from llk_env.core.writing import write_whole
from llk_env.drawing.renderer import need_pygame
from llk_env.planning import Model
from llk_env.planning.solver import Solution
from llk_env.replay import endings
from llk_env.replay.mistakes import Mistake, Proof, prove, winning_moves
from llk_env.replay.steps import Step, steps_of_game, steps_of_moves
from llk_env.tasks.arguments import rules_of, with_defaults
from llk_env.tasks.grids import arguments_in


class Replay:
    """A game to look at. `save` writes it as a page or a GIF, and in a notebook it shows itself.

    ```python
    replay = Replay(board, solve(board, rules).moves, rules)
    replay.save("game.html")
    ```

    Args:
        board: The whole board at the start; or a board file, whose labels it then keeps.
        moves: Pairs of cells, each legal in its turn.
        rules: By default `Rules()`.
        labels: The text on each kind's tiles: a dict by kind, or a list from kind 1.
        pictures: A folder of your own tiles.
        hidden: Show only what `hidden=True` would. The page has a switch to turn the tiles up.
        title: Of the page.
    """

    board: Array
    rules: Rules
    steps: list[Step]
    shuffles = 0
    """The shuffles that the game began with."""
    _has_ended = False  # by the game's own rules, and not by a limit on its steps

    def __init__(
        self,
        board: ArrayLike | os.PathLike[str],
        moves: Iterable[Any] = (),
        rules: Rules | None = None,
        *,
        labels: Mapping[int, str] | Sequence[str] | None = None,
        pictures: Any = None,
        hidden: bool = False,
        title: str | None = None,
    ) -> None:
        if isinstance(board, str | os.PathLike):
            title = title or Path(board).name
            read = read_boards(board)
            rules = rules or rules_of(with_defaults(arguments_in(read, board)))
            board, own = read.only_board(board)
            labels = own if labels is None else labels
        self.board = checks.grids("board", board).astype(np.int64)
        checks.paired("board", self.board)
        self.rules = rules_or_default(rules)
        self.hidden = checks.boolean("hidden", hidden)
        self.labels = _labels_of(self.board, labels)
        self.pictures = read_pictures(pictures)
        self.title = checks.printable(title or "A board of {} by {}".format(*self.board.shape))
        pairs = [_pair(number, move, self.board.shape) for number, move in enumerate(moves, 1)]
        self.steps = list(steps_of_moves(self.board, pairs, self.rules))

    @classmethod
    def of_game(
        cls, game: Any, actions: Sequence[int], shuffles: Sequence[int] = (), **options: Any
    ) -> "Replay":
        """Plays any actions, legal or not, in a bare environment that shows every tile."""
        replay = cls(game.observe()[0], (), game.rules, **options)
        replay.shuffles = game.get_state()["shuffles_left"]
        replay.steps = list(steps_of_game(game, actions, shuffles))
        replay._has_ended = game.get_state()["status"] != "running"
        return replay

    @classmethod
    def of_solution(
        cls, board: Array, solution: Solution, rules: Rules, **options: Any
    ) -> "Replay":
        """Shows the solver's plan; or, where it has none, the board with its verdict."""
        replay = cls(board, solution.moves, rules, **options)
        replay.proof = Proof(first_lost=0 if solution.status == "unsolvable" else None)
        return replay

    @property
    def last_board(self) -> Array:
        return self.steps[-1].after if self.steps else self.board

    @property
    def cleared(self) -> bool:
        return not (self.last_board > EMPTY).any()

    @functools.cached_property
    def proof(self) -> Proof:
        """The last position that is proved won, and the first that is proved lost.

        With shuffles nothing is proved, as a shuffle could undo any loss.
        """
        if self.cleared or self.shuffles:
            return Proof()
        return prove([self.board, *(step.after for step in self.steps)], self.rules)

    @functools.cached_property
    def mistake(self) -> Mistake | None:
        """The move that lost the game; None if none did, or the solver could not prove which."""
        if (move := self.proof.losing_move) is None:
            return None
        if move == 0:
            return Mistake(0, [], self.board.copy(), None)
        step = self.steps[move - 1]
        better = winning_moves(step.before, self.proof.winning_move, step.pair, self.rules)
        return Mistake(move, better, step.before.copy(), step.pair)

    def pairs_until(self, step: int) -> int:
        """Counts the pairs that the first `step` steps removed. Clicks remove none."""
        return sum(each.is_legal for each in self.steps if (each.number or 0) <= step)

    @property
    def ending(self) -> endings.Ending:
        """Why the game was lost, if it was. A proved loss counts before later illegal moves."""
        if self.cleared:
            return "cleared"
        proved = endings.by_the_solver(self)
        is_illegal = self.was_ended_by_illegal_moves and proved not in ("mistake", "deal")
        return "illegal" if is_illegal else proved

    @property
    def was_ended_by_illegal_moves(self) -> bool:
        """Whether the game's own rules ended it at an illegal move."""
        return self._has_ended and bool(self.steps) and self.steps[-1].is_illegal

    @property
    def outcome(self) -> str:
        """How it ended, in words."""
        return endings.outcome_of(self)

    @property
    def verdict(self) -> str:
        """Why it ended so, in words. For a lost game, this is what the solver proved."""
        return endings.verdict_of(self)

    def seen(self, board: Array) -> Array:
        """Returns what the player saw of one of its boards."""
        return Model(self.rules).hide(board[None])[0] if self.hidden else board

    def seen_steps(self) -> list[Step]:
        return [
            dataclasses.replace(step, before=self.seen(step.before), after=self.seen(step.after))
            for step in self.steps
        ]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a page (.html), or a GIF (.gif), which needs the `render` extra."""
        check_can_save(target := Path(path))
        if target.suffix.lower() == ".gif":
            from llk_env.replay.gif import gif_of

            write_whole(target, gif_of(self))
        else:
            from llk_env.replay.page import page_of

            write_whole(target, page_of(self).encode())

    def _repr_html_(self) -> str:
        from llk_env.replay.page import fragment_of

        return fragment_of(self)

    def __repr__(self) -> str:
        return f"<Replay: {self.title}. {self.outcome}>"


def check_can_save(path: Path) -> None:
    if path.suffix.lower() not in (".html", ".htm", ".gif"):
        raise ValueError(f"a replay's name must end in .html or .gif; got {path}")
    if path.suffix.lower() == ".gif":
        need_pygame("a GIF")
    check_writable(path)


def _pair(number: int, move: Any, shape: tuple[int, ...]) -> Move:
    try:
        a, b = move
    except (TypeError, ValueError):
        raise TypeError(f"move {number} must be two cells, got {checks.shown(move)}") from None
    name = f"of move {number}"
    return checks.cell(f"a {name}", a, shape), checks.cell(f"b {name}", b, shape)


def _labels_of(board: Array, given: Mapping[int, str] | Sequence[str] | None) -> dict[int, str]:
    """Checks the labels, and gives a kind with no emblem of its own its number."""
    own = dict(
        given if isinstance(given, Mapping) else enumerate(() if given is None else given, 1)
    )
    numbers = {kind: str(kind) for kind in np.unique(board[board > MAX_KINDS]).tolist()}
    return numbers | {
        checks.integer("a kind in labels", kind, 1): checks.printable(str(label))
        for kind, label in own.items()
    }
