"""Left only so that policies pickled by release 1 load. They name this class."""

from llk_env import GRAVITY_MODES, Rules
from llk_env.toolkit import Array, sweep_lanes


class Lookahead:
    shape: tuple[int, int]
    boards: list[Array]
    _generator: Array

    def rules(self) -> Rules:
        """They were stored only as the lanes along which tiles fall."""
        grid = self.boards[0][0]
        stored = grid["lanes"][: grid["lane_count"]].tolist()
        for gravity in GRAVITY_MODES:
            rules = Rules(int(grid["max_turns"]), bool(grid["border"]), gravity)
            lanes = [lane for sweep in sweep_lanes(self.shape, rules) for lane in sweep.tolist()]
            if [[lane[0], lane[1] - lane[0], len(lane)] for lane in lanes] == stored:
                return rules
        raise ValueError("the pickled policy is damaged: its gravity is none of the known modes")
