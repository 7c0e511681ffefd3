"""95% intervals for clear rates and accuracies, for their differences, and for means over ids.

With several runs there are two sources of luck, the seeds and the boards. Each gets a margin of its
own, by Student's t, and margins add as squares (Banerjee's interval). That errs on the wide side.
"""

import functools
import math
from collections.abc import Sequence

import numpy as np

from llk_env.core.types import Array

_Z = 1.959963984540054
_RESAMPLES = 2000
Estimate = tuple[float, tuple[float, float]]  # a value, and its interval


def wilson(wins: float, games: float) -> tuple[float, float]:
    centre = wins + _Z**2 / 2
    spread = _Z * math.sqrt(wins * (games - wins) / games + _Z**2 / 4)
    low, high = ((centre + sign * spread) / (games + _Z**2) for sign in (-1, 1))
    return 0.0 if wins == 0 else low, 1.0 if wins == games else high


def paired_difference(ours: Sequence[bool], theirs: Sequence[bool]) -> Estimate:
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


@functools.cache
def student_t(freedom: int) -> float:
    """Works out the 97.5% point of Student's t.

    With t = sqrt(freedom) * tan(angle), the density is a power of a cosine.
    """
    edges = np.linspace(0, math.pi / 2, 100_001)
    mass = np.cumsum(np.cos((edges[1:] + edges[:-1]) / 2) ** (freedom - 1))
    return math.sqrt(freedom) * math.tan(np.interp(0.95, mass / mass[-1], edges[1:]))


def margin(values: Array) -> Array:
    """Half the interval of the mean along the first axis; 0 for a single value."""
    if (count := len(values)) < 2:
        return np.zeros(values.shape[1:])
    return student_t(count - 1) * values.std(axis=0, ddof=1) / math.sqrt(count)


def _around(value: float, margins: Sequence[float | Array], lowest: float = 0.0) -> Estimate:
    half = math.hypot(*map(float, margins))
    return float(value), (max(float(value) - half, lowest), min(float(value) + half, 1.0))


def _distinct(wins: Array) -> Array:
    """Keeps only one run, if all the runs won exactly the same boards.

    Such runs are no more evidence than one.
    """
    return wins[:1] if (wins == wins[0]).all() else wins


def _margins(wins: Array) -> list[float | Array]:
    """The margin due to the seeds, and the margin due to the boards.

    The second is never 0, even if every game ends alike.
    """
    of_boards = max(float(margin(wins.mean(axis=0))), wilson(0, wins.shape[1])[1])
    return [margin(wins.mean(axis=1)), of_boards]


def clear_rate(wins: Array) -> Estimate:
    """A clear rate with its interval.

    `wins` has a row for each run, and a column for each board.
    """
    if len(wins := _distinct(wins)) == 1:
        return int(wins.sum()) / wins.size, wilson(int(wins.sum()), wins.size)
    return _around(wins.mean(), _margins(wins))


def difference(ours: Array, theirs: Array) -> Estimate:
    """The difference of two clear rates, with its interval.

    Both arrays are as for `clear_rate`, and have the same boards.
    """
    ours, theirs = _distinct(ours), _distinct(theirs)
    if len(ours) == len(theirs) == 1:
        return paired_difference(ours[0].tolist(), theirs[0].tolist())
    gains = ours.mean(axis=0) - theirs.mean(axis=0)
    of_boards = max(float(margin(gains)), _Z / (len(gains) + 2))
    of_seeds = [margin(each.mean(axis=1)) for each in (ours, theirs)]
    return _around(gains.mean(), [*of_seeds, of_boards], -1)


def _margin_of_games(values: Array, game: Array) -> tuple[float, float]:
    """Gives the margin of a mean over positions, and how many games of equal size they are worth.

    Positions of one game are alike, so it leaves out one whole game at a time (the jackknife). The
    margin also allows for a rare sort of game that the sample has missed, so it is never 0.
    """
    _, index, sizes = np.unique(game, return_inverse=True, return_counts=True)
    games = len(values) ** 2 / float(np.square(sizes, dtype=float).sum())
    if len(sizes) == 1:
        return math.inf, games
    without = (values.sum() - np.bincount(index, values)) / (len(values) - sizes)
    error = math.sqrt((len(sizes) - 1) * without.var())
    return math.hypot(student_t(max(round(games) - 1, 1)) * error, _Z / (games + 2)), games


