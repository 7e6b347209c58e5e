"""The sums of MoNet and ECC: each edge multiplies its source's features by a matrix of its own.

In torch, the messages of a batch go to memory and back three times. On the CPU they stay in registers.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.nn import functional

from giof.operators.native import Array, Tile, as_array, is_native, jit, load, plus, store, times

#: Rows of a product that are summed side by side.
_ROWS = 4


def edge_products(x: Tensor, matrices: Tensor, edge_index: Tensor) -> Tensor:
    """`y[b, i]` is the sum of `x[b, j] @ matrices[e]` over the edges `e` from `j` to `i`.

    `x` is `(B, n, C)` and `matrices` is `(E, C, C)`, with `C` a multiple of four.
    """
    if not (is_native(x) and is_native(matrices)):
        return in_torch(x, matrices, edge_index)
    by_node = functional.pad(x.transpose(0, 1), (0, 0, 0, -len(x) % _ROWS)).contiguous()
    return _Products.apply(by_node, matrices, edge_index)[:, : len(x)].transpose(0, 1)


def in_torch(x: Tensor, matrices: Tensor, edge_index: Tensor) -> Tensor:
    by_node = x.transpose(0, 1).contiguous()
    messages = by_node.index_select(0, edge_index[0]).bmm(matrices)
    return messages.new_zeros(by_node.shape).index_add(0, edge_index[1], messages).transpose(0, 1)


class _Products(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, matrices: Tensor, edge_index: Tensor) -> Tensor:
        ctx.save_for_backward(x, matrices, edge_index)
        y, ctx.tile = torch.zeros_like(x), tuple(np.zeros(x.shape[2], as_array(x).dtype))
        _forward(*map(as_array, (x, matrices, edge_index, y)), ctx.tile)
        return y

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, dy: Tensor) -> tuple[Tensor, Tensor, None]:
        x, matrices, edge_index = ctx.saved_tensors
        dx, dmatrices = x.new_zeros(x.shape), x.new_empty(matrices.shape)
        _backward(*map(as_array, (x, matrices, edge_index, dy, dx, dmatrices)), ctx.tile)
        return dx, dmatrices, None


@jit
def _add_product(left: Array, right: Array, out: Array, tile: Tile) -> None:
    """`out += left @ right`, where the rows of `right` and `out` are vectors."""
    lanes = len(tile)
    for row in range(0, len(out), _ROWS):
        a, b = load(out, row * lanes, tile), load(out, (row + 1) * lanes, tile)
        c, d = load(out, (row + 2) * lanes, tile), load(out, (row + 3) * lanes, tile)
        first, second, third, fourth = left[row], left[row + 1], left[row + 2], left[row + 3]
        for k in range(len(right)):
            vector = load(right, k * lanes, tile)
            a, b = plus(times(first[k], vector), a), plus(times(second[k], vector), b)
            c, d = plus(times(third[k], vector), c), plus(times(fourth[k], vector), d)
        for offset, total in enumerate((a, b, c, d)):
            store(out, (row + offset) * lanes, total)


@jit
def _forward(x: Array, matrices: Array, edge_index: Array, y: Array, tile: Tile) -> None:
    for edge in range(len(matrices)):
        _add_product(x[edge_index[0, edge]], matrices[edge], y[edge_index[1, edge]], tile)


@jit
def _backward(x: Array, matrices: Array, edge_index: Array, dy: Array, dx: Array, dmatrices: Array, tile: Tile) -> None:
    transposed = np.empty((len(tile), len(tile)), x.dtype)
    for edge in range(len(matrices)):
        source, target = edge_index[0, edge], edge_index[1, edge]
        for row in range(len(tile)):
            for column in range(len(tile)):
                transposed[column, row], dmatrices[edge, row, column] = matrices[edge, row, column], 0
        _add_product(dy[target], transposed, dx[source], tile)
        _add_product(x[source].T, dy[target], dmatrices[edge], tile)
