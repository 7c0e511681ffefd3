"""The settings that say which pairs link and how tiles fall."""

from dataclasses import dataclass

from llk_env.core import checks
from llk_env.core.gravity import GRAVITY_MODES, SWEEPS


@dataclass(frozen=True)
class Rules:
    """Which pairs link, and how tiles fall after a move.

    Attributes:
        max_turns: The most turns that a path may take, from 0.
        border: Whether a path may use a one-cell ring around the board.
        gravity: One of `GRAVITY_MODES`.
    """

    __module__ = "llk_env"  # the path that pickles and SB3's zips store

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
