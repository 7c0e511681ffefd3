"""How a policy for whole boards plays with hidden tiles."""

import numpy as np

from llk_agents.policies.protocol import Judge, best_of, legal_now, one_board
from llk_env import WALL, offered_actions
from llk_env.core import checks
from llk_env.core.types import Array, Info
from llk_env.planning import Generator
from llk_env.planning.symmetry import keys_of


class OnSamples:
    """Draws whole boards that fit what it sees, and plays the pair that does best on average.

    Its random numbers come from its seed and the observation, so that a game is the same in any
    batch.
    """

    def __init__(self, judge: Judge, seed: int = 0) -> None:
        self._judge, self.track = judge, judge.track
        self.reseed(seed)

    def reseed(self, seed: int) -> None:
        self._seed = seed

    @property
    def nodes(self) -> int:
        return self._judge.nodes

    def __call__(self, observation: Array, info: Info) -> int:
        counts = np.atleast_2d(_hidden_counts(info))
        return int(self._choose(one_board(observation), legal_now(info)[None], counts)[0])

    def act_batch(self, observations: Array, infos: Info) -> Array:
        seen = np.asarray(observations)
        counts = np.asarray(_hidden_counts(infos))
        return self._choose(seen, offered_actions(infos), counts)

    def _choose(self, seen: Array, legal: Array, counts: Array) -> Array:
        actions = legal[:, 0].copy()
        wanted = np.zeros(len(seen), np.int64)
        for row, choices in enumerate((legal >= 0).sum(axis=1).tolist()):
            if choices > 1:
                wanted[row] = self._judge.sample_count(seen[row], choices)
        rows = np.flatnonzero(wanted)
        groups = np.cumsum(wanted[rows]) // self._judge.samples_at_once
        keys = keys_of(checks.byte_stack("observation", np.maximum(seen, WALL)))
        for group in np.unique(groups):
            some = rows[groups == group]
            each = np.repeat(some, wanted[some])
            starts = np.cumsum(wanted[some]) - wanted[some]
            numbers = np.arange(len(each)) - np.repeat(starts, wanted[some])
            generators = Generator.for_each(self._seed, keys[each], numbers)
            boards = self._judge.model.sample(seen[each], counts[each], 1, generators)[:, 0]
            self._judge.reseed(self._seed + int(keys[some[0]]))
            ratings = self._judge.judge(boards, legal[each])
            actions[some] = best_of(legal[some], np.add.reduceat(ratings, starts))
        return actions


def _hidden_counts(info: Info) -> Array:
    if "hidden_counts" not in info:
        raise ValueError("with hidden tiles, this policy needs the info's hidden_counts")
    return info["hidden_counts"]
