"""Reads the pickles of earlier releases, whose classes had other paths and other attributes."""

import abc
import io
import pickle
import pkgutil
import re
from typing import Any

import gymnasium as gym

from llk_env import wrappers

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
_VIEWS = re.compile("_?(Plane|Dict|Pixel|Click|Text)View|_Clicks|Narrator|SingleBoards")
_VIEW_ATTRIBUTES = ("_view", "_clicks", "_narrator")


def unpickled(data: bytes) -> Any:
    """Loads a pickle of any release, as today's classes."""
    return _Unpickler(io.BytesIO(data)).load()


class _Unpickler(pickle.Unpickler):
    """Finds our classes by their names, since earlier releases wrote their private paths."""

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
    """Stands in for a helper class that is gone. Only its attributes are read."""


def _become(old: Any, new: Any) -> None:
    """Turns one object into another in place, since other objects may already refer to it."""
    old.__class__, old.__dict__ = type(new), vars(new)


class _OldWrapper:
    wrapper_class: Any

    def __new__(cls, *env: Any, **arguments: Any) -> Any:
        """Makes today's wrapper if it is called with an environment, as today's pickles do."""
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
    _on_single_step = None  # a pickle of 0.5 may look this method up

    def __setstate__(self, saved: dict[str, Any]) -> None:
        """Becomes today's class. In 0.1 it took no wrappers, and 0.5 kept attributes elsewhere."""
        for index, own in enumerate(getattr(saved.pop("_boards", None), "_own", ())):
            for name, value in own.items():
                saved["batch"].set_attribute_of([(index, value)], name)
        new = object.__new__(pkgutil.resolve_name("llk_agents.sb3:LianLianKanVecEnv"))
        vars(new).update({"_wrapped": saved["batch"]} | saved)
        _become(self, new)
