"""Keeps stored pickles loading. Programs have no need of it.

A pickle names each of our classes by a path that never changes: its public one, or else a name in
this module. So a private class may move, as long as `_CLASSES` follows it.
"""

import pkgutil
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any, TypeVar

__all__ = ["blank"]

Class = TypeVar("Class", bound=type)

_CLASSES = {
    "PlaneView": "llk_env._wrappers.arrays:PlaneView",
    "DictView": "llk_env._wrappers.arrays:DictView",
    "PixelView": "llk_env._wrappers.pixels:PixelView",
    "ClickView": "llk_env._wrappers.clicks:ClickView",
    "TextView": "llk_env._wrappers.text:TextView",
    "TextSpace": "llk_env._wrappers.text:TextSpace",
}
# Releases 1 and 2 wrote private paths. These have gone since.
_FORMER_PATHS = {
    "llk_env._engine.settings": {"Rewards": "llk_env:Rewards"},
    "llk_env._kernels.board": {"Boards": f"{__name__}:_Boards"},
    "llk_env._wrappers.narrator": {
        "Narrator": _CLASSES["TextView"],
        "Score": "llk_env.wrappers:Score",
    },
    "llk_env._wrappers.observations": {
        "_PlaneView": _CLASSES["PlaneView"],
        "_DictView": _CLASSES["DictView"],
    },
    "llk_env._wrappers.two_click": {"_Clicks": _CLASSES["ClickView"]},
}


def blank(name: str, *fields: Any) -> Any:
    """An instance, still without its state, of a class such as "llk_env:Rules"."""
    found = pkgutil.resolve_name(name)
    return found.__new__(found, *fields)


def pickled_as(module: str) -> Callable[[Class], Class]:
    """Makes pickles name a class as an attribute of `module`, wherever it is defined."""

    def decorate(own: Any) -> Any:
        def reduce(self: Any, protocol: int) -> Any:
            if type(self) is not own:  # a user's subclass, which has its own path
                return object.__reduce_ex__(self, protocol)
            name = f"{module}:{own.__name__}"
            if isinstance(self, tuple):
                return blank, (name, *self)
            return blank, (name,), self.__getstate__()

        own.__reduce_ex__ = reduce
        return own

    return decorate


def finder_of(classes: dict[str, str]) -> Callable[[str], Any]:
    """A module's `__getattr__`, which imports each class only when it is asked for."""

    def find(name: str) -> Any:
        if name not in classes:
            raise AttributeError(name)
        return pkgutil.resolve_name(classes[name])

    return find


def restore_paths(paths: dict[str, dict[str, str]] = _FORMER_PATHS) -> None:
    """A module that still exists must have been imported. Any other gets a stand-in."""
    for module, classes in paths.items():
        vars(sys.modules.setdefault(module, ModuleType(module)))["__getattr__"] = finder_of(classes)


__getattr__ = finder_of(_CLASSES)


class _Boards(list[Any]):
    """The arrays in a policy of release 1. The first is its grid."""

    def __new__(cls, *arrays: Any) -> "_Boards":
        boards = super().__new__(cls)
        boards.extend(arrays)
        return boards


def upgrade_wrapper(wrapper: Any) -> None:
    """Releases 1 and 2 kept a wrapper's logic under other names, with less in it."""
    saved, game = vars(wrapper), wrapper.env.unwrapped
    if view := saved.pop("_clicks", None):
        saved["_view"], view.game, view.action_space = view, game, view.own_actions()
        view.space.shows_selection = True
        if "chosen" in vars(view):
            game.select(vars(view).pop("chosen").reshape(game.selection().shape))
    if view := saved.pop("_narrator", None):
        saved["_view"], view.action_space = view, vars(view).pop("replies")
        view.source = view.source_of_boards(wrapper.env) if view._has_images else None


def rules_of_lanes(shape: tuple[int, int], grid: Any) -> Any:
    """A policy of release 1 stored its gravity only as the lanes along which tiles fall."""
    module = pkgutil.resolve_name("llk_env._core.rules")
    stored = grid["lanes"][: grid["lane_count"]].tolist()
    for gravity in module.GRAVITY_MODES:
        rules = module.Rules(int(grid["max_turns"]), bool(grid["border"]), gravity)
        lanes = [lane for sweep in module.sweep_lanes(shape, rules) for lane in sweep.tolist()]
        if [[lane[0], lane[1] - lane[0], len(lane)] for lane in lanes] == stored:
            return rules
    raise ValueError("the pickled policy is damaged: its gravity is none of the known modes")
