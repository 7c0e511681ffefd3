"""Stored tensors: a safetensors file and a JSON description. Nothing is ever unpickled.

The description names its tensor file and is replaced last, so the two change as one.
"""

import hashlib
import json
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor

from llk_agents.networks.base import Network, device_named
from llk_agents.networks.catalog import network_class
from llk_agents.networks.shipped import tensor_file
from llk_env import Task
from llk_env.core import checks
from llk_env.core.writing import write_whole

_VERSION = 1
Description = dict[str, Any]


def save(path: Path, tensors: dict[str, Tensor], description: Description) -> None:
    data = safetensors.torch.save({name: each.cpu().clone() for name, each in tensors.items()})
    digest = hashlib.sha256(data).hexdigest()
    target = path.with_name(f"{path.stem}.{digest[:8]}.safetensors")
    replaced = tensor_file(path)
    write_whole(target, data)
    content = {"version": _VERSION, "tensors": target.name, "sha256": digest, **description}
    write_whole(path, (json.dumps(content, indent=1) + "\n").encode())
    if replaced and replaced != target:
        replaced.unlink(missing_ok=True)


def load(path: Path) -> tuple[dict[str, Tensor], Description]:
    try:
        description = json.loads(path.read_bytes())
        version = description["version"]
        if version == _VERSION:
            data = path.with_name(description["tensors"]).read_bytes()
            if hashlib.sha256(data).hexdigest() != description["sha256"]:
                raise ValueError(f"{description['tensors']} fails its checksum")
            return safetensors.torch.load(data), description
    except (OSError, ValueError, KeyError, TypeError, safetensors.SafetensorError) as error:
        raise damaged(path, error) from None
    raise ValueError(
        f"{path} has format version {version!r}, newer than this release reads ({_VERSION}); "
        "upgrade llk-env"
    )


def damaged(path: Path, error: Exception) -> ValueError:
    cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).splitlines()[0]
    return ValueError(f"{path} is damaged: {cause}")


def load_network(path: Path, task: Task, device: str = "cpu") -> Network:
    """A stored network, set up to play a task."""
    (tensors, description), shape, rules, place = (
        load(path),
        task.shape,
        task.rules,
        device_named(device),
    )
    try:
        name, made_for = description["network"], tuple(description["shape"])
        if name != "mlp" or made_for == shape:
            width = checks.integer("width", description["width"], 1, 1024)
            with torch.random.fork_rng([]):  # its first weights are random, and are not used
                network: Network = network_class(name)(
                    *([shape] if name == "mlp" else [rules, width])
                )
            network.load_state_dict(tensors)
            return network.to(place)
    except (ValueError, KeyError, TypeError, RuntimeError) as error:
        raise damaged(path, error) from None
    raise ValueError(f"{path} is an MLP made for boards of shape {made_for}, not {shape}")
