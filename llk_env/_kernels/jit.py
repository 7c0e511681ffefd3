"""How kernels are compiled and cached, and the few primitives that numba lacks.

Kernels allocate nothing, so they are compiled without reference counting, and they reach
their rows of storage through plain pointers. With NUMBA_BOUNDSCHECK=1 those pointers are
arrays instead, and every access is checked.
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
from numba import types
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import register_pass
from numba.core.lowering import Lower
from numba.core.typed_passes import NativeLowering
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])
Pointer = Any  # to the first element of an array
Record = Any  # one element of a structured array

_settings: Any = numba.config
_OPTIONS: dict[str, Any] = {"_nrt": False, "no_cfunc_wrapper": True, "error_model": "numpy"}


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


def _row_pointer(_typing: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        view = context.make_array(array)(context, builder, arguments[0])
        offset = arguments[1]
        for axis in range(1, array.ndim):
            offset = builder.mul(offset, builder.extract_value(view.shape, axis))
        return builder.gep(view.data, [offset])

    return types.CPointer(array.dtype)(array, types.intp), generate


def _start_pointer(_typing: Any, array: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.make_array(array)(context, builder, arguments[0]).data

    return types.CPointer(array.dtype)(array), generate


def _bit_count(instruction: str) -> Callable[[int], int]:
    def typer(_typing: Any, bits: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            zero_is_defined = (
                [] if instruction == "ctpop" else [context.get_constant(types.bool, 0)]
            )
            return getattr(builder, instruction)(arguments[0], *zero_is_defined)

        return types.int64(types.int64), generate

    return cast(Callable[[int], int], intrinsic(typer))


leading_zeros = _bit_count("ctlz")
trailing_zeros = _bit_count("cttz")
count_ones = _bit_count("ctpop")

row_at: Callable[[Any, int], Pointer]  # one entry of a C-ordered stack, flattened
start_of: Callable[[Any], Pointer]  # a C-ordered array, flattened
if _settings.BOUNDSCHECK:
    row_at = inlined(lambda array, index: array[index].reshape(-1))
    start_of = inlined(lambda array: array[:].reshape(-1))
else:
    row_at = intrinsic(_row_pointer)
    start_of = intrinsic(_start_pointer)
