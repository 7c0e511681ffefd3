"""Which filled cells lie around each other, for the network `raw`. It knows no rule of the game."""

from typing import NamedTuple

from llk_env import EMPTY
from llk_env.core.types import MAX_KINDS, Array
from llk_env.kernels.board import fill
from llk_env.kernels.jit import Pointer, inlined, kernel
from llk_env.kernels.primitives import row_at

REACH = 7  # larger distances in rows or columns count as this one
SPAN = 2 * REACH + 1
ABOVE = 9  # the matrix for the cells above, after the nine of a 3x3 window
NONE = -1


class Cells(NamedTuple):
    """An entry for each filled cell."""

    board: Array
    kind: Array
    partners: Array  # the number of other tiles of the same kind
    place: Array  # the cell's number among the cells of all the boards
    next_of_kind: Array  # the next tile of the same kind; the last leads back to the first


class CellBags(NamedTuple):
    partners: Array  # the entries of each tile's partners
    ways: Array  # for each partner, the table row that says where it lies
    partner_offsets: Array


@kernel
def list_cells(boards: Array, cells: Cells, row_of: Array, by_kind: Array) -> None:
    """Makes an entry for each filled cell.

    `row_of` gets each place's entry, or NONE. `by_kind` is scratch space for two numbers a kind.
    """
    size, count = boards.shape[1] * boards.shape[2], 0
    latest, counts = row_at(by_kind, 0), row_at(by_kind, 1)
    for board in range(len(boards)):
        values, first = row_at(boards, board), count
        fill(counts, 0, MAX_KINDS + 1)
        for cell in range(size):
            kind, place = values[cell], board * size + cell
            row_of[place] = NONE if kind == EMPTY else count
            if kind == EMPTY:
                continue
            cells.board[count], cells.kind[count], cells.place[count] = board, kind, place
            cells.next_of_kind[count] = count
            if kind > EMPTY:  # each wall or face-down tile stands alone
                if counts[kind]:
                    cells.next_of_kind[count] = cells.next_of_kind[latest[kind]]
                    cells.next_of_kind[latest[kind]] = count
                latest[kind] = count
                counts[kind] += 1
            count += 1
        for entry in range(first, count):
            cells.partners[entry] = max(counts[max(cells.kind[entry], 0)] - 1, 0)


@inlined
def _step(distance: int) -> int:
    return min(max(distance, -REACH), REACH) + REACH


@kernel
def write_edges(cells: Cells, row_of: Array, lines: Array, edges: Array) -> int:
    """Lists the edges that lead to each filled cell, and returns their number.

    `row_of` has a ring of NONE around each board, and `lines` has each entry's row and column.
    """
    cols, count = row_of.shape[2], 0
    for entry in range(len(cells.kind)):
        grid, row, col = row_at(row_of, cells.board[entry]), lines[0, entry], lines[1, entry]
        for down in range(3):
            for right in range(3):
                other = grid[(row + down) * cols + col + right]
                count += _write_edge(row_at(edges, count), entry, other, down * 3 + right)
        for higher in range(row):
            other = grid[(higher + 1) * cols + col + 1]
            count += _write_edge(row_at(edges, count), entry, other, ABOVE)
    return count


@inlined
def _write_edge(edge: Pointer, entry: int, other: int, matrix: int) -> bool:
    """Writes an edge, and returns whether it is a real one.

    Testing first would cost more than writing, as that branch is hard to predict.
    """
    edge[0], edge[1], edge[2] = entry, other, matrix
    return other != NONE


@kernel
def write_partners(cells: Cells, lines: Array, bags: CellBags) -> None:
    related = bags.partner_offsets[0] = 0
    for entry in range(len(cells.kind)):
        row, col = lines[0, entry], lines[1, entry]
        other, is_last = entry, cells.partners[entry] == 1
        for _ in range(cells.partners[entry]):
            bags.partners[related] = other = cells.next_of_kind[other]
            down, right = _step(lines[0, other] - row), _step(lines[1, other] - col)
            bags.ways[related] = (is_last * SPAN + down) * SPAN + right
            related += 1
        bags.partner_offsets[entry + 1] = related
