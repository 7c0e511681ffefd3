"""95% intervals for a clear rate, and for the difference of two on the same boards."""

import math
from collections.abc import Sequence

_Z = 1.959963984540054


def wilson(wins: int, games: int) -> tuple[float, float]:
    centre = wins + _Z**2 / 2
    spread = _Z * math.sqrt(wins * (games - wins) / games + _Z**2 / 4)
    low, high = ((centre + sign * spread) / (games + _Z**2) for sign in (-1, 1))
    return 0.0 if wins == 0 else low, 1.0 if wins == games else high


def paired_difference(
    ours: Sequence[bool], theirs: Sequence[bool]
) -> tuple[float, tuple[float, float]]:
    """The difference of two clear rates, with Agresti and Min's interval for matched pairs.

    Half a game is added to each of the four outcomes, so the interval keeps a width when the
    policies never differ.
    """
    gained = sum(a and not b for a, b in zip(ours, theirs, strict=True))
    lost = sum(b and not a for a, b in zip(ours, theirs, strict=True))
    games = len(ours) + 2
    centre = (gained - lost) / games
    spread = _Z * math.sqrt(gained + lost + 1 - (gained - lost) ** 2 / games) / games
    return (gained - lost) / len(ours), (max(centre - spread, -1.0), min(centre + spread, 1.0))
