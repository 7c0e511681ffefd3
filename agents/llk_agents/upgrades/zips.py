"""Upgrades the zips of stable-baselines3, and the weights in them."""

import base64
import io
import json
from collections.abc import Mapping
from typing import Any

import cloudpickle

import llk_env
from llk_agents.upgrades.pickles import unpickled
from llk_env.core import extras

IF_AN_OLD_ZIP = (
    "If you are loading a model that llk-env 0.4 or earlier saved, it was trained with our own "
    "network, as such keywords were ignored then. `llk migrate OLD NEW` removes them"
)
_ONCE_IGNORED = {
    "features_extractor_class",
    "features_extractor_kwargs",
    "net_arch",
    "activation_fn",
    "ortho_init",
    "share_features_extractor",
    "normalize_images",
}


def upgraded_policy(
    weights: Mapping[str, Any], has_extractor: bool, no_steps: Any
) -> dict[str, Any]:
    """Upgrades a policy's weights as they are loaded. Until 0.5 they had no count of steps."""
    if has_extractor and _are_of_our_network(weights):
        raise ValueError(f"these weights are not those of an extractor. {IF_AN_OLD_ZIP}")
    return {"steps": no_steps, **weights}


def _are_of_our_network(weights: Mapping[str, Any]) -> bool:
    """Whether a policy's weights are those of `pairs` or `raw`, and not of an extractor."""
    return "network.trunk.features" in weights or "network.offset" in weights


def migrate_members(files: dict[str, bytes]) -> None:
    """Converts a zip's members, in place."""
    fields = json.loads(files["data"])
    values = {}
    for name, field in fields.items():
        packed = base64.b64decode(field.get(":serialized:", "")) if isinstance(field, dict) else b""
        if packed and (b"llk_" in packed or name in ("observation_space", "policy_kwargs")):
            values[name] = unpickled(packed)
    space = values["observation_space"]
    keywords = values.get("policy_kwargs", fields.get("policy_kwargs", {}))
    if "policy_class" in values and not hasattr(space, "rules"):  # 0.1 stored no rules there
        space.rules = keywords.get("rules") or llk_env.Rules()
    if "policy_class" in values and _drop_ignored_keywords(keywords, files):
        values["policy_kwargs"] = keywords
        fields["policy_kwargs"] = {":type:": str(dict)}
    for name, value in values.items():
        fields[name][":serialized:"] = base64.b64encode(cloudpickle.dumps(value)).decode()
    files["data"] = json.dumps(fields, indent=4).encode()


def _drop_ignored_keywords(keywords: dict[str, Any], files: dict[str, bytes]) -> bool:
    """Removes SB3's keywords for a network, and their weights. Says whether there were any.

    Until 0.4, `PairPolicy` ignored those keywords, but saved their weights.
    """
    extras.require("train", "converting a zip")
    import torch

    def read(name: str) -> Any:
        return torch.load(io.BytesIO(files[name]), map_location="cpu", weights_only=True)

    weights = read("policy.pth")
    if not (_are_of_our_network(weights) and keywords.keys() & _ONCE_IGNORED):
        return False
    for name in _ONCE_IGNORED:
        keywords.pop(name, None)
    weights = {name: each for name, each in weights.items() if "features_extractor." not in name}
    # The optimizer numbered the extractor's weights first. They never had a gradient.
    optimizer = read("policy.optimizer.pth")
    (group,) = optimizer["param_groups"]
    used = sum(name.startswith("network.") for name in weights)
    unused = len(group["params"]) - used
    group["params"] = list(range(used))
    optimizer["state"] = {number - unused: each for number, each in optimizer["state"].items()}
    for name, content in (("policy.pth", weights), ("policy.optimizer.pth", optimizer)):
        torch.save(content, saved := io.BytesIO())
        files[name] = saved.getvalue()
    return True
