"""Runs the CPU kernel: scratch memory, tiles and threads."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from giof.operators import kernel
from giof.operators.native import PARTIAL_LANES, Tile, as_array
from giof.operators.pattern import Layout, Pattern
from giof.operators.series import Series
from giof.operators.threads import run_together

#: How many segments `backward` takes at once. It keeps the start of each.
MAX_SEGMENTS = 32
#: Up to this size the forward pass keeps its powers. Beyond it, computing them again beats fetching them.
MAX_KEPT_BYTES = 30 << 20
#: Multiply-adds that repay waking one more thread.
_WORK_PER_THREAD = 1_500_000


def room_for_powers(series: Series, x: Tensor) -> Tensor | None:
    lanes = len(_tile(x))
    shape = len(x), -(-x.shape[2] // lanes), series.coefficients.shape[1], x.shape[1] + 1, lanes
    fits = series.segments.max(initial=1) == 1 and math.prod(shape) * x.element_size() <= MAX_KEPT_BYTES
    return x.new_empty(shape) if fits else None


def forward(pattern: Pattern, entries: Tensor, series: Series, x: Tensor, kept: Tensor | None = None) -> Tensor:
    return _apply(pattern.layout, entries, series, x, kept)


def transposed(pattern: Pattern, entries: Tensor, series: Series, x: Tensor) -> Tensor:
    """`series_b(M_b^T) x[b]`."""
    return _apply(pattern.transposed_layout, entries, series, x, None)


def _apply(layout: Layout, entries: Tensor, series: Series, x: Tensor, kept: Tensor | None) -> Tensor:
    y, tile = x.new_empty(x.shape), _tile(x)
    arguments = layout, _plan(series, tile), _given(entries, x, kept), y.numpy()
    shapes = [layout.entry.shape, (3, x.shape[1] + 1, len(tile))]
    _share(kernel.forward, arguments, shapes, tile, series, x)
    return y


def backward(
    pattern: Pattern, entries: Tensor, series: Series, x: Tensor, dy: Tensor, kept: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    segments = int(series.segments.max(initial=1))
    dx, dentries, tile = x.new_empty(x.shape), x.new_empty(entries.shape), _tile(x)
    layouts = pattern.layout, pattern.transposed_layout
    given = *_given(entries, x, kept), as_array(dy)
    arguments = layouts, _plan(series, tile), given, (dx.numpy(), dentries.numpy())
    powers, block = series.coefficients.shape[1] if kept is None else 0, (pattern.size + 1, len(tile))
    slots = [layout.entry.shape for layout in layouts]
    shapes = [*slots, (*slots[1], PARTIAL_LANES), (3 + powers, *block), (segments, *block)]
    _share(kernel.backward, arguments, shapes, tile, series, x)
    return dx, dentries


def _given(entries: Tensor, x: Tensor, kept: Tensor | None) -> tuple[NDArray[Any], ...]:
    return as_array(entries), as_array(x), as_array(x.new_empty([0] * 5) if kept is None else kept)


def _tile(x: Tensor) -> Tile:
    """Eight lanes, or the sixteen that fill a cache line in float32. Each is compiled when first used."""
    if x.dtype == torch.float64:
        return (np.float64(0),) * 8
    return (np.float32(0),) * (8 if x.shape[2] <= 8 else 16)


def _plan(series: Series, tile: Tile) -> tuple[NDArray[Any], ...]:
    return np.ascontiguousarray(series.coefficients, type(tile[0])), series.terms, series.segments


def _share(
    function: Callable[..., None],
    arguments: tuple[Any, ...],
    scratch_shapes: list[Any],
    tile: Tile,
    series: Series,
    x: Tensor,
) -> None:
    """Deals the samples out to torch's number of threads. The result does not depend on that number."""
    work = int(series.terms @ series.segments) * math.prod(scratch_shapes[0]) * max(x.shape[2], len(tile))
    threads = max(1, min(torch.get_num_threads(), len(x), work // _WORK_PER_THREAD))
    # From torch, which aligns to cache lines and counts the memory in its profiler.
    scratches = [tuple(x.new_empty(shape).numpy() for shape in scratch_shapes) for _ in range(threads)]
    samples = np.argsort(series.terms * series.segments)
    run_together(
        [
            partial(function, samples[thread::threads].copy(), *arguments, scratch, tile)
            for thread, scratch in enumerate(scratches)
        ]
    )
