"""An embedding table, with a block of rows for each feature."""

import math
from collections.abc import Callable
from typing import Any

from numba import types
from numba.extending import intrinsic

Feature = tuple[int, ...]  # its first row, and then its shape


class FeatureTable:
    size = 0

    def add(self, *shape: int) -> Feature:
        """Adds a feature with a row for each combination of some small numbers."""
        self.size += math.prod(shape)
        return self.size - math.prod(shape), *shape


def _row_of(_typing: Any, feature: Any, numbers: Any) -> Any:
    if len(feature) != len(numbers) + 1:
        raise TypeError("a feature takes one number for each side of its shape")

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        row = zero = context.get_constant(types.int64, 0)
        for axis, kind in enumerate(numbers):
            size = builder.extract_value(arguments[0], axis + 1)
            at = context.cast(builder, builder.extract_value(arguments[1], axis), kind, types.int64)
            at = builder.select(builder.icmp_signed("<", at, zero), zero, at)
            last = builder.sub(size, size.type(1))
            at = builder.select(builder.icmp_signed(">", at, last), last, at)
            row = builder.add(builder.mul(row, size), at)
        return builder.add(builder.extract_value(arguments[0], 0), row)

    return types.int64(feature, numbers), generate


# In a kernel, the table's row for a feature and its numbers. Each is clipped to the shape.
row_of: Callable[[Feature, tuple[int, ...]], int] = intrinsic(_row_of)
