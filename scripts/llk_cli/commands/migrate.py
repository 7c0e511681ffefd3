"""Convert an earlier release's pickled environment or SB3 zip.

example:
  llk migrate old.pickle new.pickle

OLD is not touched. A pickle can run code when it is read, so convert only files that you trust.
Runs, results, states and recipes need no conversion.
"""

import abc
import argparse
import base64
import gzip
import io
import json
import pickle
import pkgutil
import re
import zipfile
import zlib
from pathlib import Path
from typing import Any

import cloudpickle
import gymnasium as gym

import llk_env
from llk_env import wrappers
from llk_env.core import extras
from llk_env.core.targets import check_writable
from llk_env.core.writing import write_whole

USAGE = "OLD NEW"
_UNKNOWN = "is neither a pickled environment of llk-env, nor a zip of stable-baselines3"
_BAD_ARCHIVE = (zlib.error, zipfile.BadZipFile, gzip.BadGzipFile, EOFError)
_BAD_PICKLE = (pickle.UnpicklingError, AttributeError, ImportError, LookupError, ValueError)
# Each wrapper's arguments, from the attributes of the object that held its logic.
_ARGUMENTS = {
    "TwoClick": lambda view: {},
    "Planes": lambda view: {},
    "DictObservation": lambda view: {"keys": "tianshou" if view.get("_for_tianshou") else "rllib"},
    "Pixels": lambda view: {"cell": view["_cell"], "labels": view["_labels"]},
    "Text": lambda view: {
        "list_legal": view["_list_legal"],
        "strict": view.get("_strict", False),
        "thinking": view.get("_thinking", False),
    },
}
_VIEWS = re.compile("_?(Plane|Dict|Pixel|Click|Text)View|_Clicks|Narrator")
_VIEW_ATTRIBUTES = ("_view", "_clicks", "_narrator")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", type=Path, metavar="OLD", help="a pickle, gzipped or not, or a zip")
    parser.add_argument("new", type=Path, metavar="NEW", help="a file that is not there yet")


def run(options: argparse.Namespace) -> None:
    if options.new.exists():
        raise ValueError(f"{options.new} already exists; choose another name")
    check_writable(options.new)
    try:
        converted = migrated(options.old.read_bytes())
    except _BAD_ARCHIVE + _BAD_PICKLE as error:
        cause = "" if str(error) == _UNKNOWN else f", or is damaged: {error}"
        raise ValueError(f"{options.old} {_UNKNOWN}{cause}") from None
    write_whole(options.new, converted)
    print(f"Wrote {options.new}")


def migrated(data: bytes) -> bytes:
    if data.startswith(b"PK"):
        return _migrated_zip(data)
    if data.startswith(b"\x1f\x8b"):
        return gzip.compress(migrated(gzip.decompress(data)), mtime=0)
    # So that no other pickle is run.
    if not re.search(rb"llk_env:LianLianKan(Vector)?Env|LianLianKan(Vector)?Env\W", data):
        raise ValueError(_UNKNOWN)
    return cloudpickle.dumps(_Unpickler(io.BytesIO(data)).load())


def _migrated_zip(data: bytes) -> bytes:
    with zipfile.ZipFile(io.BytesIO(data)) as old:
        if "_stable_baselines3_version" not in old.namelist():
            raise ValueError(_UNKNOWN)
        files = {name: old.read(name) for name in old.namelist()}
    fields = json.loads(files["data"])
    values = {}
    for name, field in fields.items():
        packed = base64.b64decode(field.get(":serialized:", "")) if isinstance(field, dict) else b""
        if packed and (b"llk_" in packed or name in ("observation_space", "policy_kwargs")):
            values[name] = _Unpickler(io.BytesIO(packed)).load()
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
    with zipfile.ZipFile(new := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return new.getvalue()


def _drop_ignored_keywords(keywords: dict[str, Any], files: dict[str, bytes]) -> bool:
    """Until 0.4, `PairPolicy` ignored SB3's keywords for a network, but saved their weights.

    This removes both from a zip's parts, and says whether there were any.
    """
    extras.require("train", "converting a zip")
    import torch

    from llk_agents.sb3.keywords import SB3_DEFAULTS, are_of_our_network

    def read(name: str) -> Any:
        return torch.load(io.BytesIO(files[name]), map_location="cpu", weights_only=True)

    weights = read("policy.pth")
    if not (are_of_our_network(weights) and keywords.keys() & SB3_DEFAULTS.keys()):
        return False
    for name in SB3_DEFAULTS:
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


class _Unpickler(pickle.Unpickler):
    """Earlier releases wrote the private paths of our classes, so it goes by their names."""

    def find_class(self, module: str, name: str) -> Any:
        if not module.startswith(("llk_env", "llk_agents")):
            return super().find_class(module, name)
        return _blank if name == "blank" else _class_named(name)


def _blank(path: str, *fields: Any) -> Any:
    found = _class_named(path.rpartition(":")[2])
    return found.__new__(found, *fields)


def _class_named(name: str) -> Any:
    if _VIEWS.fullmatch(name):
        return _OldView
    if name.removeprefix("Vector") in _ARGUMENTS:
        return _OLD_WRAPPERS[name.removeprefix("Vector")]
    if name == "TextSpace":
        return gym.spaces.Text  # the new wrapper makes its own
    if name == "LianLianKanVecEnv":
        return _OldVecEnv
    for module in ("llk_env", "llk_env.wrappers", "llk_agents.sb3"):
        if hasattr(found := pkgutil.resolve_name(module), name):
            return getattr(found, name)
    raise pickle.UnpicklingError(f"it holds a {name}, which was never a stored format")


class _OldView:
    """Only its attributes are read."""


def _become(old: Any, new: Any) -> None:
    """In place, since what has been unpickled so far may already refer to it."""
    old.__class__, old.__dict__ = type(new), vars(new)


class _OldWrapper:
    wrapper_class: Any

    def __new__(cls, *env: Any, **arguments: Any) -> Any:
        """Today's pickles call the class."""
        return cls.wrapper_class(*env, **arguments) if env else super().__new__(cls)

    def __setstate__(self, saved: dict[str, Any]) -> None:
        view = next(vars(saved.pop(name)) for name in _VIEW_ATTRIBUTES if name in saved)
        new: Any = self.wrapper_class(saved["env"], **_ARGUMENTS[self.wrapper_class.__name__](view))
        vars(new._view).update({name: view[name] for name in new._view.saved})
        if "chosen" in view:  # since 0.3, the game holds a first click
            new.unwrapped.select(view["chosen"].reshape(new.unwrapped.selection().shape))
        pictures = saved.get("_saved_kwargs", {}).get("pictures")
        if pictures:
            new._saved_kwargs["pictures"] = pictures
        for name, each in saved.items():
            if name == "_last" or (name[0] != "_" and name not in vars(new)):
                vars(new)[name] = each
        _become(self, new)


_OLD_WRAPPERS = {
    name: type(name, (_OldWrapper,), {"wrapper_class": getattr(wrappers, name)})
    for name in _ARGUMENTS
}


class _OldVecEnv(abc.ABC):  # noqa: B024  (a VecEnv's base, or it could not become one)
    def __setstate__(self, saved: dict[str, Any]) -> None:
        """In 0.1 it took no wrappers."""
        new = object.__new__(pkgutil.resolve_name("llk_agents.sb3:LianLianKanVecEnv"))
        vars(new).update({"_wrapped": saved["batch"]} | saved)
        _become(self, new)
