"""Where a compiled kernel is kept on disk.

Numba would reuse a stale kernel when something that it calls changes in another file. So each
kernel has a folder named after every source file and constant that it reads. It is also named after
the processor, since machines of different kinds may share a cache.
"""

import hashlib
import inspect
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core.registry import cpu_target

from llk_env._core.writing import probe_folder

_settings: Any = numba.config
_LIBRARIES = {"numba", "numpy", "llvmlite", *sys.stdlib_module_names}


def cache_folder(function: Callable[..., Any]) -> Path | None:
    """The first writable one of: NUMBA_CACHE_DIR, the package, and the user's cache."""
    name = f"{function.__name__}-{fingerprint(function)}"
    package = Path(inspect.getfile(function)).parent / "__pycache__"
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    for base in filter(None, (_settings.CACHE_DIR, package, Path(home, "llk-env"))):
        folder = Path(base, name)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            probe_folder(folder)
        except OSError:
            continue
        return folder
    return None


def fingerprint(function: Callable[..., Any]) -> str:
    facts, files = (
        {f"bounds checks: {_settings.BOUNDSCHECK}", _processor()},
        {Path(__file__).with_name("jit.py")},
    )
    seen, waiting = set(), [function]
    while waiting:
        source = inspect.unwrap(waiting.pop())
        if source in seen or source.__module__.partition(".")[0] in _LIBRARIES:
            continue
        seen.add(source)
        files.add(Path(inspect.getfile(source)))
        for name, value in _values_read(source) if inspect.isfunction(source) else ():
            if inspect.isfunction(inspect.unwrap(value)) or inspect.isclass(value):
                waiting.append(value)
            elif isinstance(value, np.ndarray):
                facts.add(f"{name} = {value.tolist()}")
            elif isinstance(value, int | float | str | tuple | np.generic):
                facts.add(f"{name} = {value!r}")
    facts |= {hashlib.sha256(file.read_bytes()).hexdigest() for file in files}
    return hashlib.sha256(repr(sorted(facts)).encode()).hexdigest()[:16]


def _processor() -> str:
    return repr(cpu_target.target_context.codegen().magic_tuple())


def _values_read(function: Any) -> Iterator[tuple[str, Any]]:
    """Its globals, their attributes where they are modules of ours, and its closure."""
    names = set(_names(function.__code__))
    for name in names & function.__globals__.keys():
        value = function.__globals__[name]
        if not isinstance(value, ModuleType):
            yield name, value
        elif value.__name__.partition(".")[0] not in _LIBRARIES:
            yield from ((each, vars(value)[each]) for each in names & vars(value).keys())
    yield from inspect.getclosurevars(function).nonlocals.items()


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
