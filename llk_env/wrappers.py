"""Other views of the game.

`TwoClick`, `Planes` and `DictObservation` take a single environment or a vector one; given the
latter, they return their `Vector` form. To combine them, apply them in that order.
"""

from llk_env._wrappers.observations import (
    DictObservation,
    Planes,
    VectorDictObservation,
    VectorPlanes,
)
from llk_env._wrappers.two_click import TwoClick, VectorTwoClick

__all__ = [
    "DictObservation",
    "Planes",
    "TwoClick",
    "VectorDictObservation",
    "VectorPlanes",
    "VectorTwoClick",
]

for _name in __all__:  # so that saved specs and pickles name this public path
    globals()[_name].__module__ = __name__
