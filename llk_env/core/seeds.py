"""The seeds that we deal from ourselves. Each use has a range of its own, so none meets another.

All lie far above the seeds that people type. Those for common use are below 2**53, which is the
largest integer that every reader of JSON keeps exact.
"""

import hashlib

LEVELS = 2**50
PACKS = 2**51  # plus 48 bits that name a pack's own seed
FROZEN_SETS = 2**52  # plus 48 bits that name the id and the set
BUILT_SETS = 2**52 + 2**49  # plus 48 bits that name the game and the set
EVALUATION = range(2**52 + 2**51, 2**53)
WALKS = 2**60  # for labelled positions and puzzles
RESERVED = range(LEVELS, EVALUATION.stop)


def named_seed(start: int, name: bytes) -> int:
    """Gives a name a stream of seeds of its own, within the 48 bits that follow `start`."""
    return start + int.from_bytes(hashlib.sha256(name).digest()[:6])
