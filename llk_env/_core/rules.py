"""The settings that say which pairs link and how tiles fall."""

from dataclasses import dataclass

import numpy as np

from llk_env._core import checks
from llk_env._core.types import Array
from llk_env.unpickling import pickled_as

# Each sweep packs one part of the board in one direction; a mode runs its sweeps in order.
_SPLIT_VERTICAL = (("top", "up"), ("bottom", "down"))
_SPLIT_HORIZONTAL = (("left", "left"), ("right", "right"))
_CONVERGE_VERTICAL = (("top", "down"), ("bottom", "up"))
_CONVERGE_HORIZONTAL = (("left", "right"), ("right", "left"))
SWEEPS: dict[str, tuple[tuple[str, str], ...]] = {
    "none": (),
    "down": (("all", "down"),),
    "up": (("all", "up"),),
    "left": (("all", "left"),),
    "right": (("all", "right"),),
    "split_vertical": _SPLIT_VERTICAL,
    "split_horizontal": _SPLIT_HORIZONTAL,
    "converge_vertical": _CONVERGE_VERTICAL,
    "converge_horizontal": _CONVERGE_HORIZONTAL,
    "shear_horizontal": (("top", "left"), ("bottom", "right")),
    "shear_vertical": (("left", "down"), ("right", "up")),
    "outward": _SPLIT_HORIZONTAL + _SPLIT_VERTICAL,
    "inward": _CONVERGE_HORIZONTAL + _CONVERGE_VERTICAL,
}
GRAVITY_MODES = tuple(SWEEPS)


@pickled_as("llk_env")
@dataclass(frozen=True)
class Rules:
    """Which pairs link, and how tiles fall after a move.

    Attributes:
        max_turns: The most turns that a path may take, from 0.
        border: Whether a path may use a one-cell ring around the board.
        gravity: One of `GRAVITY_MODES`.
    """

    max_turns: int = 2
    border: bool = True
    gravity: str = "none"

    def __post_init__(self) -> None:
        object.__setattr__(self, "max_turns", checks.integer("max_turns", self.max_turns, 0))
        object.__setattr__(self, "border", checks.boolean("border", self.border))
        object.__setattr__(self, "gravity", checks.choice("gravity", self.gravity, GRAVITY_MODES))

    @property
    def moves_tiles(self) -> bool:
        """Whether a move can shift other tiles. If not, it never blocks a link."""
        return bool(SWEEPS[self.gravity])


_DEFAULT = Rules()


def rules_or_default(rules: Rules | None) -> Rules:
    if rules is None:
        return _DEFAULT
    if not isinstance(rules, Rules):
        raise TypeError(f"rules must be a Rules or None, got {checks.shown(rules)}")
    return rules


def sweep_lanes(shape: tuple[int, ...], rules: Rules) -> list[Array]:
    """For each sweep, its lanes: rows of cell numbers, which pack towards their first cell."""
    rows, cols = shape
    cells = np.arange(rows * cols).reshape(rows, cols)
    parts = {
        "all": cells,
        "top": cells[: rows // 2],
        "bottom": cells[rows // 2 :],
        "left": cells[:, : cols // 2],
        "right": cells[:, cols // 2 :],
    }
    sweeps = []
    for name, direction in SWEEPS[rules.gravity]:
        part = parts[name]
        lanes = {"left": part, "right": part[:, ::-1], "up": part.T, "down": part.T[:, ::-1]}
        sweeps.append(lanes[direction])
    return [lanes for lanes in sweeps if len(lanes) and lanes.shape[1] > 1]
