"""Runs the CPU kernel under autograd: scratch memory, tiles and threads."""

import math
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from giof.operators import kernel, portable
from giof.operators.pattern import Layout, Pattern
from giof.operators.series import Series

#: The backward pass keeps at most this many segment starts; it halves a longer horizon.
MAX_KEPT_SEGMENTS = 32
#: Up to this size the forward pass keeps its powers. Beyond it, computing them again beats fetching them.
MAX_KEPT_BYTES = 16 << 20
#: Multiply-adds that repay waking one more thread.
_WORK_PER_THREAD = 1_500_000


def evaluate(pattern: Pattern, entries: Tensor, series: Series, x: Tensor) -> Tensor:
    """`series_b(M_b) x[b]`, for CPU tensors whose shapes the caller has checked."""
    if torch.is_grad_enabled() and (entries.requires_grad or x.requires_grad):
        return _Polynomial.apply(pattern, entries, series, x)
    return _forward(pattern.layout, entries, series, x)


class _Polynomial(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, pattern: Pattern, entries: Tensor, series: Series, x: Tensor) -> Tensor:
        ctx.pattern, ctx.series = pattern, series
        kept = _room_for_powers(series, x) if ctx.needs_input_grad[1] else None
        ctx.save_for_backward(entries, x, kept)
        return _forward(pattern.layout, entries, series, x, kept)

    @staticmethod
    def backward(ctx: Any, dy: Tensor) -> tuple[None, Tensor | None, None, Tensor | None]:
        entries, x, kept = ctx.saved_tensors
        dentries: Tensor | None
        dx: Tensor | None
        if torch.is_grad_enabled():  # create_graph=True, and the written-out adjoint has no derivative.
            dx, dentries = _differentiable_backward(ctx.pattern, entries, ctx.series, x, dy)
        elif ctx.needs_input_grad[1]:
            dx, dentries = _backward(ctx.pattern, entries, ctx.series, x, dy, kept)
        else:
            dx, dentries = _forward(ctx.pattern.transposed_layout, entries, ctx.series, dy), None
        return None, dentries, None, dx


def _differentiable_backward(
    pattern: Pattern, entries: Tensor, series: Series, x: Tensor, dy: Tensor
) -> tuple[Tensor, Tensor]:
    # Fresh views make these partial derivatives, even where `entries` was computed from `x`.
    x, entries = (t.view_as(t) if t.requires_grad else t.detach().requires_grad_() for t in (x, entries))
    y = portable.evaluate(pattern, entries, series, x)
    dx, dentries = torch.autograd.grad(y, (x, entries), dy, create_graph=True, materialize_grads=True)
    return dx, dentries


def _room_for_powers(series: Series, x: Tensor) -> Tensor | None:
    lanes = len(_tile(x))
    shape = len(x), -(-x.shape[2] // lanes), series.coefficients.shape[1], x.shape[1] + 1, lanes
    fits = series.segments.max(initial=1) == 1 and math.prod(shape) * x.element_size() <= MAX_KEPT_BYTES
    return x.new_empty(shape) if fits else None


def _forward(layout: Layout, entries: Tensor, series: Series, x: Tensor, kept: Tensor | None = None) -> Tensor:
    y, tile = x.new_empty(x.shape), _tile(x)
    arguments = layout, _plan(series, tile), _given(entries, x, kept), y.numpy()
    shapes = [layout.entry.shape, (3, x.shape[1] + 1, len(tile))]
    _share(kernel.forward, arguments, shapes, tile, series, x)
    return y


def _backward(
    pattern: Pattern, entries: Tensor, series: Series, x: Tensor, dy: Tensor, kept: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    segments = int(series.segments.max(initial=1))
    if segments > MAX_KEPT_SEGMENTS:
        early = replace(series, segments=series.segments // 2)
        late = replace(series, segments=series.segments - early.segments)
        dy, dlate = _backward(pattern, entries, late, _forward(pattern.layout, entries, early, x), dy)
        dx, dearly = _backward(pattern, entries, early, x, dy)
        return dx, dearly.add_(dlate)
    dx, dentries, tile = x.new_empty(x.shape), x.new_empty(entries.shape), _tile(x)
    layouts = pattern.layout, pattern.transposed_layout
    given = *_given(entries, x, kept), _array(dy)
    arguments = layouts, _plan(series, tile), given, (dx.numpy(), dentries.numpy())
    powers, block = series.coefficients.shape[1] if kept is None else 0, (pattern.size + 1, len(tile))
    slots = [layout.entry.shape for layout in layouts]
    shapes = [*slots, (*slots[1], kernel.PARTIAL_LANES), (3 + powers, *block), (segments, *block)]
    _share(kernel.backward, arguments, shapes, tile, series, x)
    return dx, dentries


def _given(entries: Tensor, x: Tensor, kept: Tensor | None) -> tuple[NDArray[Any], ...]:
    return _array(entries), _array(x), _array(x.new_empty([0] * 5) if kept is None else kept)


def _array(tensor: Tensor) -> NDArray[Any]:
    return tensor.contiguous().numpy(force=True)


def _tile(x: Tensor) -> kernel.Tile:
    """Eight lanes, or the sixteen that fill a cache line in float32. Each is compiled when first used."""
    if x.dtype == torch.float64:
        return (np.float64(0),) * 8
    return (np.float32(0),) * (8 if x.shape[2] <= 8 else 16)


def _plan(series: Series, tile: kernel.Tile) -> tuple[NDArray[Any], ...]:
    return np.ascontiguousarray(series.coefficients, type(tile[0])), series.terms, series.segments


def _share(
    function: Callable[..., None],
    arguments: tuple[Any, ...],
    scratch_shapes: list[Any],
    tile: kernel.Tile,
    series: Series,
    x: Tensor,
) -> None:
    """Deals the samples out to torch's number of threads. The result does not depend on that number."""
    work = int(series.terms @ series.segments) * math.prod(scratch_shapes[0]) * max(x.shape[2], len(tile))
    threads = max(1, min(torch.get_num_threads(), len(x), work // _WORK_PER_THREAD))
    calls = [
        (
            np.arange(thread, len(x), threads),
            *arguments,
            # From torch, which aligns to cache lines and counts the memory in its profiler.
            tuple(x.new_empty(shape).numpy() for shape in scratch_shapes),
            tile,
        )
        for thread in range(threads)
    ]
    others = [_pool(os.getpid()).submit(function, *call) for call in calls[1:]]
    function(*calls[0])
    for other in wait(others).done:
        other.result()


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool for each process, because a forked child inherits none of the threads."""
    return ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="giof")
