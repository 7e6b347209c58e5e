"""Scales `K = I + A`, for a symmetric, non-negative `A`, to unit row and column sums: `S = Diag(d) K Diag(d)`.

The symmetric Sinkhorn step is `d <- sqrt(d / (K d))`. The gradient is that of its fixed point: with `v` from
`(I + S) v = d * gradient`, which the same kind of step solves, an edge `i, j` gets `-v_i d_i d_j`.
"""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor

from giof.errors import RateError
from giof.operators.native import Array, Tile, as_array, jit, load, plus, product, store, tile_for
from giof.operators.pattern import Pattern
from giof.operators.problem import highest, is_differentiated, is_transformed
from giof.operators.registry import below_autograd, is_recorded, register

#: How far from 1 a row sum may be when the scaling stops, by the size in bytes of the floating-point type.
TOLERANCE = {4: 2e-6, 8: 1e-13}
MAX_STEPS = 500


def balance(pattern: Pattern, rates: Tensor) -> tuple[Tensor, Tensor]:
    """Give `d` for each sample's `(B, E)` rates of `A`, and by how much each row sum of `S` falls short of 1.

    Both are `(B, n)`. The shortfall is within the tolerance unless the steps ran out, and has no gradient.
    """
    arguments = (rates, pattern.edge_index.like(rates), pattern.size)
    return torch.ops.giof.balance(*arguments) if is_recorded(rates) else _differentiable(*arguments)


def _balance(rates: Tensor, edge_index: Tensor, nodes: int, in_torch: bool = False) -> tuple[Tensor, Tensor]:
    tolerance = TOLERANCE[rates.element_size()]
    if rates.is_cpu and not in_torch:
        scaling = rates.new_empty(len(rates), nodes)
        shortfall = torch.empty_like(scaling)
        results = (scaling.numpy(), shortfall.numpy())
        _scale(as_array(rates), as_array(edge_index), results, tolerance, tile_for(rates, len(rates)))
    else:
        scaling, shortfall = _scale_in_torch(rates, edge_index, nodes, tolerance)
    if not math.isfinite(highest(shortfall)):
        raise RateError("the weights must be finite; the cause is an x, context or parameter that is not")
    return scaling, shortfall


def _times_k(rates: Tensor, edge_index: Tensor, vectors: Tensor) -> Tensor:
    return vectors.index_add(1, edge_index[1], rates * vectors.index_select(1, edge_index[0]))


def _scale_in_torch(rates: Tensor, edge_index: Tensor, nodes: int, tolerance: float) -> tuple[Tensor, Tensor]:
    scaling = rates.new_ones(len(rates), nodes)
    for step in range(MAX_STEPS):
        scaled = _times_k(rates, edge_index, scaling)
        # A derivative of `d` takes this many steps to settle, even where `d` itself starts at its answer.
        if step >= -math.log2(tolerance) and not highest((scaling * scaled - 1).abs()) > tolerance:
            break
        scaling = (scaling / scaled).sqrt()
    outflow = scaling * (_times_k(rates, edge_index, scaling) - scaling)
    scaling = scaling / outflow.clamp(min=1)  # Where the steps ran out, no node may send more than it has.
    return scaling, (1 - scaling * _times_k(rates, edge_index, scaling)).detach()


def _gradient(dscaling: Tensor, scaling: Tensor, rates: Tensor, edge_index: Tensor, in_torch: bool = False) -> Tensor:
    tolerance = TOLERANCE[rates.element_size()]
    target = scaling * dscaling
    if rates.is_cpu and not in_torch:
        drates = rates.new_empty(rates.shape)
        arrays = (as_array(rates), as_array(edge_index), as_array(scaling), as_array(target))
        _solve(*arrays, drates.numpy(), tolerance, tile_for(rates, len(rates)))
        return drates
    solution = target / 2
    for step in range(MAX_STEPS):
        change = (target - solution - scaling * _times_k(rates, edge_index, scaling * solution)) / 2
        solution = solution + change
        if step >= -math.log2(tolerance) and not highest(change.abs()) > tolerance * highest(target.abs()):
            break
    return -(solution * scaling).index_select(1, edge_index[1]) * scaling.index_select(1, edge_index[0])


@jit
def _by_lane(table: Array, first: int, tile: Tile) -> Array:
    """Put one sample into each lane, so that a vector serves that many at once. Spare lanes are zero."""
    lanes = np.zeros((table.shape[1], len(tile)), table.dtype)
    for lane in range(min(len(tile), len(table) - first)):
        for item in range(table.shape[1]):
            lanes[item, lane] = table[first + lane, item]
    return lanes


