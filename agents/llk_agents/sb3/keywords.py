"""From `policy_kwargs` to a network. Each keyword either takes effect or is refused."""

from collections.abc import Mapping
from typing import Any

import torch
from gymnasium import spaces
from stable_baselines3.common.torch_layers import FlattenExtractor
from torch import nn

from llk_agents.networks.base import PolicyNetwork
from llk_agents.networks.catalog import NETWORKS, network_class, pair_scorers, stored_name
from llk_agents.sb3.extractor import ExtractorNetwork
from llk_agents.upgrades.zips import IF_AN_OLD_ZIP
from llk_env import Rules
from llk_env.core import checks
from llk_env.wrappers.base import hides_tiles

OWN_KEYWORDS: dict[str, Any] = {"network": "pairs", "width": 32}  # with their defaults
# SB3 passes these values for a policy that was given none, so they count as not given.
SB3_DEFAULTS: dict[str, Any] = {
    "features_extractor_class": FlattenExtractor,
    "features_extractor_kwargs": {},
    "net_arch": {"pi": [64, 64], "vf": [64, 64]},
    "activation_fn": nn.Tanh,
    "ortho_init": True,
    "share_features_extractor": True,
    "normalize_images": True,
}


def network_for(
    space: spaces.Space[Any], rules: Rules, keywords: Mapping[str, Any]
) -> PolicyNetwork:
    """Builds the network that a policy's keywords ask for."""
    known = [*OWN_KEYWORDS, *SB3_DEFAULTS]
    for name in keywords.keys() - known:
        raise TypeError(f"PairPolicy has no keyword {name!r}{checks.suggestion(name, known)}")
    given = {name: value for name, value in keywords.items() if value is not None}
    if not given.get("normalize_images", True):
        raise _refusal("normalize_images", "since boards are never scaled; leave it out")
    if not has_extractor(given):
        return _our_network(space, rules, given)
    return _around_an_extractor(space, rules, given)


def has_extractor(keywords: Mapping[str, Any]) -> bool:
    return keywords.get("features_extractor_class") not in (None, FlattenExtractor)


def _refusal(keyword: str, why: str) -> ValueError:
    return ValueError(f"PairPolicy would ignore {keyword}, {why}. {IF_AN_OLD_ZIP}")


def _our_network(space: spaces.Space[Any], rules: Rules, given: dict[str, Any]) -> PolicyNetwork:
    for name, default in SB3_DEFAULTS.items():
        if given.get(name, default) != default:
            raise _refusal(
                name,
                "since it has no features_extractor_class. Give it one, or shape our own network "
                "with width and network",
            )
    given = OWN_KEYWORDS | given
    names = [name for name in pair_scorers() if NETWORKS[name].plays_other_games]
    name = checks.choice("network", given["network"], names)
    width = checks.integer("width", given["width"], 1, 1024)
    return network_class(stored_name(name, hides_tiles(space)))(rules, width)


def _around_an_extractor(
    space: spaces.Space[Any], rules: Rules, given: dict[str, Any]
) -> PolicyNetwork:
    for name in given.keys() & OWN_KEYWORDS:
        raise _refusal(
            name,
            "since features_extractor_class takes the place of our own network. Shape your "
            "extractor with features_extractor_kwargs, and the heads with net_arch",
        )
    count = 1 if given.get("share_features_extractor", True) else 2
    extractors = [_extractor(space, given) for _ in range(count)]
    layers = _layers(given.get("net_arch", [64]))
    activation = given.get("activation_fn", nn.ReLU)
    network = ExtractorNetwork(rules, hides_tiles(space), extractors, layers, activation)
    if given.get("ortho_init", True):
        network.start_orthogonal()
    return network


def _extractor(space: Any, given: dict[str, Any]) -> Any:
    """Builds the user's extractor, and tries it on two boards."""
    kind = given["features_extractor_class"]
    extractor = kind(space, **given.get("features_extractor_kwargs", {}))
    boards = torch.zeros(2, *space.shape, dtype=torch.int64)
    wanted = (
        "PairPolicy gives an extractor int64 boards of shape (n, rows, cols), and needs a vector "
        "for each cell: shape (n, rows, cols, features_dim), here "
        f"{(*boards.shape, extractor.features_dim)}"
    )
    try:
        with torch.no_grad():
            shape = tuple(extractor.eval()(boards).shape)
    except Exception as error:
        raise ValueError(f"{kind.__name__} failed: {error}. {wanted}. {IF_AN_OLD_ZIP}") from error
    if shape != (*boards.shape, extractor.features_dim):
        raise ValueError(f"{kind.__name__} returned shape {shape}. {wanted}. {IF_AN_OLD_ZIP}")
    return extractor.train()


def _layers(net_arch: Any) -> dict[str, list[int]]:
    """The hidden layers of the head for pairs, "pi", and of the head for the value, "vf"."""
    heads = net_arch if isinstance(net_arch, dict) else {"pi": net_arch, "vf": net_arch}
    are_lists = all(isinstance(each, list | tuple) for each in heads.values())
    if not are_lists or heads.keys() - {"pi", "vf"}:
        raise ValueError(
            'net_arch must be a list of widths, or a dict of such lists under "pi" and "vf"; '
            f"got {checks.shown(net_arch)}"
        )
    return {
        name: [checks.integer("a width in net_arch", each, 1) for each in heads.get(name, ())]
        for name in ("pi", "vf")
    }
