"""Functions of a batch of sparse matrices on one pattern, applied to features, on any device.

`entries` is `(B, pattern.num_entries)` and `x` is `(B, pattern.size, C)`.
"""

import sys
from collections.abc import Callable, Sequence
from functools import wraps
from typing import ParamSpec

import numpy as np
import torch
from torch import Tensor
from torch.autograd import forward_ad

from giof.operators import adjoint, portable
from giof.operators.pattern import Pattern
from giof.operators.series import MIN_RATE, Series, uniformize

P = ParamSpec("P")
#: A series that is planned for a higher rate than this would waste more time than waiting for the device does.
MAX_CEILING = 128.0


def eager(function: Callable[P, Tensor]) -> Callable[P, Tensor]:
    """Keeps `torch.compile` out of a function whose control flow depends on values.

    `torch.compiler.disable` as a decorator would import the compiler, which takes over a second.
    """
    disabled: list[Callable[P, Tensor]] = []

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> Tensor:
        if "torch._dynamo" not in sys.modules:
            return function(*args, **kwargs)
        if not disabled:
            disabled.append(torch.compiler.disable(function))
        return disabled[0](*args, **kwargs)

    return call


def widened(x: Tensor) -> Tensor:
    """`x` in the precision that the series runs in: float64 stays, all else is float32."""
    return x if x.dtype == torch.float64 else x.float()


@eager
def exponential(pattern: Pattern, generators: Tensor, x: Tensor, ceiling: float | None = None) -> Tensor:
    """`exp(Q_b) x[b]`, where the edge entries of `Q_b` are non-negative and its rows sum to zero.

    The length of the series follows the exit rates. Off the CPU it follows their `ceiling`, if the caller knows one,
    so that nothing is read from the device.
    """
    wide = widened(x)
    generators, identity = generators.to(wide.dtype), pattern.identity.like(wide)
    # The exponential does not depend on `lam`, so no gradient flows through it.
    if ceiling is None or ceiling > MAX_CEILING or x.is_cpu:
        exit_rates = -generators.detach()[:, pattern.num_edges :].amin(dim=1)
        lam, series = uniformize(exit_rates.cpu().double().numpy(), wide.element_size())
        chain = torch.addcmul(identity, generators, wide.new_tensor(1 / lam)[:, None])
    else:
        lam, series = uniformize(np.full(len(x), ceiling), wide.element_size())
        chain = identity + generators / lam.max(initial=MIN_RATE)
    return _evaluate(pattern, chain, series, wide).to(x.dtype)


@eager
def polynomial(pattern: Pattern, entries: Tensor, coefficients: Sequence[float], x: Tensor) -> Tensor:
    """`sum_k coefficients[k] M_b^k x[b]`, of degree one or more. One row of `entries` may serve all samples."""
    if len(coefficients) < 2:
        raise ValueError("coefficients must have at least two items")
    wide = widened(x)
    entries = entries.to(wide.dtype).expand(len(x), -1)
    return _evaluate(pattern, entries, Series.shared(coefficients, len(x)), wide).to(x.dtype)


def product(pattern: Pattern, entries: Tensor, x: Tensor) -> Tensor:
    """`M_b x[b]`."""
    return polynomial(pattern, entries, (0.0, 1.0), x)


def _evaluate(pattern: Pattern, entries: Tensor, series: Series, x: Tensor) -> Tensor:
    if x.dim() != 3 or x.shape[1] != pattern.size:
        raise ValueError(f"x must have shape (B, {pattern.size}, C), not {tuple(x.shape)}")
    if entries.shape != (len(x), pattern.num_entries):
        raise ValueError(f"entries must have shape {(len(x), pattern.num_entries)}, not {tuple(entries.shape)}")
    if torch.jit.is_tracing():
        raise RuntimeError("torch.jit.trace cannot record this operator, whose length depends on values")
    forward_mode = any(forward_ad.unpack_dual(tensor).tangent is not None for tensor in (entries, x))
    return (
        portable.evaluate(pattern, entries, series, x)
        if forward_mode
        else adjoint.evaluate(pattern, entries, series, x)
    )
