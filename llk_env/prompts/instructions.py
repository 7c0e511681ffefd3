"""A task's rules in words, for a prompt."""

from llk_env.core.gravity import SWEEPS
from llk_env.tasks.task import Task

_IN_A_PICTURE = "pictures", "a dark green square", "Grey brick", "A blue lattice"
_HIDDEN = (
    "is a tile that lies face down, and cannot be removed. A tile is face up only while an "
    "empty cell or an equal tile is directly above, below or beside it."
)


def instructions_for(task: Task, has_walls: bool, pictured: bool = False) -> str:
    """Writes a task's rules for a prompt. With `pictured`, the board is only a picture."""
    rows, cols = task.shape
    rules = task.rules
    obstacles = "tiles or walls" if has_walls else "other tiles"
    turns = {0: "may not turn", 1: "may turn at most once", 2: "may turn at most twice"}
    tiles, empty, wall, hidden = _IN_A_PICTURE if pictured else ("symbols", ".", "#", "?")
    legend = f"Equal {tiles} are equal tiles, and {empty} is an empty cell."
    falling = _falling(task)
    if has_walls:
        legend += f" {wall} is a wall, which never moves and cannot be removed."
        falling += " Walls stop them." if rules.moves_tiles else ""
    lines = [
        "You are playing LianLianKan. Clear the board by removing two equal tiles at a time.",
        f"The board has {rows} rows, numbered 0 to {rows - 1} from the top, and {cols} columns, "
        f"numbered 0 to {cols - 1} from the left. A cell is written (row, column).",
        legend,
        "Two equal tiles can be removed if a path of horizontal and vertical steps joins them. "
        f"The path may not cross {obstacles}, and "
        f"{turns.get(rules.max_turns, f'may turn at most {rules.max_turns} times')}. "
        "Equal tiles side by side can always be removed.",
        "The path may also use a ring of empty cells just outside the board."
        if rules.border
        else "The path must stay on the board.",
        f"{hidden} {_HIDDEN}" if task.hidden else None,
        falling,
        _dead_end(task.shuffles),
        "An illegal move loses the game."
        if task.on_illegal == "terminate"
        else f"An illegal move changes nothing, but {task.max_illegal} of them end the game.",
        "Choose one pair. End your reply with its two cells in this form: "
        "<answer>(row, column), (row, column)</answer>",
    ]
    return "\n".join(filter(None, lines))


def _falling(task: Task) -> str:
    if not task.rules.moves_tiles:
        return "Tiles stay where they are after a move."
    rows, cols = task.shape
    parts = {
        "top": ("row", range(rows // 2)),
        "bottom": ("row", range(rows // 2, rows)),
        "left": ("column", range(cols // 2)),
        "right": ("column", range(cols // 2, cols)),
    }
    sweeps = []
    for part, direction in SWEEPS[task.rules.gravity]:
        if part == "all":
            sweeps.append(f"all tiles slide {direction} as far as they can")
        elif lines := parts[part][1]:
            name = parts[part][0]
            span = f"{name}s {lines[0]} to {lines[-1]}" if len(lines) > 1 else f"{name} {lines[0]}"
            sweeps.append(f"within {span}, tiles slide {direction} as far as they can")
    return f"After each move, {'; then '.join(sweeps)}."


def _dead_end(shuffles: int) -> str:
    if not shuffles:
        return "If tiles are left but no pair can be removed, you lose."
    times = "once" if shuffles == 1 else f"up to {shuffles} times"
    return (
        f"If tiles are left but no pair can be removed, they are shuffled, {times} in a game. "
        "If no shuffle is left, or none can help, you lose."
    )
