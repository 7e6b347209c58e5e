"""The series in plain torch: for every device but the CPU, and for second and forward-mode derivatives."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from giof.operators.pattern import Pattern
from giof.operators.series import Series


def evaluate(pattern: Pattern, entries: Tensor, series: Series, x: Tensor) -> Tensor:
    """`series_b(M_b) x[b]` by Horner's rule. Autograd keeps one message per entry and term."""
    row, column = pattern.row.like(x), pattern.column.like(x)
    *coefficients, last = _by_sample(series.coefficients, x)
    for segment in range(series.segments.max(initial=1)):
        y = last * x
        for coefficient in reversed(coefficients):
            y = (coefficient * x).index_add(1, row, entries[..., None] * y.index_select(1, column))
        going_on = segment < series.segments
        x = y if going_on.all() else torch.where(torch.as_tensor(going_on, device=x.device)[:, None, None], y, x)
    return x


def backward(pattern: Pattern, entries: Tensor, series: Series, x: Tensor, dy: Tensor) -> tuple[Tensor, Tensor]:
    """The gradients of `x` and `entries`, which are themselves differentiable if grad mode is on."""
    differentiable = torch.is_grad_enabled()
    with torch.enable_grad():
        # Fresh views make these partial derivatives, even where `entries` was computed from `x`.
        x, entries = (
            t.view_as(t) if differentiable and t.requires_grad else t.detach().requires_grad_() for t in (x, entries)
        )
        y = evaluate(pattern, entries, series, x)
        dx, dentries = torch.autograd.grad(y, (x, entries), dy, create_graph=differentiable, materialize_grads=True)
    return dx, dentries


def _by_sample(table: NDArray[np.float64], x: Tensor) -> list[Any]:
    """The columns of `table`. If all samples agree, they are plain numbers, and nothing is sent to the device."""
    if len(table) and (table == table[0]).all():
        return list(table[0].tolist())
    return list(torch.as_tensor(table.T, dtype=x.dtype, device=x.device)[..., None, None])
