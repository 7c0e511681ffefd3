"""Vectors of floats for kernels, so that a sum of rows stays in registers."""

import math
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from llk_env.kernels.jit import Pointer
from llk_env.kernels.vectors import Vector, VectorType, address_of, in_every_lane

Lanes = tuple[int, ...]  # only its length counts, which a kernel knows as it is compiled


def lanes_for(width: int) -> Lanes:
    """As many columns as a kernel can work on at once."""
    return (0,) * math.gcd(width, 32)


def _zeros(_typing: Any, lanes: Any) -> Any:
    vector = VectorType(ir.FloatType(), len(lanes))
    return vector(lanes), lambda *_: vector.llvm(None)


def _plus(_typing: Any, vector: Any, source: Any, start: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = address_of(context, builder, vector, source, *arguments[1:])
        return builder.fadd(arguments[0], builder.load(address, align=4))

    return vector(vector, source, types.intp), generate


def _plus_scaled(_typing: Any, vector: Any, source: Any, start: Any, factor: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = address_of(context, builder, vector, source, *arguments[1:3])
        factors = in_every_lane(builder, vector, arguments[3])
        product = builder.fmul(factors, builder.load(address, align=4), flags=["contract"])
        return builder.fadd(arguments[0], product, flags=["contract"])

    return vector(vector, source, types.intp, types.float32), generate


def _store(_typing: Any, vector: Any, target: Any, start: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = address_of(context, builder, vector, target, *arguments[1:])
        builder.store(arguments[0], address, align=4)
        return context.get_dummy_value()

    return types.void(vector, target, types.intp), generate


def _where_positive(_typing: Any, vector: Any, signs: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        zero = vector.llvm(None)
        return builder.select(builder.fcmp_unordered(">", arguments[1], zero), arguments[0], zero)

    return vector(vector, signs), generate


zeros: Callable[[Lanes], Vector] = intrinsic(_zeros)
# Adds the floats that start at a place in an array.
plus: Callable[[Vector, Pointer, int], Vector] = intrinsic(_plus)
plus_scaled: Callable[[Vector, Pointer, int, Any], Vector] = intrinsic(_plus_scaled)
store: Callable[[Vector, Pointer, int], None] = intrinsic(_store)
# Keeps the first vector where the second is positive, and is zero elsewhere.
where_positive: Callable[[Vector, Vector], Vector] = intrinsic(_where_positive)
