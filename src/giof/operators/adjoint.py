"""A polynomial of sparse matrices under autograd, with a backward pass whose memory is bounded at any horizon."""

from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from giof.operators import fused, portable
from giof.operators.native import is_native
from giof.operators.pattern import Pattern
from giof.operators.series import Series


def evaluate(pattern: Pattern, entries: Tensor, series: Series, x: Tensor) -> Tensor:
    """`series_b(M_b) x[b]`, for tensors whose shapes the caller has checked."""
    recorded = torch.is_grad_enabled() and (entries.requires_grad or x.requires_grad)
    # Off the CPU, autograd may keep the terms of one segment, which saves computing them again.
    if recorded and (is_native(x) or series.segments.max(initial=1) > 1):
        return _Polynomial.apply(pattern, entries, series, x)
    return (fused.forward if is_native(x) else portable.evaluate)(pattern, entries, series, x)


class _Polynomial(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, pattern: Pattern, entries: Tensor, series: Series, x: Tensor) -> Tensor:
        ctx.pattern, ctx.series = pattern, series
        kept = fused.room_for_powers(series, x) if is_native(x) and ctx.needs_input_grad[1] else None
        ctx.save_for_backward(entries, x, kept)
        return (
            evaluate(pattern, entries, series, x) if kept is None else fused.forward(pattern, entries, series, x, kept)
        )

    @staticmethod
    def backward(ctx: Any, dy: Tensor) -> tuple[None, Tensor | None, None, Tensor]:
        entries, x, kept = ctx.saved_tensors
        if torch.is_grad_enabled():  # create_graph=True, and the written-out adjoint has no derivative.
            dx, dentries = portable.backward(ctx.pattern, entries, ctx.series, x, dy)
        elif is_native(x) and not ctx.needs_input_grad[1]:
            return None, None, None, fused.transposed(ctx.pattern, entries, ctx.series, dy)
        else:
            dx, dentries = _backward(ctx.pattern, entries, ctx.series, x, dy, kept)
        return None, dentries, None, dx


def _backward(
    pattern: Pattern, entries: Tensor, series: Series, x: Tensor, dy: Tensor, kept: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    """Halves a horizon that is too long to take at once, and computes the state at its middle again."""
    if series.segments.max(initial=1) > (fused.MAX_SEGMENTS if is_native(x) else 1):
        early = replace(series, segments=series.segments // 2)
        late = replace(series, segments=series.segments - early.segments)
        dy, dlate = _backward(pattern, entries, late, evaluate(pattern, entries, early, x), dy)
        dx, dearly = _backward(pattern, entries, early, x, dy)
        return dx, dearly.add_(dlate)
    if is_native(x):
        return fused.backward(pattern, entries, series, x, dy, kept)
    return portable.backward(pattern, entries, series, x, dy)