@jit
def _lanes_times_k(rates: Array, edge_index: Array, vectors: Array, tile: Tile) -> Array:
    out = vectors.copy()
    for edge in range(len(rates)):
        here = edge_index[1, edge] * len(tile)
        arriving = product(load(rates, edge * len(tile), tile), load(vectors, edge_index[0, edge] * len(tile), tile))
        store(out, here, plus(arriving, load(out, here, tile)))
    return out


@jit
def _any_over(values: Array, limits: Array) -> bool:
    """Tell whether a value is larger in size than the limit of its lane."""
    found = False
    for row in range(len(values)):
        for lane in range(len(limits)):
            found |= abs(values[row, lane]) > limits[lane]
        if found:
            break
    return found


@jit
def _scale(rates: Array, edge_index: Array, results: Any, tolerance: float, tile: Tile) -> None:
    one = rates.dtype.type(1)
    limits = np.full(len(tile), tolerance, rates.dtype)
    for first in range(0, len(rates), len(tile)):
        lanes = _by_lane(rates, first, tile)
        scaling = np.ones((results[0].shape[1], len(tile)), rates.dtype)
        scaled = _lanes_times_k(lanes, edge_index, scaling, tile)
        for _ in range(MAX_STEPS):
            if not _any_over(scaling * scaled - one, limits):
                break
            _sinkhorn_step(scaling.reshape(-1), scaled.reshape(-1))
            scaled = _lanes_times_k(lanes, edge_index, scaling, tile)
        scaling /= np.maximum(scaling * (scaled - scaling), one)
        shortfall = one - scaling * _lanes_times_k(lanes, edge_index, scaling, tile)
        count = min(len(tile), len(rates) - first)
        results[0][first : first + count] = scaling.T[:count]
        results[1][first : first + count] = shortfall.T[:count]


@jit
def _sinkhorn_step(scaling: Array, scaled: Array) -> None:
    for item in range(len(scaling)):
        scaling[item] = np.sqrt(scaling[item] / scaled[item])


@jit
def _solve(
    rates: Array, edge_index: Array, scalings: Array, targets: Array, drates: Array, tolerance: float, tile: Tile
) -> None:
    half = rates.dtype.type(0.5)
    for first in range(0, len(rates), len(tile)):
        count = min(len(tile), len(rates) - first)
        lanes = _by_lane(rates, first, tile)
        scaling = _by_lane(scalings, first, tile)
        target = _by_lane(targets, first, tile)
        limits = np.zeros(len(tile), rates.dtype)
        for lane in range(count):
            limits[lane] = tolerance * np.abs(targets[first + lane]).max()
        solution = half * target
        for _ in range(MAX_STEPS):
            change = half * (target - solution - scaling * _lanes_times_k(lanes, edge_index, scaling * solution, tile))
            solution += change
            if not _any_over(change, limits):
                break
        for lane in range(count):
            weighted = solution[:, lane] * scalings[first + lane]
            for edge in range(len(lanes)):
                source = np.uint64(edge_index[0, edge])
                drates[first + lane, edge] = -weighted[np.uint64(edge_index[1, edge])] * scalings[first + lane, source]


class _Balance(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, rates: Tensor, edge_index: Tensor, nodes: int) -> tuple[Tensor, Tensor]:
        with below_autograd():
            scaling, shortfall = torch.ops.giof.balance(rates, edge_index, nodes)
        ctx.save_for_backward(scaling, rates, edge_index)
        ctx.mark_non_differentiable(shortfall)
        return scaling, shortfall

    @staticmethod
    def backward(ctx: Any, dscaling: Tensor, _: Tensor) -> tuple[Tensor, None, None]:
        return torch.ops.giof.balance_backward(dscaling, *ctx.saved_tensors), None, None


def _differentiable(rates: Tensor, edge_index: Tensor, nodes: int) -> tuple[Tensor, Tensor]:
    if is_transformed(rates):
        return _balance(rates, edge_index, nodes, in_torch=True)
    return _Balance.apply(rates, edge_index, nodes)


def _differentiable_gradient(dscaling: Tensor, scaling: Tensor, rates: Tensor, edge_index: Tensor) -> Tensor:
    tensors = (dscaling, scaling, rates, edge_index)
    if is_differentiated(*tensors):
        return _gradient(*tensors, in_torch=True)
    with below_autograd():
        return torch.ops.giof.balance_backward(*tensors)


register(
    "balance(Tensor rates, Tensor edge_index, SymInt nodes) -> (Tensor, Tensor)",
    compute=_balance,
    shapes=lambda rates, _, nodes: (rates.new_empty(rates.shape[0], nodes), rates.new_empty(rates.shape[0], nodes)),
    autograd=_differentiable,
)
register(
    "balance_backward(Tensor dscaling, Tensor scaling, Tensor rates, Tensor edge_index) -> Tensor",
    compute=_gradient,
    shapes=lambda _, scaling, rates, edge_index: rates.new_empty(rates.shape),
    autograd=_differentiable_gradient,
)
