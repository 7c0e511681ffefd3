"""SB3 zips and pickles of release 0.3 name this function, so it stays at this path."""

import pkgutil
from typing import Any


def blank(name: str, *fields: Any) -> Any:
    """An instance, still without its state, of a class such as "llk_env:Rules"."""
    if name.startswith(__name__):
        raise ValueError("an earlier release pickled this wrapper; convert it with llk migrate")
    found = pkgutil.resolve_name(name)
    return found.__new__(found, *fields)
