"""Cuts the time to compile to a third, by way of numba's private classes.

Nothing depends on this file: without it, or on a release of numba that it was not tested with, the
same kernels are compiled by plain `njit`. To add a release, run the tests on it.
"""

from types import SimpleNamespace
from typing import Any

import numba

if not (0, 62) <= numba.version_info.short <= (0, 68):
    raise ImportError("not tested with this release of numba")

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import register_pass
from numba.core.lowering import Lower
from numba.core.typed_passes import NativeLowering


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
        """Ignores the Python environment once finalized, as no machine code could hold it."""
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


HELPER_OPTIONS: dict[str, Any] = {"pipeline_class": _HelperCompiler, "no_cpython_wrapper": True}
