"""The table of our networks. A network's name fixes its inputs and its layers."""

import functools
import pkgutil
from typing import Any, NamedTuple

from llk_agents.tracks import NO_LOOKAHEAD, ONE_MOVE
from llk_env.core import checks


class Row(NamedTuple):
    class_path: str  # as text, so that reading this table does not load torch
    track: str
    shipped_as: str | None  # the built-in policy that plays our weights for it, if we ship any
    takes_hidden: bool
    plays_other_games: bool = True


NETWORKS = {
    "pairs": Row("llk_agents.networks.on_tiles:PairsNetwork", NO_LOOKAHEAD, "ppo", True),
    "tiles": Row("llk_agents.networks.on_tiles:TilesNetwork", ONE_MOVE, "distilled", True),
    "pairings": Row(
        "llk_agents.networks.on_pairings:PairingsNetwork", ONE_MOVE, "distilled", False
    ),
    "raw": Row("llk_agents.networks.raw:RawNetwork", NO_LOOKAHEAD, "raw", True),
    "mlp": Row("llk_agents.networks.mlp:MlpNetwork", NO_LOOKAHEAD, None, False, False),
}
SHIPPED_TRACKS = {row.shipped_as: row.track for row in NETWORKS.values() if row.shipped_as}
_HIDDEN = "-hidden"


def pair_scorers() -> list[str]:
    """The networks that score pairs without playing them, which are those that PPO can train."""
    return [name for name, row in NETWORKS.items() if row.track == NO_LOOKAHEAD]


def stored_name(network: str, hidden: bool) -> str:
    """The name in stored weights. Hidden tiles give a network more inputs, and so another name."""
    if hidden and not NETWORKS[network].takes_hidden:
        able = ", ".join(f'"{name}"' for name, row in NETWORKS.items() if row.takes_hidden)
        raise ValueError(f'the network "{network}" cannot learn with hidden tiles; {able} can')
    return network + _HIDDEN if hidden else network


def split_name(stored: str) -> tuple[str, bool]:
    """The network that a stored name stands for, and whether it was made for hidden tiles."""
    network = stored.removesuffix(_HIDDEN)
    return checks.choice("network", network, NETWORKS), stored.endswith(_HIDDEN)


def network_class(stored: str) -> Any:
    network, hidden = split_name(stored)
    found = pkgutil.resolve_name(NETWORKS[network].class_path)
    return functools.partial(found, hidden=True) if hidden else found
