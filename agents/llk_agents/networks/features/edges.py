"""A convolution over only the filled cells: each edge passes a cell's vector through a matrix.

`edges` has a row for each: the cell that hears, the cell that it hears, and which matrix.
"""

from llk_agents.networks.features.floats import Lanes, plus, plus_scaled, store, zeros
from llk_env.core.types import Array
from llk_env.kernels.jit import kernel
from llk_env.kernels.primitives import row_at


@kernel
def pass_along(
    lanes: Lanes, edges: Array, vectors: Array, matrices: Array, sums: Array, back: bool
) -> None:
    """Passes each edge's vector through its matrix, and adds the result to `sums`.

    With `back`, gradients go the other way, and the caller passes transposed matrices.
    """
    zero, width, to = zeros(lanes), vectors.shape[1], int(back)
    for column in range(0, width, len(lanes)):
        for first in range(0, width, len(lanes)):
            for index in range(len(edges)):
                edge, total = row_at(edges, index), zero
                source, matrix = row_at(vectors, edge[1 - to]), row_at(matrices, edge[2])
                for row in range(len(lanes)):
                    at = (first + row) * width + column
                    total = plus_scaled(total, matrix, at, source[first + row])
                target = row_at(sums, edge[to])
                store(plus(total, target, column), target, column)


@kernel
def matrix_gradients(
    lanes: Lanes, edges: Array, vectors: Array, gradients: Array, matrices: Array
) -> None:
    """Adds the gradients of the matrices to `matrices`, given the `gradients` of the sums."""
    zero, width = zeros(lanes), vectors.shape[1]
    for column in range(0, width, len(lanes)):
        for first in range(0, width, len(lanes)):
            for index in range(len(edges)):
                edge = row_at(edges, index)
                gradient, source = row_at(gradients, edge[0]), row_at(vectors, edge[1])
                matrix = row_at(matrices, edge[2])
                for row in range(len(lanes)):
                    at = (first + row) * width + column
                    before = plus(zero, matrix, at)
                    store(plus_scaled(before, gradient, column, source[first + row]), matrix, at)
