"""The rules for one board, in JAX. Paths turn at most twice.

A position is a board and its `pairs`, shape (2, slots): the cell numbers of every two tiles of a
kind, or -1 in a slot that is not in use. No move adds a pair, so the number of slots is fixed.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from llk_env._core.actions import action_cells
from llk_env._core.rules import Rules, sweep_lanes
from llk_env._core.types import EMPTY, WALL

LONGEST_SIDE = 30  # a line and its ring fill a 32-bit mask
NO_CELL = -1


class Position(NamedTuple):
    board: Array  # int8, (rows, cols)
    pairs: Array  # int16, (2, slots)


def position_of(board: Array, slots: int) -> Position:
    cells, ends = board.ravel(), np.array(action_cells(board.size), np.int16)
    alike = (cells[ends[0]] == cells[ends[1]]) & (cells[ends[0]] > EMPTY)
    (actions,) = jnp.nonzero(alike, size=slots, fill_value=-1)
    return Position(board, jnp.where(actions < 0, NO_CELL, jnp.asarray(ends)[:, actions]))


def _bit(place: Array) -> Array:
    return jnp.uint32(1) << place.astype(jnp.uint32)


def _line_masks(marked: Array) -> Array:
    """Each row of a boolean array as the bits of one integer."""
    return (marked * _bit(jnp.arange(marked.shape[1]))).sum(axis=1, dtype=jnp.uint32)


def _reach(blocked: Array, place: Array) -> Array:
    """The places seen from `place` along a line, itself included.

    blocked  1 0 0 1 0 1 1
    place          ^
    reach    0 1 1 1 1 0 0
    """
    before, after = blocked & (_bit(place) - 1), blocked & -(_bit(place) << 1)
    return (after & -after) - _bit(32 - lax.clz(before))


def _cross(rows: Array, reaches: Array, cols: Array) -> Array:
    """Whether two tiles both see, along their columns, a row that is clear between them."""
    from_the_first = (_bit(cols[0]) - 1) ^ (_bit(cols[1]) - 1)
    between = from_the_first & (from_the_first << 1)
    clear = sum(((row & between) == 0).astype(jnp.uint32) << at for at, row in enumerate(rows))
    return (clear & reaches[0] & reaches[1]) != 0


def links(board: Array, pairs: Array, rules: Rules) -> Array:
    """Whether a path joins each pair of cells. Kinds play no part."""
    blocked = jnp.pad(board != EMPTY, 1, constant_values=not rules.border)
    row_bits, col_bits = _line_masks(blocked), _line_masks(blocked.T)
    cells = jnp.maximum(pairs, 0).astype(jnp.uint32)
    rows, cols = cells // board.shape[1] + 1, cells % board.shape[1] + 1
    by_a_row = _cross(row_bits, _reach(_pick(col_bits, cols), rows), cols)
    by_a_col = _cross(col_bits, _reach(_pick(row_bits, rows), cols), rows)
    return (by_a_row | by_a_col) & (pairs[0] != NO_CELL)


def _pick(values: Array, places: Array) -> Array:
    """`values[places]`. For a few values, comparing is quicker than gathering."""
    return jnp.asarray(sum(jnp.where(places == at, value, 0) for at, value in enumerate(values)))


def legal_actions(position: Position, rules: Rules) -> Array:
    """The action of each slot, or -1 if it is not legal."""
    one, other = position.pairs.astype(jnp.int32)
    low, high = jnp.minimum(one, other), jnp.maximum(one, other)
    actions = (low * (2 * position.board.size - low - 1) >> 1) + high - low - 1
    return jnp.where(links(*position, rules), actions, -1)


def _followed(pairs: Array, destinations: Array) -> Array:
    """The pairs, once each cell's tile has gone to its destination."""
    cells = jnp.maximum(pairs, 0).astype(jnp.uint32)
    moved = destinations.ravel().astype(jnp.int16).at[cells].get(mode="promise_in_bounds")
    return jnp.where(pairs == NO_CELL, NO_CELL, moved)


