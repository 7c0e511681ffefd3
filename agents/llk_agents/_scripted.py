"""Left only so that policies pickled by release 1 load. They name these classes."""

from typing import Any

from llk_agents._policies import scripted
from llk_agents._policies.scripted import First, Random

__all__ = ["First", "Greedy", "Random", "Rollout", "Solver"]


class _FromRelease1:
    def __setstate__(self: Any, saved: dict[str, Any]) -> None:
        if old := saved.pop("_lookahead", None):
            self.__init__(old.rules(), 0)
            saved.pop("_env", None)
            if isinstance(self, scripted.Rollout):
                self._generator._state = old._generator
        vars(self).update(saved)


class Greedy(_FromRelease1, scripted.Greedy):
    pass


class Rollout(_FromRelease1, scripted.Rollout):
    pass


class Solver(_FromRelease1, scripted.Solver):
    pass
