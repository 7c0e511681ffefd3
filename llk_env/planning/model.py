"""`Model`: the rules as functions of stacks of boards."""

from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from llk_env.core import checks
from llk_env.core.actions import action_cells, action_number, count_actions, decode, padded
from llk_env.core.rules import Rules, rules_or_default
from llk_env.core.types import EMPTY, HIDDEN, WALL, Array, Board, Integers
from llk_env.kernels.board import Storage
from llk_env.kernels.children import GENERATOR, run_playouts
from llk_env.kernels.positions import UNPAIRED, count_most_pairs
from llk_env.kernels.storage import workspace
from llk_env.planning.expansion import Children, children_of, legal_of
from llk_env.planning.hiding import hide_in_place, samples_of
from llk_env.planning.moves import Refusal, refusal
from llk_env.planning.searches import Decided, decide
from llk_env.planning.solver import node_cost, same_kind_pairs
from llk_env.planning.symmetry import keys_of, symmetries
from llk_env.planning.threads import checked_threads, in_order

_MOST_GAMES, _GAMES_AT_ONCE = 10**9, 2**20
_STREAM_GAP = np.uint64(0xD1B54A32D192ED03)  # odd, and unrelated to the generator's own step
_PARTS = 32
_FEWER = "ask for fewer at a time"


class _Playouts(NamedTuple):
    winner: int  # the row of the first board whose random game won, or -1
    actions: Integers  # the moves of that game
    pairs_left: NDArray[np.int16]  # after each game, (boards, games); -1 if it was not played


class Generator:
    """Random numbers that go on from call to call, the same on every platform and release."""

    def __init__(self, seed: int = 0) -> None:
        self._state = np.zeros(1, GENERATOR)
        sequence = np.random.SeedSequence(checks.integer("seed", seed, 0))
        self._state["rng"] = sequence.generate_state(1, np.uint64)

    @classmethod
    def for_each(cls, seed: int, keys: Array, numbers: Array) -> "Generator":
        """Makes a stream for each board of `Model.sample`, which its key and its number decide."""
        generator = cls(seed)
        starts = generator._state["rng"] + keys + numbers.astype(np.uint64) * _STREAM_GAP
        generator._state = np.zeros(len(keys), GENERATOR)
        generator._state["rng"] = starts
        return generator


Seed = int | Generator | np.random.Generator


