"""The training methods and their networks. A new one is a row here, and the code that it names.

Code is named as text, so that listing what there is does not load torch.
"""

import pkgutil
from typing import Any, NamedTuple

from llk_env.toolkit import checks


class Method(NamedTuple):
    method: str  # these three are a recipe's keys
    backend: str
    network: str
    learner: str  # its class, in `llk_agents._learning`
    stored_as: str  # the network's name in stored weights, which fixes its inputs and layers
    module: str  # its class, in `llk_agents._networks`
    policy: str  # the name under which such weights are shipped


METHODS = (
    Method("ppo", "sb3", "pairs", "ppo:PpoLearner", "pairs", "pairs:PairNetwork", "ppo"),
    Method("ppo", "sb3", "raw", "ppo:PpoLearner", "raw", "raw:RawNetwork", "raw"),
    Method("ppo", "sb3", "mlp", "ppo:PpoLearner", "mlp", "stock:StockNetwork", "mlp"),
    Method(
        "ppo", "rllib", "pairs", "rllib_learner:RllibLearner", "pairs", "pairs:PairNetwork", "ppo"
    ),
    Method(
        "teach",
        "sb3",
        "pairs",
        "distillation:DistillationLearner",
        "lookahead",
        "pairs:TileValueNetwork",
        "distilled",
    ),
    Method(
        "expert",
        "sb3",
        "pairs",
        "expert:ExpertLearner",
        "pairings",
        "pairings:PairingNetwork",
        "distilled",
    ),
)


def method_for(method: str, backend: str, network: str) -> Method:
    for row in METHODS:
        if (row.method, row.backend, row.network) == (method, backend, network):
            return row
    fitting = (
        f'network "{row.network}" on backend "{row.backend}"'
        for row in METHODS
        if row.method == method
    )
    raise ValueError(
        f'network "{network}" on backend "{backend}" does not go with method "{method}", '
        f"which takes {' or '.join(fitting)}"
    )


def learner_class(row: Method) -> Any:
    return pkgutil.resolve_name(f"llk_agents._learning.{row.learner}")


def network_class(stored_as: str) -> Any:
    modules = {row.stored_as: row.module for row in METHODS}
    module = modules[checks.choice("network", stored_as, modules)]
    return pkgutil.resolve_name(f"llk_agents._networks.{module}")
