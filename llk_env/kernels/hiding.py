"""Face-down tiles: which they are, and ways to fill them in."""

from llk_env.core.types import EMPTY, HIDDEN, Array
from llk_env.kernels.board import BoardView, Storage, board_at, copy, fill
from llk_env.kernels.generator import below
from llk_env.kernels.jit import Pointer, Record, helper, inlined, kernel
from llk_env.kernels.primitives import row_at, start_of, trailing_zeros
from llk_env.kernels.vectors import CELL_LANES, equal, greater, load_cells

_UNIFORM_TRIES, _MENDING_ROUNDS = 3000, 3000
_SLICE_WORK = 5_000_000  # tiles placed before the kernel returns, so that Ctrl-C is heard


@helper
def hide(board: BoardView, seen: Pointer, counts: Pointer) -> None:
    """Turns tiles face down in `seen`, a copy of the cells, and adds them to their kinds' counts.

    A tile is face up if a neighbour is empty or of its kind. Each row is a set of bits.
    """
    rows, cols, cells, ring = board.grid.rows, board.grid.cols, board.cells, -board.grid.border
    inside, from_above = (1 << cols) - 1, ring
    for row in range(rows):
        empty = tiles = twins_right = twins_below = empty_below = col = 0
        while col < cols:
            cell = row * cols + col
            here, under = load_cells(cells, cell), load_cells(cells, cell + cols)
            empty |= equal(here, EMPTY) << col
            tiles |= greater(here, EMPTY) << col
            twins_right |= equal(here, load_cells(cells, cell + 1)) << col
            twins_below |= equal(here, under) << col
            empty_below |= equal(under, EMPTY) << col
            col += CELL_LANES
        empty, twins_right = empty & inside, twins_right & inside >> 1
        beside = empty << 1 | empty >> 1 | twins_right | twins_right << 1
        from_below = twins_below | empty_below if row < rows - 1 else ring
        down = tiles & inside & ~(beside | from_above | from_below | ring & (1 | 1 << cols - 1))
        from_above = empty | twins_below
        while down:
            cell = row * cols + trailing_zeros(down)
            seen[cell] = HIDDEN
            counts[cells[cell]] += 1
            down &= down - 1


@kernel
def hide_boards(storage: Storage, boards: Array, counts: Array) -> None:
    """Turns the covered tiles of a stack face down, in place. `counts` starts as zeros."""
    board = board_at(storage, 0)
    for index in range(len(boards)):
        copy(row_at(boards, index), board.cells, board.grid.size)
        hide(board, row_at(boards, index), row_at(counts, index))


@inlined
def _touches_its_kind(grid: Record, cells: Pointer, cell: int) -> int:
    kind, row, col = cells[cell], grid.row_line[cell], grid.col_line[cell]
    across = (col > 1 and cells[cell - 1] == kind) or (col < grid.cols and cells[cell + 1] == kind)
    above = row > 1 and cells[cell - grid.cols] == kind
    return int(across or above or (row < grid.rows and cells[cell + grid.cols] == kind))


@helper
def _fill_in(board: BoardView, owner: Record, count: int) -> tuple[bool, int]:
    """Deals `scratch.kinds` onto the cells `scratch.tiles`, so that no tile touches its kind.

    A shuffle starts again at its first fault, which keeps it uniform. If none passes, the last is
    mended by swaps, which does not. Returns whether it found a way, and the work that it took.
    """
    grid, cells, work = board.grid, board.cells, 0
    places, deck = start_of(board.scratch.tiles), start_of(board.scratch.kinds)
    for tries_left in range(_UNIFORM_TRIES - 1, -1, -1):
        placed = faults = 0
        while placed < count and not (faults and tries_left):
            drawn = placed + below(owner, count - placed)
            deck[placed], deck[drawn] = deck[drawn], deck[placed]
            cells[places[placed]] = deck[placed]
            faults += _touches_its_kind(grid, cells, places[placed])
            placed += 1
        work += placed
        if not faults:
            return True, work
        for index in range(placed if tries_left else 0):
            cells[places[index]] = HIDDEN
    for _ in range(_MENDING_ROUNDS):
        faults, work = 0, work + count
        for index in range(count):
            a, b = places[index], places[below(owner, count)]
            if _touches_its_kind(grid, cells, a):
                faults += 1
                before = 1 + _touches_its_kind(grid, cells, b)
                cells[a], cells[b] = cells[b], cells[a]
                after = _touches_its_kind(grid, cells, a) + _touches_its_kind(grid, cells, b)
                if after > before and below(owner, 16):  # a rare step back leads out of a rut
                    cells[a], cells[b] = cells[b], cells[a]
        if not faults:
            return True, work
    return False, work


@kernel
def draw_samples(
    storage: Storage, generators: Array, seen: Array, counts: Array, first: int, samples: Array
) -> tuple[int, bool]:
    """Fills a stack of samples from `first`, an equal number for each board in turn.

    There is one generator for all the boards, or one for each. Returns the next sample, and
    whether it stopped there because it found no way.
    """
    board, spent = board_at(storage, 0), 0
    places = start_of(board.scratch.tiles)
    for sample in range(first, len(samples)):
        if spent > _SLICE_WORK:
            return sample, False
        index, count = sample // (len(samples) // len(seen)), 0
        copy(row_at(seen, index), board.cells, board.grid.size)
        for cell in range(board.grid.size):
            if board.cells[cell] == HIDDEN:
                places[count] = cell
                count += 1
        count = 0
        for kind in range(counts.shape[1]):
            fill(start_of(board.scratch.kinds[count:]), kind, counts[index, kind])
            count += counts[index, kind]
        found, work = _fill_in(board, generators[index % len(generators)], count)
        if not found:
            return sample, True
        copy(board.cells, row_at(samples, sample), board.grid.size)
        spent += work + board.grid.size
    return len(samples), False
