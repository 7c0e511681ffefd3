"""The project's own random generator, SplitMix64, so that no library can change an episode."""

import numpy as np

from llk_env.kernels.jit import Pointer, Record, helper, inlined

_STEP = np.uint64(0x9E3779B97F4A7C15)
_FIRST_FACTOR = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_FACTOR = np.uint64(0x94D049BB133111EB)


@inlined
def mix(bits: np.uint64) -> np.uint64:
    bits = (bits ^ bits >> np.uint64(30)) * _FIRST_FACTOR
    bits = (bits ^ bits >> np.uint64(27)) * _SECOND_FACTOR
    return bits ^ bits >> np.uint64(31)


@inlined
def word_at(place: int) -> int:
    """Gives the 64 random bits at any place in the stream that starts from 0."""
    return np.int64(mix(np.uint64(place + 1) * _STEP))  # type: ignore[return-value]


@inlined
def lot_of(key: np.uint64, salt: np.uint64) -> int:
    """Hashes a key and a salt into 48 bits that look random."""
    return int(np.int64((key ^ salt * _STEP) * _FIRST_FACTOR >> np.uint64(16)))


@inlined
def below(owner: Record, bound: int) -> int:
    """Draws an exactly uniform integer in [0, bound), from any record with an `rng` field."""
    while True:
        owner.rng += _STEP
        scaled = int(np.int64(mix(owner.rng) >> np.uint64(32))) * bound
        remainder = scaled & 0xFFFFFFFF
        if remainder >= bound or remainder >= (1 << 32) % bound:
            return scaled >> 32


@inlined
def fraction(owner: Record) -> float:
    """Draws a uniform number in [0, 1), with 53 random bits."""
    owner.rng += _STEP
    return float(np.int64(mix(owner.rng) >> np.uint64(11))) * 2.0**-53


@helper
def permute(owner: Record, values: Pointer, places: Pointer, count: int) -> None:
    """Shuffles the values at the given places (Fisher-Yates)."""
    for last in range(count - 1, 0, -1):
        here, there = places[last], places[below(owner, last + 1)]
        values[here], values[there] = values[there], values[here]
