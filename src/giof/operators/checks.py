"""Checks of the arguments that users pass to a family or a layer. Each error names its argument."""

import math
from numbers import Integral
from typing import Any

import numpy as np
import torch
from torch import Tensor

from giof.errors import RateError


def count(name: str, value: Any) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 1:
        raise ValueError(f"{name} must be a positive integer, not {value!r}")
    return int(value)


def real_tensor(name: str, value: Any) -> Tensor:
    """Python floats become float64, so that none of their digits are lost."""
    try:
        if not isinstance(value, Tensor):
            value = torch.tensor(np.array(value), device="cpu")
    except (TypeError, ValueError, RuntimeError) as error:
        raise ValueError(f"{name} must be a tensor or an array of numbers: {error}") from None
    if value.is_complex() or value.layout != torch.strided:
        raise ValueError(f"{name} must be a dense tensor of real numbers")
    return value


def non_negative(name: str, value: Tensor) -> None:
    if value.numel():
        low, high = map(float, torch.aminmax(value.detach()))
        if not (low >= 0 and math.isfinite(high)):
            hint = "; in a layer, the cause is an x, context or parameter that is not finite" * math.isnan(low)
            raise RateError(f"{name} must be finite and non-negative, but spans [{low:g}, {high:g}]{hint}")


def features(x: Any, nodes: int, width: int | None = None) -> Tensor:
    """`x` as `(B, nodes, width)`."""
    if not isinstance(x, Tensor) or not x.is_floating_point() or x.layout != torch.strided:
        raise ValueError(f"x must be a dense floating-point tensor, not {getattr(x, 'dtype', type(x).__name__)}")
    if x.dim() not in (2, 3) or x.shape[-2] != nodes or width not in (None, x.shape[-1]):
        shape = f"{nodes}, {width or 'C'}"
        raise ValueError(f"x must have shape (B, {shape}) or ({shape}), not {tuple(x.shape)}")
    return x if x.dim() == 3 else x[None]


def per_sample(name: str, value: Any, shape: tuple[int, ...], batch: Tensor) -> Tensor:
    """`value` as `(B, *shape)`, on the device and in the precision of `batch`. One value may serve all."""
    value = real_tensor(name, value)
    full = (len(batch), *shape)
    if value.shape not in (full, shape, (1, *shape)):
        raise ValueError(f"{name} must have shape {full} or {shape}, not {tuple(value.shape)}")
    return value.to(batch).expand(full)
