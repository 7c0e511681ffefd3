"""The link rule: which pairs of cells a path joins."""

from llk_env._kernels.board import LINES, Board, fill, unpack
from llk_env._kernels.jit import Pointer, helper, inlined, pasted
from llk_env._kernels.primitives import leading_zeros, start_of, trailing_zeros


@inlined
def reach(blocked: int, place: int) -> int:
    """The places seen from `place` along a line, itself included.

    blocked  1 0 0 1 0 1 1
    place          ^
    reach    0 1 1 1 1 0 0
    """
    above = blocked >> (place + 1) << (place + 1)
    below = blocked & ((1 << place) - 1)
    return (above & -above) - (1 << (64 - leading_zeros(below)))


@inlined
def measure_reach(board: Board, cell: int) -> None:
    row, col = board.grid.row_line[cell], board.grid.col_line[cell]
    board.row_reach[cell] = reach(board.row_bits[row], col)
    board.col_reach[cell] = reach(board.col_bits[col], row)


@pasted
def keep_linked(board: Board, pairs: Pointer, count: int, linked: Pointer) -> int:
    """Copies the pairs that link into `linked`, in order, and counts them. Kinds play no part."""
    if board.grid.max_turns == 2:
        return _keep_linked_in_two_turns(board, pairs, count, linked)
    return _keep_linked_by_floods(board, pairs, count, linked)


@helper
def _keep_linked_by_floods(board: Board, pairs: Pointer, count: int, linked: Pointer) -> int:
    found, flooded = 0, -1
    for index in range(count):
        a, b = unpack(pairs[index])
        if a != flooded:
            flood(board, a)
            flooded = a
        linked[found] = pairs[index]
        found += is_flooded(board, b)
    return found


@helper
def _keep_linked_in_two_turns(board: Board, pairs: Pointer, count: int, linked: Pointer) -> int:
    """Two tiles link when both see some row that is clear between their columns, or vice versa.

    . +---+ .     The row on top lies in the column reach of A and of B,
    x | x | x     and no column between them blocks it.
    x A x | x
    x x x B x

    What is clear between two lines stands in a table, at the sum of the lines' `MARKS`.
    """
    marks, cell_marks = start_of(board.grid.marks), start_of(board.grid.cell_marks)
    between_rows = start_of(board.scratch.between_rows)
    between_cols = start_of(board.scratch.between_cols)
    _tabulate_gaps(board.row_bits, board.grid.rows, marks, between_rows)
    _tabulate_gaps(board.col_bits, board.grid.cols, marks, between_cols)
    found = 0
    for first in range(0, count, 63):
        # Verdicts gather as bits, so that the loop has neither a branch nor a store to wait for.
        verdicts = 0
        index = min(first + 63, count)
        while index > first:
            index -= 1
            a, b = unpack(pairs[index])
            row_gap, col_gap = unpack(cell_marks[a] + cell_marks[b])
            crossing_rows = board.col_reach[a] & board.col_reach[b] & between_cols[col_gap]
            crossing_cols = board.row_reach[a] & board.row_reach[b] & between_rows[row_gap]
            verdicts += verdicts + ((crossing_rows | crossing_cols) != 0)
        while verdicts:
            linked[found] = pairs[first + trailing_zeros(verdicts)]
            found += 1
            verdicts &= verdicts - 1
    return found


@helper
def _tabulate_gaps(bits: Pointer, lines: int, marks: Pointer, between: Pointer) -> None:
    """For any two lines, the places that are free in every line strictly between them.

    Each turn of the outer loop serves two first lines, which halves the inner loop's overhead.
    """
    for first in range(1, lines + 1, 2):
        one, two = marks[first], marks[first + 1]
        between[one + one] = between[one + two] = between[two + two] = -1
        free_in_second, free = ~bits[first + 1], -1
        last = first + 2
        while last <= lines:
            mark, blocked = marks[last], bits[last]
            between[one + mark] = free & free_in_second
            between[two + mark] = free
            free &= ~blocked
            last += 1


@helper
def flood(board: Board, cell: int) -> None:
    """Marks, for `is_flooded`, every cell at which a path from `cell` can end.

    It sweeps whole runs of free places, one turn at a time. Rows are lines 0 to 63 and columns
    lines 64 to 127; a queue entry is a line and a place on it.
    """
    swept, touched = start_of(board.scratch.swept), start_of(board.scratch.touched)
    queue = start_of(board.scratch.queue)
    fill(swept, 0, 2 * LINES)
    fill(touched, 0, 2 * LINES)
    row, col = board.grid.row_line[cell], board.grid.col_line[cell]
    queue[0] = row * LINES + col
    queue[1] = (LINES + col) * LINES + row
    done, queued, turns = 0, 2, 0
    while done < queued:
        layer_end = queued
        for entry in range(done, layer_end):
            line, place = queue[entry] >> 6, queue[entry] & 63
            if swept[line] >> place & 1:
                continue
            is_row = line < LINES
            run = reach(board.row_bits[line] if is_row else board.col_bits[line - LINES], place)
            swept[line] |= run
            touched[line] |= run | run << 1 | run >> 1
            corners = run & ~(1 << place) if turns < board.grid.max_turns else 0
            while corners:
                crossing = trailing_zeros(corners) + (LINES if is_row else 0)
                queue[queued] = crossing * LINES + (line & 63)
                queued += 1
                corners &= corners - 1
        done = layer_end
        turns += 1


@inlined
def is_flooded(board: Board, cell: int) -> int:
    row, col = board.grid.row_line[cell], board.grid.col_line[cell]
    touched = start_of(board.scratch.touched)
    return (touched[row] >> col | touched[LINES + col] >> row) & 1
