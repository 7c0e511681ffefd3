"""The training methods and their networks. A new one is a row here, and the code that it names.

Code is named as text, so that listing what there is does not load torch.
"""

import functools
import pkgutil
from typing import Any, NamedTuple

from llk_agents._settings import Distilled, Expert, Ppo, Rllib
from llk_agents.unpickling import FORMER_METHODS, FORMER_NETWORKS
from llk_env.toolkit import checks


class Method(NamedTuple):
    method: str  # these three are a recipe's keys
    network: str  # also its name in stored weights, which fixes its inputs and layers
    backend: str
    settings: type
    learner: str  # its class, in `llk_agents._learning`
    policy: str  # the name under which such weights are shipped


_HIDDEN = "-hidden"
METHODS = (
    Method("ppo", "pairs", "sb3", Ppo, "ppo:PpoLearner", "ppo"),
    Method("ppo", "raw", "sb3", Ppo, "ppo:PpoLearner", "raw"),
    Method("ppo", "mlp", "sb3", Ppo, "ppo:PpoLearner", "mlp"),
    Method("ppo", "pairs", "rllib", Rllib, "rllib_learner:RllibLearner", "ppo"),
    Method("distilled", "tiles", "sb3", Distilled, "distilled:DistilledLearner", "distilled"),
    Method("expert", "pairings", "sb3", Expert, "expert:ExpertLearner", "distilled"),
)


def method_for(method: str, network: str, backend: str) -> Method:
    """The default network, "pairs", stands for a method's own if it has only one."""
    names = dict.fromkeys(row.method for row in METHODS)
    method = checks.choice("method", method, names | FORMER_METHODS)
    rows = [row for row in METHODS if row.method == FORMER_METHODS.get(method, method)]
    for row in rows:
        if backend == row.backend and network in (row.network, "pairs" * (len(rows) == 1)):
            return row
    fitting = (f'network "{row.network}" on backend "{row.backend}"' for row in rows)
    raise ValueError(
        f"network {checks.shown(network)} on backend {checks.shown(backend)} does not go with "
        f'method "{method}", which takes {" or ".join(fitting)}'
    )


def learner_class(row: Method) -> Any:
    return pkgutil.resolve_name(f"llk_agents._learning.{row.learner}")


def stored_name(network: str, hidden: bool) -> str:
    """Hidden tiles give a network more inputs, and so another name."""
    if hidden and network in ("mlp", "pairings"):
        raise ValueError(
            f'the network "{network}" cannot learn with hidden tiles; use the method "distilled", '
            'or "ppo" with "pairs" or "raw"'
        )
    return network + _HIDDEN * hidden


def network_class(name: str) -> Any:
    """What builds a network of a stored name. "pairs" is the class `PairsNetwork`, and so on."""
    plain = FORMER_NETWORKS.get(name, name).removesuffix(_HIDDEN)
    checks.choice("network", plain, {row.network for row in METHODS})
    found = pkgutil.resolve_name(f"llk_agents.unpickling:{plain.title()}Network")
    return functools.partial(found, hidden=True) if name.endswith(_HIDDEN) else found
