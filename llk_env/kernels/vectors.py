"""Vectors for kernels: load many integers at once, and compare them into the bits of one.

    cells                  3 0 0 7 3 ...
    equal(cells, EMPTY)    0 1 1 0 0 ...    the first lane is the lowest bit

They are plain LLVM vectors, so each processor runs them with the instructions that it has.
"""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from llk_env.kernels.jit import Pointer

Vector = Any
CELL_LANES = 32


class VectorType(types.Type):
    def __init__(self, element: ir.Type, lanes: int) -> None:
        self.llvm = ir.VectorType(element, lanes)
        super().__init__(f"Vector({lanes} x {element})")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: VectorType) -> None:
        super().__init__(manager, kind, kind.llvm)


def address_of(context: Any, builder: Any, vector: Any, source: Any, first: Any, at: Any) -> Any:
    """Generates the address of a vector. `source` is the type of the pointer `first`."""
    if isinstance(source, types.Array):  # as it is when bounds are checked
        array = context.make_array(source)(context, builder, first)
        for index in (at, builder.add(at, at.type(vector.llvm.count - 1))):
            cgutils.do_boundscheck(context, builder, index, array.nitems)
        first = array.data
    return builder.bitcast(builder.gep(first, [at]), vector.llvm.as_pointer())


def in_every_lane(builder: Any, vector: Any, value: Any) -> Any:
    first = builder.insert_element(vector.llvm(None), value, cgutils.int32_t(0))
    everywhere = ir.VectorType(cgutils.int32_t, vector.llvm.count)(None)
    return builder.shuffle_vector(first, first, everywhere)


def _loader(lanes: int) -> Callable[[Pointer, int], Vector]:
    def typer(_typing: Any, source: Any, start: Any) -> Any:
        vector = VectorType(ir.IntType(source.dtype.bitwidth), lanes)

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return builder.load(address_of(context, builder, vector, source, *arguments), align=1)

        return vector(source, types.intp), generate

    return cast(Callable[[Pointer, int], Vector], intrinsic(typer))


def _comparison(compare: Callable[[Any, Any, Any], Any]) -> Callable[[Vector, Any], int]:
    """Makes an intrinsic that compares a vector with another, or with one integer."""

    def typer(_typing: Any, left: Any, right: Any) -> Any:
        is_vector, lanes = isinstance(right, VectorType), left.llvm.count

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            one, other = arguments
            if not is_vector:
                other = in_every_lane(builder, left, builder.trunc(other, left.llvm.element))
            bits = builder.bitcast(compare(builder, one, other), ir.IntType(lanes))
            return builder.zext(bits, ir.IntType(64))

        return types.int64(left, right if is_vector else types.int64), generate

    return cast(Callable[[Vector, Any], int], intrinsic(typer))


load_16, load_32, load_64 = _loader(16), _loader(32), _loader(64)
load_cells = _loader(CELL_LANES)
equal = _comparison(lambda builder, a, b: builder.icmp_signed("==", a, b))
greater = _comparison(lambda builder, a, b: builder.icmp_signed(">", a, b))
disjoint = _comparison(
    lambda builder, a, b: builder.icmp_signed("==", builder.and_(a, b), a.type(None))
)
