"""The function that pickles of our objects call. Programs have no need of it."""

import pkgutil
from typing import Any

__all__ = ["blank"]


def blank(name: str) -> Any:
    """An instance, still without its state, of a class such as "llk_env:Rules"."""
    return object.__new__(pkgutil.resolve_name(name))
