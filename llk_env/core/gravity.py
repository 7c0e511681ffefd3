"""The gravity modes. Each is a list of sweeps, from which all else is derived."""

import numpy as np

from llk_env.core.types import Array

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


def sweep_lanes(shape: tuple[int, ...], gravity: str) -> list[Array]:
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
    for name, direction in SWEEPS[gravity]:
        part = parts[name]
        lanes = {"left": part, "right": part[:, ::-1], "up": part.T, "down": part.T[:, ::-1]}
        sweeps.append(lanes[direction])
    return [lanes for lanes in sweeps if len(lanes) and lanes.shape[1] > 1]
