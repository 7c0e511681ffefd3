"""How kernels are compiled and cached.

Kernels allocate nothing, so they are compiled without reference counting.
"""

import functools
import hashlib
import inspect
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import register_pass
from numba.core.lowering import Lower
from numba.core.typed_passes import NativeLowering

Function = TypeVar("Function", bound=Callable[..., Any])
Pointer = Any  # to the first element of an array
Record = Any  # one element of a structured array

_settings: Any = numba.config
_OPTIONS: dict[str, Any] = {
    "_nrt": bool(_settings.BOUNDSCHECK),  # checked rows are arrays, which need counting
    "no_cfunc_wrapper": True,
    "error_model": "numpy",
}


class _CompactLowering(Lower):
    def setup_function(self, description: Any) -> None:
        super().setup_function(description)
        self.function.attributes.add("noinline")
        self.function.attributes.add("optsize")


@register_pass(mutates_CFG=True, analysis_only=False)
class _LowerCompactly(NativeLowering):
    _name = "llk_compact_lowering"
    lowering_class = _CompactLowering


class _CompactCompiler(CompilerBase):
    """Keeps a function in one piece. Inlined and unrolled into each caller, the engine's short
    loops run no faster and take twice as long to compile."""

    def define_pipelines(self) -> list[Any]:
        pipeline = DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.passes = [
            (_LowerCompactly if step is NativeLowering else step, name)
            for step, name in pipeline.passes
        ]
        pipeline.finalize()
        return [pipeline]


def helper(function: Function) -> Function:
    """Compiles a function that only other compiled code may call."""
    compiler = numba.njit(
        no_cpython_wrapper=True,
        forceinline=False,  # or it would be inherited from the first caller
        pipeline_class=_CompactCompiler,
        **_OPTIONS,
    )
    return cast(Function, compiler(function))


def inlined(function: Function) -> Function:
    """A `helper` that is too small, or too hot, to pay for a call."""
    compiler = numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)
    return cast(Function, compiler(function))


def pasted(function: Function) -> Function:
    """A `helper` whose source is pasted into its callers.

    Needed to return records in a tuple, which a real call would copy.
    """
    return cast(Function, numba.njit(inline="always", **_OPTIONS)(function))


def kernel(function: Function) -> Function:
    """Compiles a function that Python calls. It releases the GIL and is cached on disk."""
    folder = _cache_folder(Path(inspect.getfile(function)).parent)
    users_folder = _settings.CACHE_DIR
    _settings.CACHE_DIR = folder or users_folder
    try:
        return cast(Function, numba.njit(cache=bool(folder), nogil=True, **_OPTIONS)(function))
    finally:
        _settings.CACHE_DIR = users_folder


def specialised(function: Function, *examples: Any) -> Function:
    """A kernel's entry for arguments of exactly these types, which it no longer looks at."""
    signature = tuple(numba.typeof(example) for example in examples)
    return cast(Function, cast(Any, function).compile(signature))


@functools.cache
def _cache_folder(package: Path) -> str | None:
    """A writable folder named after all the sources that a kernel of this package may call.

    Numba itself would keep a stale kernel when a callee in another file changes.
    """
    engine = Path(__file__).parent
    sources = {*engine.glob("*.py"), *package.glob("*.py"), engine.parent / "_checks.py"}
    digest = hashlib.sha256(repr(_settings.BOUNDSCHECK).encode())
    for source in sorted(sources):
        digest.update(source.read_bytes())
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    for base in filter(None, (_settings.CACHE_DIR, package / "__pycache__", Path(home, "llk-env"))):
        folder = Path(base, f"kernels-{digest.hexdigest()[:16]}")
        try:
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
        except OSError:
            continue
        return str(folder)
    return None
