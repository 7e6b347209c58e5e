"""The scores of GATv2 and GeoMLP: a one-layer network on the sum of two rows, for many pairs of rows.

In torch, the hidden layer of every pair goes to memory and back several times. On the CPU it is never stored.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.nn import functional

from giof.operators.native import (
    Array,
    Tile,
    as_array,
    dot,
    is_native,
    jit,
    load,
    plus,
    splat,
    store,
    times,
    where_positive,
)


def pair_scores(left: Tensor, right: Tensor, pairs: tuple[Tensor, Tensor], weight: Tensor, slope: float) -> Tensor:
    """`(B, P)`: `weight . leaky_relu(left[b, i] + right[b, j], slope)` for each pair `i, j`.

    `left` and `right` are `(B, rows, C)`, with `C` a power of two. One sample of `left` may serve all.
    """
    if not all(map(is_native, (left, right, weight))):
        return in_torch(left, right, pairs, weight, slope)
    return _Scores.apply(left, right, *pairs, weight, slope)


def in_torch(left: Tensor, right: Tensor, pairs: tuple[Tensor, Tensor], weight: Tensor, slope: float) -> Tensor:
    return functional.leaky_relu(left.index_select(1, pairs[0]) + right.index_select(1, pairs[1]), slope) @ weight


class _Scores(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, left: Tensor, right: Tensor, i: Tensor, j: Tensor, weight: Tensor, slope: float) -> Tensor:
        ctx.save_for_backward(left, right, i, j, weight)
        ctx.slope, ctx.tile = slope, tuple(np.zeros_like(as_array(weight)))
        scores = right.new_empty(len(right), len(i))
        _forward(*map(as_array, (left, right, i, j, weight)), slope, scores.numpy(), ctx.tile)
        return scores

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, dscores: Tensor) -> tuple[Tensor, Tensor, None, None, Tensor, None]:
        left, right, i, j, weight = ctx.saved_tensors
        # These are the gradients for a weight of ones. The function is homogeneous, so they also give the weight's.
        dleft, dright = left.new_zeros(left.shape), right.new_zeros(right.shape)
        _backward(*map(as_array, (left, right, i, j, dscores)), ctx.slope, (dleft.numpy(), dright.numpy()), ctx.tile)
        dweight = (dleft * left).sum(dim=(0, 1)) + (dright * right).sum(dim=(0, 1))
        return dleft.mul_(weight), dright.mul_(weight), None, None, dweight, None


@jit
def _forward(
    left: Array, right: Array, i: Array, j: Array, weight: Array, slope: float, out: Array, tile: Tile
) -> None:
    for sample in range(len(right)):
        lefts, rights, weights = left[sample % len(left)], right[sample], load(weight, 0, tile)
        for pair in range(len(i)):
            hidden = plus(load(lefts, i[pair] * len(tile), tile), load(rights, j[pair] * len(tile), tile))
            out[sample, pair] = dot(weights, where_positive(hidden, hidden, times(slope, hidden)))


@jit
def _backward(
    left: Array, right: Array, i: Array, j: Array, dout: Array, slope: float, wanted: Any, tile: Tile
) -> None:
    for sample in range(len(right)):
        lefts, dlefts = left[sample % len(left)], wanted[0][sample % len(left)]
        rights, drights = right[sample], wanted[1][sample]
        for pair in range(len(i)):
            a, b, given = i[pair] * len(tile), j[pair] * len(tile), splat(dout[sample, pair], tile)
            change = where_positive(plus(load(lefts, a, tile), load(rights, b, tile)), given, times(slope, given))
            store(dlefts, a, plus(change, load(dlefts, a, tile)))
            store(drights, b, plus(change, load(drights, b, tile)))
