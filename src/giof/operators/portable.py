"""The series in plain torch: for every device but the CPU, and for second and forward-mode derivatives."""

import torch
from torch import Tensor

from giof.operators.pattern import Pattern
from giof.operators.series import Series


def evaluate(pattern: Pattern, entries: Tensor, series: Series, x: Tensor) -> Tensor:
    """`series_b(M_b) x[b]` by Horner's rule. Autograd keeps one message per entry and term."""
    row, column = pattern.row.like(x), pattern.column.like(x)
    coefficients = torch.as_tensor(series.coefficients.T, dtype=x.dtype, device=x.device)[..., None, None]
    segments = torch.as_tensor(series.segments, device=x.device)[:, None, None]
    for segment in range(series.segments.max(initial=1)):
        y = coefficients[-1] * x
        for coefficient in reversed(coefficients[:-1].unbind()):
            y = (coefficient * x).index_add(1, row, entries[..., None] * y.index_select(1, column))
        x = torch.where(segment < segments, y, x) if segment else y
    return x
