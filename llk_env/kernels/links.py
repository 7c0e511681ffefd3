"""The link rule: which pairs of cells a path joins."""

from llk_env.kernels.board import LINES, BoardView, fill, lines_of, unpack
from llk_env.kernels.jit import Pointer, expanded, helper, inlined
from llk_env.kernels.lines import COLS, ROWS, clear_lines, stage_lines
from llk_env.kernels.primitives import leading_zeros, start_of, trailing_zeros


@inlined
def reach(blocked: int, place: int) -> int:
    """Finds the places seen from `place` along a line, itself included.

    blocked  1 0 0 1 0 1 1
    place          ^
    reach    0 1 1 1 1 0 0
    """
    above, below = blocked & (-2 << place), blocked & ((1 << place) - 1)
    return (above & -above) - (1 << (64 - leading_zeros(below)))


@inlined
def measure_reach(board: BoardView, cell: int) -> None:
    row, col = lines_of(board, cell)
    board.row_reach[cell] = reach(board.row_bits[row], col)
    board.col_reach[cell] = reach(board.col_bits[col], row)


@expanded
def keep_linked(board: BoardView, pairs: Pointer, count: int, linked: Pointer) -> int:
    """Copies the pairs that link into `linked`, in order, and counts them. Kinds play no part."""
    if board.grid.max_turns == 2:
        return _keep_linked_in_two_turns(board, pairs, count, linked)
    return _keep_linked_by_floods(board, pairs, count, linked)


@helper
def _keep_linked_by_floods(board: BoardView, pairs: Pointer, count: int, linked: Pointer) -> int:
    found, flooded = 0, -1
    for index in range(count):
        a, b = unpack(pairs[index])
        if a != flooded:
            flood(board, a)
            flooded = a
        linked[found] = pairs[index]
        found += is_flooded(board, b)
    return found


@inlined
def _between(before: Pointer, a: int, b: int) -> int:
    """Sets a bit for each line strictly between those of two cells."""
    from_the_first = before[a] ^ before[b]
    return from_the_first & from_the_first << 1


@helper
def _keep_linked_in_two_turns(board: BoardView, pairs: Pointer, count: int, linked: Pointer) -> int:
    """Keeps the pairs that both see a row that is clear between their columns, or vice versa.

    . +---+ .     The row on top lies in the column reach of A and of B,
    x | x | x     and no column between them blocks it.
    x A x | x
    x x x B x
    """
    grid, scratch, width, found = board.grid, board.scratch, board.grid.line_width, 0
    stage_lines(board, ROWS, board.row_bits, grid.rows + 2)
    stage_lines(board, COLS, board.col_bits, grid.cols + 2)
    # Most pairs see no line in common, which is quicker to tell. No loop here has a branch.
    hopeful = 0
    for index in range(count):
        pair = pairs[index]
        a, b = unpack(pair)
        common = board.col_reach[a] & board.col_reach[b] | board.row_reach[a] & board.row_reach[b]
        linked[hopeful] = pair
        hopeful += common != 0
    rows_before, cols_before = start_of(grid.rows_before), start_of(grid.cols_before)
    for index in range(hopeful):
        pair = linked[index]
        a, b = unpack(pair)
        rows = clear_lines(scratch, width, ROWS, _between(cols_before, a, b))
        cols = clear_lines(scratch, width, COLS, _between(rows_before, a, b))
        rows &= board.col_reach[a] & board.col_reach[b]
        cols &= board.row_reach[a] & board.row_reach[b]
        linked[found] = pair
        found += (rows | cols) != 0
    return found


@helper
def flood(board: BoardView, cell: int) -> None:
    """Marks, for `is_flooded`, every cell at which a path from `cell` can end.

    It sweeps whole runs of free places, one turn at a time. Rows are lines 0 to 63 and columns
    lines 64 to 127; a queue entry is a line and a place on it.
    """
    swept, touched = start_of(board.scratch.swept), start_of(board.scratch.touched)
    queue = start_of(board.scratch.queue)
    fill(swept, 0, 2 * LINES)
    fill(touched, 0, 2 * LINES)
    row, col = lines_of(board, cell)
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
def is_flooded(board: BoardView, cell: int) -> int:
    row, col = lines_of(board, cell)
    touched = start_of(board.scratch.touched)
    return (touched[row] >> col | touched[LINES + col] >> row) & 1
