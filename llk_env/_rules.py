"""The settings that say which pairs link and how tiles fall."""

from dataclasses import dataclass

from llk_env import _checks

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


@dataclass(frozen=True)
class Rules:
    """Which pairs link, and how tiles fall after a move.

    Attributes:
        max_turns: The most turns that a path may take, from 0.
        border: Whether a path may use a one-cell ring around the board.
        gravity: One of `GRAVITY_MODES`.
    """

    __module__ = "llk_env"  # so that pickles name the public path

    max_turns: int = 2
    border: bool = True
    gravity: str = "none"

    def __post_init__(self) -> None:
        object.__setattr__(self, "max_turns", _checks.integer("max_turns", self.max_turns, 0))
        object.__setattr__(self, "border", _checks.boolean("border", self.border))
        object.__setattr__(self, "gravity", _checks.choice("gravity", self.gravity, GRAVITY_MODES))


def rules_or_default(rules: Rules | None) -> Rules:
    if rules is None:
        return Rules()
    if not isinstance(rules, Rules):
        raise TypeError(f"rules must be a Rules or None, got {_checks.shown(rules)}")
    return rules
