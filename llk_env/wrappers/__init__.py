"""Other views of the game.

Each wrapper takes a single environment or a vector one. To combine them, apply `TwoClick`, then
`Planes` or `Pixels`, then `DictObservation`. `Text` goes on the bare environment, or over `Pixels`.
"""

from llk_env.wrappers.dict_observation import DictObservation
from llk_env.wrappers.pixels import Pixels
from llk_env.wrappers.planes import Planes
from llk_env.wrappers.text import Score, Text
from llk_env.wrappers.two_click import TwoClick

__all__ = ["DictObservation", "Pixels", "Planes", "Score", "Text", "TwoClick"]