def _slides(shape: tuple[int, ...], rules: Rules) -> list[tuple[bool, np.ndarray]]:
    """Gravity, axis by axis: whether it is vertical, and each cell's lane ahead, as bits."""
    stages: dict[bool, np.ndarray] = {}
    for lanes in sweep_lanes(shape, rules):
        rows, cols = np.divmod(lanes, shape[1])
        is_vertical = bool(cols[0, 0] == cols[0, 1])
        bits = 1 << (rows if is_vertical else cols)
        ahead = stages.setdefault(is_vertical, np.zeros(shape, np.uint32))
        ahead[rows, cols] = np.cumsum(bits, axis=1) - bits
    return list(stages.items())


def _slide_along_rows(board: Array, ahead: np.ndarray) -> tuple[Array, Array]:
    """A tile moves as many cells as there are holes ahead of it, up to the next wall."""
    cols = jnp.arange(board.shape[1])
    before_a_wall = _reach(_line_masks(board == WALL)[:, None], cols)
    holes = lax.population_count(_line_masks(board == EMPTY)[:, None] & before_a_wall & ahead)
    steps = holes.astype(jnp.int16) * jnp.where(ahead > _bit(cols), 1, -1) * (board > EMPTY)
    rows = jnp.arange(board.shape[0])[:, None]
    return jnp.zeros_like(board).at[rows, cols + steps].add(board, mode="promise_in_bounds"), steps


def take(position: Position, slot: Array, rules: Rules) -> Position:
    """Removes the pair in a slot, and lets the tiles fall."""
    board, pairs = position
    (a, b), cols = pairs[:, slot], board.shape[1]
    cells = jnp.arange(board.size).reshape(board.shape)
    board = jnp.where((cells == a) | (cells == b), EMPTY, board)
    gone = (pairs == a) | (pairs == b)
    pairs = jnp.where(gone[0] | gone[1], NO_CELL, pairs)
    for is_vertical, ahead in _slides(board.shape, rules):
        if is_vertical:
            board, steps = (each.T for each in _slide_along_rows(board.T, ahead.T))
        else:
            board, steps = _slide_along_rows(board, ahead)
        pairs = _followed(pairs, cells + steps * (cols if is_vertical else 1))
    return Position(board, pairs)


def shuffle_can_help(board: Array, rules: Rules, wanted: Array) -> Array:
    """Whether any two tiles link, whatever their kinds. False, with no work, if not `wanted`."""
    tiles, cells = board.ravel() > EMPTY, jnp.arange(board.size)

    def try_next_tile(search: tuple[Array, Array]) -> tuple[Array, Array]:
        untried, _ = search
        first = untried.argmax()
        untried = untried & (cells != first)
        pairs = jnp.stack([jnp.full_like(cells, first), cells])
        return untried, (links(board, pairs, rules) & untried).any()

    search = tiles & wanted, jnp.bool(False)
    return lax.while_loop(lambda each: each[0].any() & ~each[1], try_next_tile, search)[1]


def _permuted(position: Position, key: Array) -> Position:
    cells, numbers = position.board.ravel(), jnp.arange(position.board.size)
    tiles = cells > EMPTY
    lots = jnp.where(tiles, jax.random.bits(key, cells.shape, jnp.uint32) >> 1, jnp.uint32(2**31))
    drawn = jnp.argsort(lots)  # the tiles' cells in a random order, and then the others
    destinations = jnp.where(tiles, drawn[jnp.cumsum(tiles) - 1], numbers)
    board = cells.at[destinations].set(cells, unique_indices=True).reshape(position.board.shape)
    return Position(board, _followed(position.pairs, destinations))


def scrambled(
    position: Position, legal: Array, key: Array, rules: Rules, wanted: Array
) -> tuple[Position, Array]:
    """Uniform among the arrangements with a legal pair, and their legal actions.

    Unless it is `wanted`, nothing changes. Want it only if `shuffle_can_help`, or it never ends.
    """

    def try_again(
        attempt: tuple[Array, Array, Position, Array],
    ) -> tuple[Array, Array, Position, Array]:
        key, draw = jax.random.split(attempt[1])
        mixed = _permuted(attempt[2], draw)
        actions = legal_actions(mixed, rules)
        return (actions < 0).all(), key, mixed, actions

    return lax.while_loop(lambda each: each[0], try_again, (wanted, key, position, legal))[2:]
