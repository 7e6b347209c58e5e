"""The scores of GATv2 and GeoMLP: a one-layer network on the sum of two rows, for many pairs of rows.

In torch, the hidden layer of every pair goes to memory and back several times. In the compiled loops for the CPU it is
never stored. There, the `C` features of one row are one vector, and `tile` tells the compiler its type.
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
    """Scores each pair of rows `i, j` in each sample `b`, as `weight . leaky_relu(left[b, i] + right[b, j], slope)`.

    `left` and `right` are `(B, rows, C)`, though one sample of `left` may serve all. `pairs` holds the `P` rows of
    each, and the result is `(B, P)`. The compiled loops can be differentiated once, and do not check that `C` is a
    power of two, as it must be.
    """
    if not all(is_native(tensor) for tensor in (left, right, weight)):
        return in_torch(left, right, pairs, weight, slope)
    left_rows, right_rows = pairs
    return _PairScores.apply(left, right, left_rows, right_rows, weight, slope)


def in_torch(left: Tensor, right: Tensor, pairs: tuple[Tensor, Tensor], weight: Tensor, slope: float) -> Tensor:
    """Computes `pair_scores` in plain torch, for any device and precision."""
    left_rows, right_rows = pairs
    sums = left.index_select(1, left_rows) + right.index_select(1, right_rows)
    return functional.leaky_relu(sums, slope) @ weight


class _PairScores(torch.autograd.Function):
    """Connects the compiled loops to autograd."""

    @staticmethod
    def forward(
        ctx: Any, left: Tensor, right: Tensor, left_rows: Tensor, right_rows: Tensor, weight: Tensor, slope: float
    ) -> Tensor:
        ctx.save_for_backward(left, right, left_rows, right_rows, weight)
        ctx.slope = slope
        weight_array = as_array(weight)
        ctx.tile = tuple(np.zeros_like(weight_array))
        scores = right.new_empty(len(right), len(left_rows))
        inputs = [as_array(tensor) for tensor in (left, right, left_rows, right_rows)]
        _forward(*inputs, weight_array, slope, scores.numpy(), ctx.tile)
        return scores

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad_scores: Tensor) -> tuple[Tensor, Tensor, None, None, Tensor, None]:
        left, right, left_rows, right_rows, weight = ctx.saved_tensors
        grad_left = left.new_zeros(left.shape)
        grad_right = right.new_zeros(right.shape)
        inputs = [as_array(tensor) for tensor in (left, right, left_rows, right_rows, grad_scores)]
        _backward(*inputs, ctx.slope, grad_left.numpy(), grad_right.numpy(), ctx.tile)
        # So far these are the gradients for a weight of ones. A leaky ReLU is its input times its derivative, so they
        # also give the gradient of the weight.
        grad_weight = (grad_left * left).sum(dim=(0, 1)) + (grad_right * right).sum(dim=(0, 1))
        grad_left.mul_(weight)
        grad_right.mul_(weight)
        return grad_left, grad_right, None, None, grad_weight, None


@jit
def _forward(
    left: Array,
    right: Array,
    left_rows: Array,
    right_rows: Array,
    weight: Array,
    slope: float,
    scores: Array,
    tile: Tile,
) -> None:
    """Writes the score of each sample and pair into `scores`."""
    lanes = len(tile)
    weight_vector = load(weight, 0, tile)
    for sample in range(len(right)):
        left_sample = left[sample % len(left)]
        right_sample = right[sample]
        for pair in range(len(left_rows)):
            left_vector = load(left_sample, left_rows[pair] * lanes, tile)
            right_vector = load(right_sample, right_rows[pair] * lanes, tile)
            total = plus(left_vector, right_vector)
            leaked = times(slope, total)
            hidden = where_positive(total, total, leaked)
            scores[sample, pair] = dot(weight_vector, hidden)


@jit
def _backward(
    left: Array,
    right: Array,
    left_rows: Array,
    right_rows: Array,
    grad_scores: Array,
    slope: float,
    grad_left: Array,
    grad_right: Array,
    tile: Tile,
) -> None:
    """Adds each pair's part to `grad_left` and `grad_right`, as if the weight were all ones."""
    lanes = len(tile)
    for sample in range(len(right)):
        left_sample = left[sample % len(left)]
        right_sample = right[sample]
        grad_left_sample = grad_left[sample % len(left)]
        grad_right_sample = grad_right[sample]
        for pair in range(len(left_rows)):
            left_start = left_rows[pair] * lanes
            right_start = right_rows[pair] * lanes
            left_vector = load(left_sample, left_start, tile)
            right_vector = load(right_sample, right_start, tile)
            total = plus(left_vector, right_vector)

            grad_score = splat(grad_scores[sample, pair], tile)
            leaked = times(slope, grad_score)
            grad_total = where_positive(total, grad_score, leaked)

            left_sum = load(grad_left_sample, left_start, tile)
            left_sum = plus(grad_total, left_sum)
            store(grad_left_sample, left_start, left_sum)
            right_sum = load(grad_right_sample, right_start, tile)
            right_sum = plus(grad_total, right_sum)
            store(grad_right_sample, right_start, right_sum)
