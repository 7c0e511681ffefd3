"""The rules for one board, in JAX. Paths turn at most twice.

A position is a board and its `pairs`, shape (2, slots): the cell numbers of every two tiles of a
kind, or -1 in a slot that is not in use. No move adds a pair, so the number of slots is fixed.

Types and ranks are always matched by hand, as JAX's strict modes ask.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from llk_env.core.actions import action_cells
from llk_env.core.gravity import sweep_lanes
from llk_env.core.rules import Rules
from llk_env.core.types import EMPTY, HIDDEN, WALL

LONGEST_SIDE = 30  # a line and its ring fill a 32-bit mask
NO_CELL = -1


class Position(NamedTuple):
    board: Array  # int8, (rows, cols)
    pairs: Array  # int16, (2, slots)


def tied_to(flag: Array, values: Any) -> Any:
    """Marks values as each device's own, since under `shard_map` a loop may carry no others."""
    return jax.tree.map(lambda each: jnp.where(flag, each, each), values)


def position_of(board: Array, slots: int) -> tuple[Position, Array]:
    """Lists a board's same-kind pairs in slots, and says whether those have room for all."""
    cells, ends = board.ravel(), np.array(action_cells(board.size), np.int16)
    alike = (cells[ends[0]] == cells[ends[1]]) & (cells[ends[0]] > EMPTY)
    (actions,) = jnp.nonzero(alike, size=slots, fill_value=-1)
    pairs = jnp.where(actions[None] < 0, NO_CELL, jnp.asarray(ends)[:, actions])
    return Position(board, pairs), alike.sum() <= slots


def _bit(place: Any) -> Array:
    return jnp.uint32(1) << place.astype(jnp.uint32)


def _line_masks(marked: Any) -> Array:
    """Each row of a boolean array as the bits of one integer."""
    bits = _bit(np.arange(marked.shape[1])[None])
    return jnp.where(marked, bits, 0).sum(axis=1, dtype=jnp.uint32)


def _reach(blocked: Array, place: Any) -> Array:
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
    """Returns `values[places]`. For a few values, comparing is quicker than gathering."""
    return jnp.asarray(sum(jnp.where(places == at, value, 0) for at, value in enumerate(values)))


def legal_actions(position: Position, rules: Rules) -> Array:
    """The action of each slot, or -1 if it is not legal."""
    return jnp.where(links(*position, rules), actions_of(position), -1)


def actions_of(position: Position) -> Array:
    one, other = position.pairs.astype(jnp.int32)
    low, high = jnp.minimum(one, other), jnp.maximum(one, other)
    return (low * (2 * position.board.size - low - 1) >> 1) + high - low - 1


def hidden_view(board: Array, kinds: int, rules: Rules) -> tuple[Array, Array]:
    """What is seen with hidden tiles, and how many of each kind lie face down."""
    ringed = jnp.pad(board, 1, constant_values=EMPTY if rules.border else WALL)
    down = board > EMPTY
    for beside in (ringed[:-2, 1:-1], ringed[2:, 1:-1], ringed[1:-1, :-2], ringed[1:-1, 2:]):
        down &= (beside != EMPTY) & (beside != board)
    covered = jnp.where(down, board, WALL).reshape(1, -1)
    counts = (covered == np.arange(kinds + 1).astype(np.int8)[:, None]).sum(1, dtype=jnp.int16)
    return jnp.where(down, HIDDEN, board), counts


def _slides(shape: tuple[int, ...], rules: Rules) -> dict[bool, np.ndarray]:
    """Gravity, by whether it is vertical: the way that each cell's tile goes, as 1, -1 or 0."""
    stages: dict[bool, np.ndarray] = {}
    for lanes in sweep_lanes(shape, rules.gravity):
        head, behind = lanes[0, :2]
        ways = stages.setdefault(bool((head - behind) % shape[1] == 0), np.zeros(shape, np.int8))
        ways.flat[lanes] = np.sign(head - behind)
    return stages


def _landing(lines: list[Array], place: Any) -> Array:
    """Works out where tiles land: as far on as there are holes ahead, up to the next wall."""
    holes, walls, forward = lines
    holes, lower = holes & _reach(walls, place), _bit(place) - 1
    return jnp.where(
        forward & _bit(place) != 0,
        place + lax.population_count(holes & forward & ~lower),
        place - lax.population_count(holes & ~forward & lower),
    )


