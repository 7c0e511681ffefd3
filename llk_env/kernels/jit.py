"""How kernels are compiled and cached.

Kernels allocate nothing, so they are compiled without reference counting.
"""

import pickle
import shutil
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np

from llk_env.core.writing import locked
from llk_env.kernels.cache import cache_folder

try:
    from llk_env.kernels.shortcut import HELPER_OPTIONS
except ImportError:
    HELPER_OPTIONS = {}

Function = TypeVar("Function", bound=Callable[..., Any])
Pointer = Any  # to the first element of an array
Record = Any  # one element of a structured array

_config: Any = numba.config
_LOCATORS = "llk_env.kernels.cache.Locator,ZipCacheLocator"
_COMPILING = threading.RLock()
_OPTIONS: dict[str, Any] = {
    "_nrt": bool(_config.BOUNDSCHECK),  # checked rows are arrays, which need counting
    "no_cfunc_wrapper": True,
    "error_model": "numpy",
}


def helper(function: Function, inline: bool = False) -> Function:
    """Compiles a function that only other compiled code may call."""
    return cast(Function, numba.njit(forceinline=inline, **_OPTIONS, **HELPER_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """Compiles a `helper` that is too small, or too hot, to pay for a call."""
    return helper(function, inline=True)


def expanded(function: Function) -> Function:
    """Compiles a `helper` whose source is expanded in its callers.

    Needed to return records in a tuple, which a real call would copy.
    """
    return cast(Function, numba.njit(inline="always", **_OPTIONS)(function))


class Compiling:
    seconds = 0.0  # spent so far on compiling and loading kernels, for those who time other work


class Kernel:
    """A compiled function that Python calls. It releases the GIL, and is cached on disk."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._cached: Any = None
        self._uncached: Any = None
        self._entries: dict[Any, Any] = {}

    def __call__(self, *arguments: Any) -> Any:
        """Runs the kernel. It reads arrays in C order, so any other is passed as a copy.

        Numba is slow to look at tuples of arrays. Those are our own, and their types are fixed;
        only a plain tuple's length may differ.
        """
        values = list(arguments)
        kinds: list[Any] = []
        for place, value in enumerate(arguments):
            if isinstance(value, np.ndarray):
                kinds.append((value.dtype, value.ndim))
                if not value.flags.carray:
                    values[place] = np.array(value, order="C")
            elif type(value) is tuple:
                kinds.append(len(value))
        if (entry := self._entries.get(key := tuple(kinds))) is None:
            entry = self._entries[key] = self.entry(*values)
        return entry(*values)

    def entry(self, *examples: Any) -> Any:
        """Compiles the function for arguments like these. Arrays must be in C order."""
        signature = tuple(numba.typeof(example) for example in examples)
        began = time.perf_counter()
        try:
            return self._compiled(signature)
        finally:
            Compiling.seconds += time.perf_counter() - began

    def _compiled(self, signature: Any) -> Any:
        if _config.DISABLE_JIT:
            raise ValueError("llk-env's rules run only as compiled code; unset NUMBA_DISABLE_JIT")
        with _COMPILING:
            if folder := cache_folder(self._function):
                try:
                    self._cached = self._cached or self._cached_in(folder)
                    with locked(folder.with_suffix(".lock")):  # one compiles, and the others load
                        return self._cached.compile(signature)
                except (OSError, EOFError, RuntimeError, pickle.UnpicklingError):
                    shutil.rmtree(folder, ignore_errors=True)  # it is damaged, or the disk is full
            self._uncached = self._uncached or numba.njit(nogil=True, **_OPTIONS)(self._function)
            return self._uncached.compile(signature)

    def _cached_in(self, folder: Path) -> Any:
        users_settings = _config.CACHE_DIR, _config.CACHE_LOCATOR_CLASSES
        _config.CACHE_DIR, _config.CACHE_LOCATOR_CLASSES = str(folder), _LOCATORS
        try:
            return numba.njit(cache=True, nogil=True, **_OPTIONS)(self._function)
        finally:
            _config.CACHE_DIR, _config.CACHE_LOCATOR_CLASSES = users_settings


def kernel(function: Function) -> Function:
    return cast(Function, Kernel(function))


def specialised(function: Function, *examples: Any) -> Function:
    """Compiles a kernel for arguments of exactly these types, which it no longer looks at."""
    return cast(Function, cast(Kernel, function).entry(*examples))
