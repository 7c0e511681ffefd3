"""The definition of a link, in plain Python. The compiled code is tested against it."""

from collections import deque
from collections.abc import Sequence

from numpy.typing import ArrayLike

from llk_env.core import checks
from llk_env.core.rules import Rules, rules_or_default
from llk_env.core.types import EMPTY, Cell

Direction = tuple[int, int]
Node = tuple[Cell, Direction]
DIRECTIONS: tuple[Direction, ...] = ((-1, 0), (0, 1), (1, 0), (0, -1))


def find_path(
    board: ArrayLike,
    a: Sequence[int],
    b: Sequence[int],
    rules: Rules | None = None,
    method: str = "bfs",
) -> list[Cell] | None:
    """The path `[a, corners..., b]` that links two tiles, or None if they do not link.

    The ring is row -1, row `rows`, column -1 and column `cols`. With `method="bfs"` the path has
    the fewest turns and, among those, is the shortest. `method="dfs"` gives any valid path.
    """
    grid = checks.grids("board", board)
    start, goal = checks.cell("a", a, grid.shape), checks.cell("b", b, grid.shape)
    rules = rules_or_default(rules)
    method = checks.choice("method", method, ("bfs", "dfs"))
    if start == goal or grid[start] <= EMPTY or grid[start] != grid[goal]:
        return None

    rows, cols = grid.shape
    values = grid.tolist()
    ring = int(rules.border)
    passable = {goal} | {
        (row, col)
        for row in range(-ring, rows + ring)
        for col in range(-ring, cols + ring)
        if not (0 <= row < rows and 0 <= col < cols) or values[row][col] == EMPTY
    }
    search = _breadth_first if method == "bfs" else _depth_first
    steps = search(passable, start, goal, rules.max_turns)
    return None if steps is None else _ends_and_corners(steps)


def _ahead(cell: Cell, direction: Direction) -> Cell:
    return cell[0] + direction[0], cell[1] + direction[1]


def _sideways(direction: Direction) -> tuple[Direction, Direction]:
    down, right = direction
    return (right, down), (-right, -down)


def _breadth_first(
    passable: set[Cell], start: Cell, goal: Cell, max_turns: int
) -> list[Cell] | None:
    """Searches one layer for each number of turns, and each layer in order of length.

    A node is a cell with the direction of arrival: the first path to reach a cell may face the
    wrong way, and must not shut out a later one that can go straight on.
    """
    parents: dict[Node, Node | None] = {}
    Entry = tuple[int, Node, Node | None]  # the length so far, the node, its parent
    turned: deque[Entry] = deque((1, (_ahead(start, way), way), None) for way in DIRECTIONS)
    turns = 0
    while turned and turns <= max_turns:
        entering = turned
        turned = deque()
        straight: deque[Entry] = deque()
        while entering or straight:
            # Both queues are in order of length, so the shortest entry heads one of them.
            shorter = min(filter(None, (entering, straight)), key=lambda queue: queue[0][0])
            length, node, parent = shorter.popleft()
            cell, direction = node
            if cell not in passable or node in parents:
                continue
            parents[node] = parent
            if cell == goal:
                return [start, *_cells_leading_to(node, parents)]
            straight.append((length + 1, (_ahead(cell, direction), direction), node))
            turned.extend(
                (length + 1, (_ahead(cell, way), way), node) for way in _sideways(direction)
            )
        turns += 1
    return None


def _cells_leading_to(last: Node, parents: dict[Node, Node | None]) -> list[Cell]:
    cells = []
    node: Node | None = last
    while node is not None:
        cells.append(node[0])
        node = parents[node]
    return cells[::-1]


def _depth_first(passable: set[Cell], start: Cell, goal: Cell, max_turns: int) -> list[Cell] | None:
    """Walks on with a direction and the turns left; an explicit stack, as paths can be long."""
    # A winding walk can spend turns forever; no path needs more than one for each cell.
    budget = min(max_turns, len(passable))
    most_turns_left: dict[Node, int] = {}
    path = [start]
    stack = [(1, _ahead(start, way), way, budget) for way in DIRECTIONS]
    while stack:
        depth, cell, direction, turns_left = stack.pop()
        if cell not in passable or most_turns_left.get((cell, direction), -1) >= turns_left:
            continue
        del path[depth:]
        if cell in path:
            continue
        path.append(cell)
        if cell == goal:
            return path
        # With turns to spare for any path, a second visit can find nothing new.
        most_turns_left[cell, direction] = budget if budget == len(passable) else turns_left
        if turns_left:
            stack += [
                (depth + 1, _ahead(cell, way), way, turns_left - 1) for way in _sideways(direction)
            ]
        stack.append((depth + 1, _ahead(cell, direction), direction, turns_left))
    return None


def _ends_and_corners(steps: list[Cell]) -> list[Cell]:
    corners = [
        cell
        for before, cell, after in zip(steps, steps[1:], steps[2:], strict=False)
        if before[0] != after[0] and before[1] != after[1]
    ]
    return [steps[0], *corners, steps[-1]]
