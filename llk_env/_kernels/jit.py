"""How kernels are compiled and cached.

Kernels allocate nothing, so they are compiled without reference counting.
"""

import contextlib
import pickle
import shutil
import threading
import time
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar, cast

import filelock
import numba
import numpy as np
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import register_pass
from numba.core.lowering import Lower
from numba.core.typed_passes import NativeLowering

from llk_env._kernels.cache import cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])
Pointer = Any  # to the first element of an array
Record = Any  # one element of a structured array

_settings: Any = numba.config
_COMPILING = threading.RLock()
_OPTIONS: dict[str, Any] = {
    "_nrt": bool(_settings.BOUNDSCHECK),  # checked rows are arrays, which need counting
    "no_cfunc_wrapper": True,
    "error_model": "numpy",
}


class _LinkedOnly(JITCodeLibrary):
    """The code of a helper, which is optimised and made machine code only as part of a kernel.

    Numba would do both for each helper too, with all that it calls, and that took half the time.
    """

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    @property
    def codegen(self) -> Any:
        """With no machine code, there is no place for its Python environment."""
        return SimpleNamespace(set_env=lambda *_: None) if self._finalized else self._codegen


class _HelperLowering(Lower):
    def setup_function(self, description: Any) -> None:
        super().setup_function(description)
        # Inlined and unrolled into each caller, short loops run no faster and are slow to compile.
        if not self.flags.forceinline:
            self.function.attributes.add("noinline")
            self.function.attributes.add("optsize")


@register_pass(mutates_CFG=True, analysis_only=False)
class _LowerHelper(NativeLowering):
    _name = "llk_helper_lowering"
    lowering_class = _HelperLowering

    def run_pass(self, state: Any) -> Any:
        state.library = _LinkedOnly(state.targetctx.codegen(), state.func_id.func_qualname)
        return super().run_pass(state)


class _HelperCompiler(CompilerBase):
    def define_pipelines(self) -> list[Any]:
        pipeline = DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.passes = [
            (_LowerHelper if step is NativeLowering else step, name)
            for step, name in pipeline.passes
        ]
        pipeline.finalize()
        return [pipeline]


def helper(function: Function, inline: bool = False) -> Function:
    """Compiles a function that only other compiled code may call."""
    options = {"no_cpython_wrapper": True, "forceinline": inline, **_OPTIONS}
    return cast(Function, numba.njit(pipeline_class=_HelperCompiler, **options)(function))


def inlined(function: Function) -> Function:
    """A `helper` that is too small, or too hot, to pay for a call."""
    return helper(function, inline=True)


def expanded(function: Function) -> Function:
    """A `helper` whose source is expanded in its callers.

    Needed to return records in a tuple, which a real call would copy.
    """
    return cast(Function, numba.njit(inline="always", **_OPTIONS)(function))


class Compiling:
    seconds = 0.0  # spent so far on compiling and loading kernels, for those who time other work


class Kernel:
    """A compiled function that Python calls. It releases the GIL, and is cached on disk."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._dispatcher: Any = None
        self._retired: list[Any] = []  # they own the code of entries that are still in use
        self._entries: dict[Any, Any] = {}

    def __call__(self, *arguments: Any) -> Any:
        """Kernels read arrays as plain memory in C order, so any other is passed as a copy.

        Numba is slow to look at tuples of arrays. Those are our own, and their types are fixed.
        """
        values, kinds = list(arguments), []
        for place, value in enumerate(arguments):
            if isinstance(value, np.ndarray):
                kinds.append((value.dtype, value.ndim))
                if not value.flags.carray:
                    values[place] = np.array(value, order="C")
        if (entry := self._entries.get(key := tuple(kinds))) is None:
            entry = self._entries[key] = self.entry(*values)
        return entry(*values)

    def entry(self, *examples: Any) -> Any:
        """The compiled function for arguments like these. Arrays must be in C order."""
        signature = tuple(numba.typeof(example) for example in examples)
        began = time.perf_counter()
        try:
            return self._compiled(signature)
        finally:
            Compiling.seconds += time.perf_counter() - began

    def _compiled(self, signature: Any) -> Any:
        with _COMPILING:
            if self._dispatcher is None:
                self._use(cache_folder(self._function))
            try:
                with self._turn():
                    return self._dispatcher.compile(signature)
            except (
                OSError,
                EOFError,
                NotImplementedError,
                pickle.UnpicklingError,
            ):  # a damaged cache, a full disk, or no locks
                if self._folder:
                    shutil.rmtree(self._folder, ignore_errors=True)
                if signature not in self._dispatcher.signatures:
                    self._use(None)
                return self._dispatcher.compile(signature)

    def _turn(self) -> contextlib.AbstractContextManager[Any]:
        """One process compiles, and the others wait and load. The lock ends with its holder."""
        if self._folder is None:
            return contextlib.nullcontext()
        return filelock.FileLock(f"{self._folder}.lock")

    def _use(self, folder: Path | None) -> None:
        users_folder, self._folder = _settings.CACHE_DIR, folder
        _settings.CACHE_DIR = str(folder or users_folder)
        try:
            compiler = numba.njit(cache=bool(folder), nogil=True, **_OPTIONS)
            self._retired.append(self._dispatcher)
            self._dispatcher = compiler(self._function)
        finally:
            _settings.CACHE_DIR = users_folder


def kernel(function: Function) -> Function:
    return cast(Function, Kernel(function))


def specialised(function: Function, *examples: Any) -> Function:
    """A kernel for arguments of exactly these types, which it no longer looks at."""
    return cast(Function, cast(Kernel, function).entry(*examples))