def _slide_along_rows(
    board: Array, ways: np.ndarray, rows: Array, cols: Array
) -> tuple[Array, Array]:
    """The new board, and the new columns of the tiles that were at `rows` and `cols`.

    Those are worked out from the masks, because a CPU is far slower at looking them up.
    """
    masks = [*map(_line_masks, ((board == EMPTY) & (ways != 0), board == WALL, ways > 0))]
    every_row, every_col = np.indices(board.shape, np.uint32)
    landing = _landing([mask[:, None] for mask in masks], every_col)
    places = jnp.zeros_like(board).at[every_row, jnp.where(board > EMPTY, landing, every_col)]
    slid = places.add(board, mode="promise_in_bounds")
    return slid, _landing([_pick(mask, rows) for mask in masks], cols)


def take(position: Position, chosen: Array, rules: Rules) -> Position:
    """Removes the pair in the one slot that is `chosen`, and lets the tiles fall."""
    board, pairs = position
    (a, b), width = jnp.where(chosen[None], pairs, NO_CELL).max(axis=1), board.shape[1]
    cells = np.arange(board.size, dtype=np.int16).reshape(board.shape)
    board = jnp.where((a == cells) | (b == cells), EMPTY, board)
    gone = (pairs == a) | (pairs == b) | (pairs == NO_CELL)
    if slides := _slides(board.shape, rules):
        rows, cols = jnp.divmod(pairs.astype(jnp.uint32), width)
        for is_vertical, ways in slides.items():
            if is_vertical:
                turned, rows = _slide_along_rows(board.T, ways.T, cols, rows)
                board = turned.T
            else:
                board, cols = _slide_along_rows(board, ways, rows, cols)
        pairs = (rows * width + cols).astype(jnp.int16)
    return Position(board, jnp.where((gone[0] | gone[1])[None], NO_CELL, pairs))


def shuffle_can_help(board: Array, rules: Rules, wanted: Array) -> Array:
    """Whether any two tiles link, whatever their kinds. False, with no work, if not `wanted`."""
    tiles, cells = board.ravel() > EMPTY, jnp.arange(board.size)

    def try_next_tile(search: tuple[Array, Array]) -> tuple[Array, Array]:
        untried, _ = search
        first = untried.argmax()
        untried = untried & (cells != first)
        pairs = jnp.stack([cells * 0 + first, cells])
        return untried, (links(board, pairs, rules) & untried).any()

    search = tiles & wanted, wanted & ~wanted
    return lax.while_loop(lambda each: each[0].any() & ~each[1], try_next_tile, search)[1]


def _argsort(lots: Array) -> Array:
    """Sorts stably, by counting, which for a board's few cells is quicker than a CPU's sort."""
    numbers = jnp.arange(len(lots), dtype=jnp.int32)

    def count(ranks: Array, other: tuple[Array, Array]) -> tuple[Array, None]:
        lot, number = other
        return ranks + (lot < lots + (number < numbers).astype(jnp.uint32)).astype(jnp.int32), None

    ranks, _ = lax.scan(count, (lots * 0).astype(jnp.int32), (lots, numbers), unroll=8)
    return numbers.at[ranks].set(numbers, unique_indices=True, mode="promise_in_bounds")


def _permuted(position: Position, key: Array) -> Position:
    cells, numbers = position.board.ravel(), jnp.arange(position.board.size, dtype=jnp.int32)
    tiles = cells > EMPTY
    lots = jnp.where(tiles, jax.random.bits(key, cells.shape, jnp.uint32) >> 1, jnp.uint32(2**31))
    # The tiles' cells in a random order, and then the others.
    drawn = _argsort(lots)
    destinations = jnp.where(tiles, drawn[jnp.cumsum(tiles, dtype=jnp.int32) - 1], numbers)
    board = cells.at[destinations].set(cells, unique_indices=True).reshape(position.board.shape)
    sources = jnp.maximum(position.pairs, 0).astype(jnp.uint32)
    moved = destinations.astype(jnp.int16).at[sources].get(mode="promise_in_bounds")
    return Position(board, jnp.where(position.pairs == NO_CELL, NO_CELL, moved))


def scrambled(
    position: Position, legal: Array, key: Array, rules: Rules, wanted: Array
) -> tuple[Position, Array]:
    """Shuffles uniformly among the arrangements with a legal pair, and finds the legal actions.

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