class Model:
    """The rules as functions of stacks of boards, shape (boards, rows, cols).

    A model holds no position, never changes a board that it is given, and spends no shuffle. Boards
    may have any size, walls and floating tiles, and kinds up to 127, each an even number of times.
    """

    rules: Rules
    threads: int = 1
    """How many share the boards of `verdicts`. That changes no result."""
    nodes: int
    """The nodes made so far: each child, each move of a playout, and each position that `verdicts`
    examined.
    """

    def __init__(self, rules: Rules | None = None, threads: int = 1) -> None:
        self.rules = rules_or_default(rules)
        self.threads = checked_threads(threads)
        self.nodes = 0

    def _checked(self, boards: ArrayLike) -> tuple[Storage, Board]:
        stack = checked_stack("boards", boards)
        storage = workspace(stack.shape[1:], self.rules)
        if count_most_pairs(storage, stack) == UNPAIRED:
            checks.paired("boards", stack)
        return storage, stack

    def legal(self, boards: ArrayLike) -> tuple[NDArray[np.int32], Integers]:
        """Lists each board's legal actions, rising and padded with -1, and counts them."""
        storage, stack = self._checked(boards)
        parents, actions = legal_of(storage, stack)
        counts = np.bincount(parents, minlength=len(stack))
        checks.array_bytes("the result", 4 * len(stack) * int(counts.max(initial=1)), _FEWER)
        return padded(parents, actions, len(stack)), counts

    def step(self, boards: ArrayLike, actions: ArrayLike) -> Board:
        """Plays one action on each board. A ValueError names the first with an illegal one."""
        storage, stack = self._checked(boards)
        chosen = checks.integers("actions", actions, (len(stack),))
        parents, legal = legal_of(storage, stack)
        parents = parents[legal == chosen[parents]]
        if len(parents) < len(stack):
            index = np.setdiff1d(np.arange(len(stack)), parents)[0]
            why = f"actions are from 0 to {count_actions(stack.shape) - 1}"
            if 0 <= chosen[index] < count_actions(stack.shape):
                cells = decode(chosen[index], stack[index].shape)
                why = cast(Refusal, refusal(stack[index], cells[0], cells[1], self.rules)).words
            raise ValueError(f"action {chosen[index]} is illegal on board {index}: {why}")
        self.nodes += len(stack)
        return children_of(storage, stack, parents, chosen).board

    def expand(
        self, boards: ArrayLike, *, among: ArrayLike | None = None, distinct: bool = False
    ) -> Children:
        """Makes the children of every board.

        Args:
            boards: A stack.
            among: Make only these moves, where legal: a row for each board, padded with -1.
            distinct: Of children that are the same position, keep the first. All count as nodes.
        """
        return self._children(*self._checked(boards), among, checks.boolean("distinct", distinct))

    def _children(self, storage: Storage, stack: Board, among: Any, distinct: bool) -> Children:
        parents, actions = legal_of(storage, stack, stack.shape[1] * stack.shape[2] + 48)
        if among is not None:
            wanted = are_among(parents, actions, among, stack.shape)
            parents, actions = parents[wanted], actions[wanted]
        self.nodes += len(actions)
        buffer = children_of(storage, stack, parents, actions, distinct)
        if distinct:
            parents, actions = parents[buffer.source], actions[buffer.source]
        return Children(parents, actions, buffer.board, buffer.legal_count, buffer.pairs_left)

    def verdicts(self, boards: ArrayLike, nodes: int = 200_000) -> NDArray[np.int8]:
        """Whether each board can be cleared without a shuffle: `WON`, `LOST` or `UNDECIDED`.

        The first two are proved. `nodes` is the budget for each board. A verdict depends only on
        the board, the rules and that budget, and it is the one that `solve` gives.
        """
        limit = checks.integer("nodes", nodes, 0)
        _, stack = self._checked(boards)
        threads = min(self.threads, len(stack))
        # Some boards cost far more than others, so each thread takes many small parts.
        parts = np.array_split(stack, min(_PARTS * threads, len(stack))) if threads > 1 else [stack]

        def decide_part(part: Board, should_stop: Callable[[], bool]) -> Decided:
            return decide(part, self.rules, limit, should_stop)

        decided = list(in_order(decide_part, parts, max(threads, 1)))
        self.nodes += sum(part.nodes for part in decided)
        return np.concatenate([part.verdicts for part in decided])

    def hide(self, boards: ArrayLike) -> Board:
        """Turns each board's covered tiles into `HIDDEN`, as `hidden=True` shows them."""
        seen = self._checked(boards)[1].copy()
        hide_in_place(seen, self.rules)
        return seen

    def hidden_counts(self, boards: ArrayLike) -> NDArray[np.int16]:
        """Counts the tiles that `hide` turns face down: entry k of a board's row is for kind k."""
        _, stack = self._checked(boards)
        return hide_in_place(stack.copy(), self.rules, int(stack.max(initial=0)))

    def sample(
        self, seen: ArrayLike, hidden_counts: ArrayLike, count: int, seed: Seed = 0
    ) -> Board:
        """Draws whole boards that fit what is seen of them: (boards, count, rows, cols).

        They are uniform among the boards that fit. Where that takes too many tries, as with many
        tiles of a kind, they fit but are not uniform. A ValueError says if none was found.
        """
        count = checks.integer("count", count, 0, _MOST_GAMES)
        stack = checked_stack("seen", seen, HIDDEN)
        return samples_of(stack, hidden_counts, count, self.rules, _generator(seed)._state)

    def expand_seen(self, seen: ArrayLike, *, among: ArrayLike | None = None) -> Children:
        """Makes the children of boards with hidden tiles, before any tile is turned up.

        `legal_count` counts only the pairs of face-up tiles, so 0 need not mean a dead end.
        """
        stack = checked_stack("seen", seen, HIDDEN)
        children = self._children(workspace(stack.shape[1:], self.rules), stack, among, False)
        tiles = ((stack > EMPTY) | (stack == HIDDEN)).sum(axis=(1, 2))
        return children._replace(pairs_left=tiles[children.parent] // 2 - 1)

    def playouts(self, boards: ArrayLike, games: int, seed: Seed = 0) -> NDArray[np.int16]:
        """Plays random games from each board, and returns the pairs left, (boards, games)."""
        return self.play_randomly(boards, games, seed, stop_at_win=False).pairs_left

    def first_win(self, boards: ArrayLike, games: int, seed: Seed = 0) -> tuple[int, Integers]:
        """Plays random games until one wins. Returns the row of its board and its actions, or -1
        and no actions.

        The boards take turns, and each plays at most `games` games.
        """
        stack = checked_stack("boards", boards)
        games = checks.integer("games", games, 0, _MOST_GAMES)
        generator = _generator(seed)
        at_once = _GAMES_AT_ONCE // max(len(stack), 1) or 1
        for played in range(0, games or 1, at_once):  # so that memory does not grow with `games`
            some = min(at_once, games - played)
            winner, actions, _ = self.play_randomly(stack, some, generator, stop_at_win=True)
            if winner >= 0 or not len(stack):
                break
        return winner, actions

    def play_randomly(
        self, boards: ArrayLike, games: int, seed: Seed, stop_at_win: bool
    ) -> _Playouts:
        """Plays the random games of `playouts` and `first_win`. The boards take turns."""
        storage, stack = self._checked(boards)
        games = checks.integer("games", games, 0, _MOST_GAMES)
        checks.array_bytes("the result", 2 * len(stack) * games, _FEWER)
        state = _generator(seed)._state
        left = np.full((len(stack), games), -1, np.int16)
        actions = np.empty(storage.cells.shape[1] // 2, np.int64)
        done = 0
        while done < left.size:
            done, moves, won = run_playouts(storage, state, stack, done, left, actions, stop_at_win)
            self.nodes += moves
            if won:
                winner = (done - 1) % len(stack)
                return _Playouts(winner, actions[: (stack[winner] > EMPTY).sum() // 2], left)
        return _Playouts(-1, actions[:0], left)

    def cost(self, boards: ArrayLike) -> Integers:
        """Estimates what a node costs on each board, in units of a few nanoseconds."""
        stack = checked_stack("boards", boards, HIDDEN)
        costs = [node_cost(each.size, same_kind_pairs(each), self.rules) for each in stack]
        return np.array(costs, np.int64)

    def keys(self, boards: ArrayLike) -> NDArray[np.uint64]:
        """Hashes each board, for a table of seen positions. Renaming kinds keeps the key."""
        return keys_of(self._checked(boards)[1])

    def symmetries(self, shape: tuple[int, int]) -> tuple[str, ...]:
        """Names the mirrors under which boards of this shape play the same, for `mirror`.

        They are among "left_right", "up_down", "half_turn", "transpose", "anti_transpose",
        "turn_left" and "turn_right".
        """
        return tuple(symmetries(checks.shape("shape", shape), self.rules))

    def mirror(self, boards: ArrayLike, actions: ArrayLike, way: str) -> tuple[Board, Integers]:
        """Mirrors boards and their actions in one of the `symmetries`. An action of -1 stays."""
        _, stack = self._checked(boards)
        count, rows, cols = stack.shape
        allowed = symmetries((rows, cols), self.rules)
        if not isinstance(way, str) or way not in allowed:
            raise ValueError(
                f"way is {checks.shown(way)}, but {rows}x{cols} boards with "
                f"gravity={self.rules.gravity!r} allow {', '.join(allowed) or 'no mirroring'}"
            )
        given = checks.integers("actions", actions)
        checks.within("actions", given, -1, count_actions(stack.shape) - 1)
        targets = np.argsort(allowed[way])
        first, second = (targets[np.append(cells, 0)[given]] for cells in action_cells(rows * cols))
        mirrored = stack.reshape(count, rows * cols)[:, allowed[way]].reshape(stack.shape)
        return mirrored, np.where(given < 0, -1, action_number(first, second, rows * cols))


def checked_stack(name: str, boards: ArrayLike, lowest: int = WALL) -> Board:
    if isinstance(boards, np.ndarray):
        if boards.ndim == 2:
            raise ValueError(f"{name} must be a 3-D stack; for one board, pass board[None]")
        checks.array_bytes(name, boards.size, _FEWER)
    return checks.byte_stack(name, checks.grids(name, boards, (3,), True, lowest))


def _generator(seed: Seed) -> Generator:
    if isinstance(seed, np.random.Generator):
        seed = int(seed.integers(2**63))
    return seed if isinstance(seed, Generator) else Generator(seed)


def are_among(parents: Array, actions: Array, among: ArrayLike, shape: tuple[int, ...]) -> Array:
    table = checks.integers("among", among)
    span = count_actions(shape) + 1
    if table.ndim != 2 or len(table) != shape[0]:
        raise ValueError(f"among must have a row for each of {shape[0]} boards, got {table.shape}")
    checks.within("among", table, -1, span - 2)
    wanted = np.append(np.sort(table) + span * np.arange(len(table))[:, None], span * len(table))
    made = actions + span * parents
    return wanted[np.searchsorted(wanted, made)] == made
