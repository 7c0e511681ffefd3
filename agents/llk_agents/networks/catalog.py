"""The networks, by the name in their stored weights. That name fixes their inputs and layers."""

import functools
import pkgutil
from typing import Any

from llk_env.core import checks

# As text, so that listing them does not load torch.
_CLASSES = {
    "pairs": "on_tiles:PairsNetwork",
    "tiles": "on_tiles:TilesNetwork",
    "lookahead": "on_tiles:TilesNetwork",  # as the weights of release 1 name it
    "pairings": "on_pairings:PairingsNetwork",
    "raw": "raw:RawNetwork",
    "mlp": "mlp:MlpNetwork",
}
_HIDDEN = "-hidden"


def stored_name(network: str, hidden: bool) -> str:
    """Hidden tiles give a network more inputs, and so another name."""
    if hidden and network in ("mlp", "pairings"):
        raise ValueError(
            f'the network "{network}" cannot learn with hidden tiles; use the method "distilled", '
            'or "ppo" with "pairs" or "raw"'
        )
    return network + _HIDDEN if hidden else network


def is_for_hidden_tiles(name: str) -> bool:
    return name.endswith(_HIDDEN)


def has_layers_of(name: str, network: str) -> bool:
    """Whether a stored name is that network, with or without hidden tiles."""
    return _CLASSES.get(name.removesuffix(_HIDDEN)) == _CLASSES[network]


def network_class(name: str) -> Any:
    path = _CLASSES[checks.choice("network", name.removesuffix(_HIDDEN), _CLASSES)]
    found = pkgutil.resolve_name(f"{__package__}.{path}")
    return functools.partial(found, hidden=True) if is_for_hidden_tiles(name) else found
