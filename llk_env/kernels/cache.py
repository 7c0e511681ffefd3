"""Where a compiled kernel is kept on disk.

Numba would reuse a stale kernel when something that it calls changes in another file. So the folder
is named after all the kernels' sources. It is also named after the processor, since machines of
different kinds may share a cache. Names are short, as Windows limits a path to 260 characters.
"""

import functools
import hashlib
import os
from collections.abc import Callable
from importlib import resources
from pathlib import Path
from typing import Any

import numba
from llvmlite import binding
from numba.core.caching import UserProvidedCacheLocator

from llk_env.core.writing import probe_folder

_config: Any = numba.config


class Locator(UserProvidedCacheLocator):
    """Puts a kernel straight into its folder, where numba would add one with a long name."""

    @classmethod
    def get_suitable_cache_subpath(cls, py_file: str) -> str:
        return ""


def cache_folder(function: Callable[..., Any]) -> Path | None:
    """Finds a kernel's folder, in NUMBA_CACHE_DIR, the package, or else the user's cache."""
    sources = cache_key(function.__globals__["__package__"])
    key = f"{function.__module__}.{function.__name__} {sources}"
    name = hashlib.sha256(key.encode()).hexdigest()[:14]
    package = Path(__file__).parent / "__pycache__"
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    for base in filter(None, (_config.CACHE_DIR, package, Path(home, "llk-env"))):
        folder = Path(base, name)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            probe_folder(folder)
        except OSError:
            continue
        return folder
    return None


@functools.cache
def cache_key(package: str | None) -> str:
    """Hashes the processor, and the sources of a package's kernels and of the game's own."""
    sources = [resources.files("llk_env.core") / "types.py"]
    for name in dict.fromkeys(filter(None, ("llk_env.kernels", package))):
        sources += [each for each in resources.files(name).iterdir() if each.name.endswith(".py")]
    facts = [processor(), _config.BOUNDSCHECK, *sorted(each.read_bytes() for each in sources)]
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


def processor() -> str:
    named = _config.CPU_NAME, _config.CPU_FEATURES
    return f"{binding.get_host_cpu_name()} {binding.get_host_cpu_features().flatten()} {named}"
