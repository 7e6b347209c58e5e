"""The sums of MoNet and ECC, in which each edge multiplies its source's features by a matrix of its own.

In torch, the messages of a batch go to memory and back three times. In the compiled loops for the CPU they stay in
registers. There, the `C` features of one node and sample are one vector, and `tile` tells the compiler its type.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.nn import functional

from giof.operators.native import Array, Tile, as_array, is_native, jit, load, plus, store, times

#: `_add_product` is written out for this many rows, whose sums the processor can work on side by side.
_ROWS_AT_ONCE = 4


def edge_products(x: Tensor, matrices: Tensor, edge_index: Tensor) -> Tensor:
    """Sums each node's messages: `y[b, i]` is the sum of `x[b, j] @ matrices[e]` over the edges `e` from `j` to `i`.

    `x` and `y` are `(B, n, C)`, and `matrices` is `(E, C, C)`. The compiled loops can be differentiated once, and do
    not check that `C` is a multiple of four, as it must be.
    """
    if not all(is_native(tensor) for tensor in (x, matrices)):
        return in_torch(x, matrices, edge_index)
    batch_size = len(x)
    padding = -batch_size % _ROWS_AT_ONCE  # Up to the next multiple.
    by_node = functional.pad(x.transpose(0, 1), (0, 0, 0, padding)).contiguous()
    sums = _EdgeProducts.apply(by_node, matrices, edge_index)
    return sums[:, :batch_size].transpose(0, 1)


def in_torch(x: Tensor, matrices: Tensor, edge_index: Tensor) -> Tensor:
    """Computes `edge_products` in plain torch, for any device and precision."""
    source, target = edge_index
    by_node = x.transpose(0, 1).contiguous()
    messages = by_node.index_select(0, source).bmm(matrices)
    sums = messages.new_zeros(by_node.shape).index_add(0, target, messages)
    return sums.transpose(0, 1)


class _EdgeProducts(torch.autograd.Function):
    """Connects the compiled loops to autograd. Here the nodes come first: `x` and `y` are `(n, B, C)`."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, matrices: Tensor, edge_index: Tensor) -> Tensor:
        ctx.save_for_backward(x, matrices, edge_index)
        y = torch.zeros_like(x)
        arrays = [as_array(tensor) for tensor in (x, matrices, edge_index, y)]
        ctx.tile = tuple(np.zeros(x.shape[2], arrays[0].dtype))
        _forward(*arrays, ctx.tile)
        return y

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad_y: Tensor) -> tuple[Tensor, Tensor, None]:
        x, matrices, edge_index = ctx.saved_tensors
        grad_x = x.new_zeros(x.shape)
        grad_matrices = x.new_empty(matrices.shape)
        arrays = [as_array(tensor) for tensor in (x, matrices, edge_index, grad_y, grad_x, grad_matrices)]
        _backward(*arrays, ctx.tile)
        return grad_x, grad_matrices, None


@jit
def _forward(x: Array, matrices: Array, edge_index: Array, y: Array, tile: Tile) -> None:
    """Adds each edge's messages to `y`."""
    for edge in range(len(matrices)):
        source = edge_index[0, edge]
        target = edge_index[1, edge]
        _add_product(x[source], matrices[edge], y[target], tile)


@jit
def _backward(
    x: Array, matrices: Array, edge_index: Array, grad_y: Array, grad_x: Array, grad_matrices: Array, tile: Tile
) -> None:
    """Adds each edge's part to `grad_x`, and overwrites `grad_matrices`."""
    features = len(tile)
    transposed = np.empty((features, features), x.dtype)
    for edge in range(len(matrices)):
        source = edge_index[0, edge]
        target = edge_index[1, edge]
        for row in range(features):
            for column in range(features):
                transposed[column, row] = matrices[edge, row, column]
                grad_matrices[edge, row, column] = 0
        _add_product(grad_y[target], transposed, grad_x[source], tile)
        _add_product(x[source].T, grad_y[target], grad_matrices[edge], tile)


@jit
def _add_product(left: Array, right: Array, out: Array, tile: Tile) -> None:
    """Does `out += left @ right`, four rows at a time. Each row of `right` and of `out` is one vector."""
    lanes = len(tile)
    for row in range(0, len(out), _ROWS_AT_ONCE):
        left0 = left[row]
        left1 = left[row + 1]
        left2 = left[row + 2]
        left3 = left[row + 3]
        start = row * lanes
        sum0 = load(out, start, tile)
        sum1 = load(out, start + lanes, tile)
        sum2 = load(out, start + 2 * lanes, tile)
        sum3 = load(out, start + 3 * lanes, tile)
        for inner in range(len(right)):
            right_row = load(right, inner * lanes, tile)
            term0 = times(left0[inner], right_row)
            term1 = times(left1[inner], right_row)
            term2 = times(left2[inner], right_row)
            term3 = times(left3[inner], right_row)
            sum0 = plus(term0, sum0)
            sum1 = plus(term1, sum1)
            sum2 = plus(term2, sum2)
            sum3 = plus(term3, sum3)
        store(out, start, sum0)
        store(out, start + lanes, sum1)
        store(out, start + 2 * lanes, sum2)
        store(out, start + 3 * lanes, sum3)
