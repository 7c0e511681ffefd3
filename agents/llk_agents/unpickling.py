"""Keeps what earlier releases stored and named working. Programs have no need of it.

As in `llk_env.unpickling`, pickles name a private class by its name in this module.
"""

from typing import Any

import numpy as np

from llk_env import Rules
from llk_env.planning import Generator, Model
from llk_env.unpickling import finder_of, pickled_as, restore_paths, rules_of_lanes

__all__: list[str] = []

movable = pickled_as(__name__)

# Recipes and weights once called these by other names.
FORMER_METHODS = {"teach": "distilled"}
FORMER_NETWORKS = {"lookahead": "tiles"}

_CLASSES = {
    name: f"llk_agents.{module}:{name}"
    for module, names in {
        "_networks.mlp": "MlpNetwork",
        "_networks.on_pairings": "PairingsNetwork",
        "_networks.on_tiles": "PairsNetwork TilesNetwork _Trunk",
        "_networks.raw": "RawNetwork _Block",
        "_policies.network": "NetworkPolicy",
        "_policies.on_samples": "OnSamples",
        "_policies.planner": "_Sampled",
        "_policies.scripted": "First Greedy Random Rollout Solver",
    }.items()
    for name in names.split()
}
__getattr__ = finder_of(_CLASSES)

_HOLDER = f"{__name__}:_Holder"
_NETWORKS = _CLASSES | {
    "LookaheadNetwork": _CLASSES["TilesNetwork"],
    "PairNetwork": _CLASSES["PairsNetwork"],
    "PairingNetwork": _CLASSES["PairingsNetwork"],
    "StockNetwork": _CLASSES["MlpNetwork"],
    "TileValueNetwork": _CLASSES["TilesNetwork"],
}
_SB3 = {
    name: f"llk_agents._learning.pair_policy:{name}"
    for name in ("LegalPairBuffer", "LegalPairPolicy")
}
# Releases 1 and 2 wrote private paths. These have gone since.
_FORMER_PATHS = {
    "_learning.inputs": {"Describer": _HOLDER},
    "_learning.networks": _NETWORKS,
    "_learning.sb3_policy": _NETWORKS | _SB3,
    "_lookahead": {"Lookahead": _HOLDER},
    "_networks.inputs": {"Describer": _HOLDER},
    "_networks.pairings": _NETWORKS,
    "_networks.pairs": _NETWORKS,
    "_networks.stock": _NETWORKS,
    "_policies": _CLASSES | {"PolicyError": "llk_agents:PolicyError"},
    "_policies.search": {"Search": "llk_agents:SearchPolicy"},
    "_scripted": _CLASSES,
}


def restore_former_paths() -> None:
    restore_paths({f"llk_agents.{module}": names for module, names in _FORMER_PATHS.items()})


class _Holder:
    """Stands for a helper that only held the rules, or the arrays made from them."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules


def upgraded(saved: dict[str, Any]) -> dict[str, Any]:
    """The attributes of a policy or a network, as this release names them."""
    if describer := saved.pop("describe", None):
        saved["rules"] = describer.rules
    if old := saved.pop("_lookahead", None):
        saved.pop("_env", None)
        saved["model"] = Model(rules_of_lanes(old.shape, old.boards[0][0]))
        saved["_generator"] = Generator()
        saved["_generator"]._state = old._generator
    if "_network" in saved:
        saved.setdefault("model", Model(getattr(saved["_network"], "rules", None)))
    if "_budget" in saved and "_network" in saved:  # `search`
        saved["_rate"] = saved.pop("_network").chances
    if "_plan" in saved:
        plan, expected = saved.pop("_plan"), saved.pop("_expected")
        left = saved.pop("_last_node", 0) - saved["model"].nodes
        board = np.asarray([] if expected is None else expected, np.int8).tobytes()
        saved["_courses"] = {board: (board, list(plan), max(left, 0))}
    return saved
