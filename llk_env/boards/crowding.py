"""Counts a game's different boards, which says whether two deals can be the same by chance.

Boards count as one if mirroring them, or renaming their kinds, makes them equal.
"""

import math

import numpy as np

from llk_env.core.types import EMPTY, Array, Board
from llk_env.planning.symmetry import mirrored

_PLENTY = 2.0**64  # with more boards than this, equal deals are as rare as equal keys


def board_counts(decks: Board) -> Array:
    """About how many different boards each deck deals, up to 2**64. It errs on the low side."""
    layouts = np.minimum(decks, 1)
    mirrors = np.sum([(each == layouts).all(axis=(1, 2)) for each in mirrored(layouts)], axis=0)
    logs = np.array([_log_of_orders(deck) for deck in decks]) - np.log(mirrors)
    return np.exp(logs.clip(0, math.log(2 * _PLENTY))).clip(max=_PLENTY)


def _log_of_orders(deck: Board) -> float:
    """The logarithm of the orders of a deck's tiles. Kinds with as many tiles can swap names."""
    tiles = np.bincount(deck[deck > EMPTY])[1:]
    alike = [*tiles, *np.bincount(tiles)[1:]]
    return math.lgamma(tiles.sum() + 1) - sum(math.lgamma(each + 1) for each in alike)


def is_crowded(decks: Board) -> bool:
    """Whether the game has so few boards that a deal may be in a set by chance."""
    return bool(board_counts(decks).min() < _PLENTY)


def share_met(decks: Board, steps: int) -> float:
    """The share of the game's boards that so many steps on new deals are expected to meet."""
    games = steps / ((decks > EMPTY).sum() / len(decks) / 2)
    return float(-np.expm1(-games / len(decks) / board_counts(decks)).mean())
