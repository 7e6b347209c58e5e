"""What every backend is asked: a function of a batch of sparse matrices, applied to features."""

from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.autograd import forward_ad


class Problem(NamedTuple):
    """`f(M_b) x[b]` for each sample `b`. An edge is the entry `[target, source]` of its matrix."""

    #: `(B, n, C)`, in float32 or float64.
    x: Tensor
    #: `(B, ...)` or one row for all samples, in the precision of `x`. For the exponential these are the rates of the
    #: edges, and `M` is their generator. For a polynomial they are the values of the edges, and then the diagonal.
    entries: Tensor
    #: Those of a polynomial `f`, with the constant term first. There are none for the exponential.
    coefficients: list[float]
    edge_index: Tensor
    layout: Tensor


def is_transformed(*tensors: Tensor) -> bool:
    """Tell whether `torch.func` or forward-mode autograd is at work. Those see only into plain torch code."""
    if torch._C._are_functorch_transforms_active():
        return True
    if any(map(torch._C._functorch.is_legacy_batchedtensor, tensors)):  # As in a vectorized Jacobian.
        return True
    return any(forward_ad.unpack_dual(tensor).tangent is not None for tensor in tensors)


def is_differentiated(*tensors: Tensor) -> bool:
    """Tell whether any kind of derivative will be taken of what is computed from these tensors."""
    return is_transformed(*tensors) or (torch.is_grad_enabled() and any(tensor.requires_grad for tensor in tensors))


def highest(values: Tensor) -> float:
    """Read the largest value, or NaN if there is one. Under `torch.func.vmap`, it is that of the whole batch."""
    return float(_Highest.apply(values.detach())) if values.numel() else 0.0


class _Highest(torch.autograd.Function):
    @staticmethod
    def forward(values: Tensor) -> Tensor:
        return values.max()

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Tensor) -> None:
        ctx.mark_non_differentiable(output)

    @staticmethod
    def vmap(info: Any, in_dims: Any, values: Tensor) -> tuple[Tensor, None]:
        return _Highest.apply(values), None