def accuracy(is_right: Array, game: Array) -> Estimate:
    """Gives the share of right moves, with an interval that treats a game as one sample.

    `is_right` has a row for each run, and a column for each position. The interval is Wilson's,
    for as many independent positions as would give the games' margin (Korn and Graubard's method).
    """
    is_right = _distinct(is_right)
    share = float(is_right.mean())
    of_games, games = _margin_of_games(is_right.mean(axis=0), game)
    if len(is_right) > 1:
        return _around(share, [margin(is_right.mean(axis=1)), max(of_games, wilson(0, games)[1])])
    # However alike a game's positions are, together they are worth at least one.
    worth = min(max(_Z**2 * share * (1 - share) / of_games**2, games), len(game))
    return share, wilson(share * worth, worth)


def difference_in_accuracy(ours: Array, theirs: Array, game: Array) -> Estimate:
    """Gives the difference of two accuracies on the same positions, with its interval."""
    ours, theirs = _distinct(ours), _distinct(theirs)
    gains = ours.mean(axis=0) - theirs.mean(axis=0)
    of_games, _ = _margin_of_games(gains, game)
    of_seeds = [margin(each.mean(axis=1)) for each in (ours, theirs)]
    return _around(gains.mean(), [*of_seeds, of_games], -1)


def _by_seed(wins: Sequence[Array]) -> list[Array]:
    """For each id, its runs' clear rates, in an order in which equal places share their luck.

    One run may have played every id, and a good run is then good on all of them. With as many runs
    on each id, they are matched by their order. Otherwise the worst is assumed: that the best runs
    go together.
    """
    rates = [each.mean(axis=1) for each in wins]
    return rates if len(set(map(len, rates))) == 1 else [np.sort(each) for each in rates]


def mean_over_ids(wins: Sequence[Array]) -> Estimate:
    """The mean of the ids' clear rates. `wins` has an array for each id, as for `clear_rate`."""
    rates = _by_seed(wins)
    if len(set(map(len, rates))) == 1:
        of_seeds = margin(np.mean(rates, axis=0))
    else:
        of_seeds = np.asarray(np.mean([margin(each) for each in rates]))
    of_boards = [_margins(each)[1] / len(wins) for each in wins]
    return _around(float(np.mean([each.mean() for each in wins])), [of_seeds, *of_boards])


def _middle_half(values: Array) -> Array:
    cut = values.shape[-1] // 4
    return np.sort(values)[..., cut : values.shape[-1] - cut].mean(axis=-1)


def interquartile_mean(wins: Sequence[Array]) -> Estimate:
    """The mean of the middle half of all runs' clear rates. Each id weighs the same.

    Its margin is a bootstrap's spread, with each id's seeds spread as widely as Student's t says.
    A plain bootstrap would be too narrow for few seeds.
    """
    rates = _by_seed(wins)
    generator = np.random.default_rng(0)
    drawn = generator.random((_RESAMPLES, max(map(len, rates))))  # the same seeds on every id
    resampled = []
    # Each id's runs are repeated to this many rows, so that every id weighs the same.
    rows = math.lcm(*map(len, rates))
    for own, games in zip(rates, wins, strict=True):
        count = len(own)
        stretch = student_t(count - 1) / _Z * math.sqrt(count / (count - 1)) if count > 1 else 0
        of_seeds = stretch * (own[(drawn[:, :count] * count).astype(int)] - own.mean())
        of_boards = generator.normal(0, float(_margins(games)[1]) / _Z, (_RESAMPLES, 1))
        resampled.append((own.mean() + of_seeds + of_boards).repeat(rows // count, axis=1))
    every = np.concatenate([own.repeat(rows // len(own)) for own in rates])
    value = float(_middle_half(every))
    half = _Z * _middle_half(np.hstack(resampled)).std()
    # Whole runs seldom make up exactly a quarter, so the interval also allows for that rounding.
    return _around(value, [half + abs(value - _middle_half(every.repeat(4)))])
