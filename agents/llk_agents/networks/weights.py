"""Stored tensors: a safetensors file and a JSON description. Nothing is ever unpickled.

The description names its tensor file and is replaced last, so the two change as one.
"""

import contextlib
import hashlib
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor

from llk_agents.networks.base import Network, device_named
from llk_agents.networks.catalog import network_class
from llk_agents.networks.shipped import VERSION, read_description, tensor_file
from llk_env import Task
from llk_env.core import checks
from llk_env.core.reading import naming_damage
from llk_env.core.writing import patiently, write_json, write_whole

Description = dict[str, Any]


def save(path: Path, tensors: dict[str, Tensor], description: Description) -> None:
    data = safetensors.torch.save({name: each.cpu().clone() for name, each in tensors.items()})
    digest = hashlib.sha256(data).hexdigest()
    target = path.with_name(f"{path.stem}.{digest[:8]}.safetensors")
    replaced = tensor_file(path)
    write_whole(target, data)
    write_json(path, {"version": VERSION, "tensors": target.name, "sha256": digest, **description})
    if replaced and replaced != target:
        with contextlib.suppress(OSError):  # Windows keeps a file that is being read
            patiently(replaced.unlink)


def load(path: Path) -> tuple[dict[str, Tensor], Description]:
    description = read_description(path)
    with naming_damage(path, safetensors.SafetensorError):
        data = path.with_name(description["tensors"]).read_bytes()
        if hashlib.sha256(data).hexdigest() != description["sha256"]:
            raise ValueError(f"{description['tensors']} fails its checksum")
        return safetensors.torch.load(data), description


def load_network(path: Path, task: Task, device: str = "cpu") -> Network:
    """A stored network, set up to play a task."""
    tensors, description = load(path)
    with naming_damage(path):
        name = description["network"]
        made_for = tuple(description["shape"])
        width = checks.integer("width", description["width"], 1, 1024)
    arguments = [made_for] if name == "mlp" else [task.rules, width]
    # Building a network draws random weights, which must not use up the caller's random numbers.
    with naming_damage(path, RuntimeError), torch.random.fork_rng([]):
        network: Network = network_class(name)(*arguments)
        network.load_state_dict(tensors)
    return network.to(device_named(device))
