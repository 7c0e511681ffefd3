"""The machine operations that numba lacks.

Kernels reach their rows of storage through plain pointers. With NUMBA_BOUNDSCHECK=1 those are
arrays instead, and every access is checked.
"""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, config
from numba.extending import intrinsic

from llk_env.kernels.jit import Pointer, inlined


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
            zero_is_defined = [] if instruction == "ctpop" else [cgutils.false_bit]
            return getattr(builder, instruction)(arguments[0], *zero_is_defined)

        return types.int64(types.int64), generate

    return cast(Callable[[int], int], intrinsic(typer))


def _prefetch(_typing: Any, start: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if isinstance(start, types.CPointer):
            address = builder.bitcast(builder.gep(arguments[0], [arguments[1]]), cgutils.voidptr_t)
            flags = [cgutils.int32_t(flag) for flag in (0, 2, 1)]  # read, second level, data
            kind = ir.FunctionType(ir.VoidType(), [address.type, *[cgutils.int32_t] * 3])
            function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
            builder.call(function, [address, *flags])
        return context.get_dummy_value()

    return types.void(start, types.intp), generate


def _fetch_add(_typing: Any, counters: Any, index: Any, amount: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = context.make_array(counters)(context, builder, arguments[0]).data
        counter = builder.gep(first, [arguments[1]])
        return builder.atomic_rmw("add", counter, arguments[2], "seq_cst")

    return types.int64(counters, types.intp, types.int64), generate


fetch_add: Callable[[Any, int, int], int] = intrinsic(_fetch_add)  # atomic; gives the old value
prefetch: Callable[[Pointer, int], None] = intrinsic(_prefetch)
# Numba compiles a function anew for each integer type, and for each literal, that it is given.
widened = cast(Callable[[int], int], np.int64)
leading_zeros = _bit_count("ctlz")
trailing_zeros = _bit_count("cttz")
count_ones = _bit_count("ctpop")

row_at: Callable[[Any, int], Pointer]  # one entry of a C-ordered stack, flattened
rows_from: Callable[[Any, int], Pointer]  # the same, for vectors that read on into later entries
start_of: Callable[[Any], Pointer]  # a C-ordered array, flattened
if config.BOUNDSCHECK:
    row_at = inlined(lambda array, index: array[index].reshape(-1))
    rows_from = inlined(lambda array, index: array[index:].reshape(-1))
    start_of = inlined(lambda array: array[:].reshape(-1))
else:
    row_at = rows_from = intrinsic(_row_pointer)
    start_of = intrinsic(_start_pointer)
