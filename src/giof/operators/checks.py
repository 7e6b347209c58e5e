"""Checks of the arguments that users pass to a family or a layer. Each error names its argument."""

import math
from numbers import Integral
from typing import Any

import numpy as np
import torch
from torch import Tensor

from giof.errors import RateError
from giof.operators.problem import highest, is_transformed
from giof.operators.registry import is_recorded


def count(name: str, value: Any, least: int = 1) -> int:
    """Give `value` as a plain integer of `least` or more."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be an integer of {least} or more, not {value!r}")
    return int(value)


def real_tensor(name: str, value: Any) -> Tensor:
    """Give `value` as a dense tensor. Python floats become float64, so that none of their digits are lost."""
    if not isinstance(value, Tensor):
        try:
            value = torch.tensor(np.array(value), device="cpu")
        except (TypeError, ValueError, RuntimeError) as error:
            raise ValueError(f"{name} must be a tensor or an array of numbers: {error}") from None
    if value.is_complex() or value.layout != torch.strided:
        raise ValueError(f"{name} must be a dense tensor of real numbers")
    return value


def indices(name: str, value: Any) -> Tensor:
    """Give `value` as a tensor of int64."""
    tensor = real_tensor(name, value)
    if tensor.numel() and (tensor.is_floating_point() or tensor.dtype == torch.bool):
        raise ValueError(f"{name} must hold integers, not {tensor.dtype}")
    return tensor.long()


def edges(edge_index: Any) -> Tensor:
    """Give `edge_index` as `(2, E)` integers."""
    tensor = indices("edge_index", edge_index)
    if tensor.dim() != 2 or tensor.shape[0] != 2:
        raise ValueError(f"edge_index must have shape (2, E), not {tuple(tensor.shape)}")
    return tensor


def graph_numbers(batch: Any, nodes: int) -> Tensor:
    """Give `batch` as one integer for each node."""
    tensor = indices("batch", batch)
    if tensor.shape != (nodes,):
        raise ValueError(f"batch must have shape ({nodes},), with the graph of each node, not {tuple(tensor.shape)}")
    return tensor


def channel_table(name: str, value: Any, edges: int, width: int | None = None) -> Tensor:
    """Give `value` as `(edges, R)`. One channel may come as `(edges,)`."""
    given = real_tensor(name, value)
    table = given[:, None] if given.dim() == 1 else given
    if table.dim() != 2 or table.shape[0] != edges or not table.shape[1] or (width and table.shape[1] != width):
        raise ValueError(f"{name} must have shape ({edges}, {width or 'R'}), not {tuple(given.shape)}")
    return table


def non_negative(name: str, value: Tensor) -> Tensor:
    """Hand back `value`, unless it is negative or not finite somewhere.

    A compiler cannot read values. There, a negative one becomes NaN, which the operator then refuses.
    """
    if is_recorded(value):
        return value.masked_fill(value < 0, torch.nan)
    if not value.numel():
        return value
    if is_transformed():
        low = -highest(-value)
        high = highest(value)
    else:
        low, high = map(float, torch.aminmax(value.detach()))
    if not (low >= 0 and math.isfinite(high)):
        raise RateError(f"{name} must be finite and non-negative, but spans [{low:g}, {high:g}]")
    return value


def features(x: Any, nodes: int, width: int | None = None) -> Tensor:
    """Give `x` as `(B, nodes, width)`."""
    if not isinstance(x, Tensor) or not x.is_floating_point() or x.layout != torch.strided:
        raise ValueError(f"x must be a dense floating-point tensor, not {getattr(x, 'dtype', type(x).__name__)}")
    if x.dim() not in (2, 3) or x.shape[-2] != nodes or (width and x.shape[-1] != width):
        raise ValueError(
            f"x must have shape (B, {nodes}, {width or 'C'}) or ({nodes}, {width or 'C'}), not {tuple(x.shape)}"
        )
    return x if x.dim() == 3 else x[None]


def broadcast(name: str, value: Any, shape: tuple[int, ...], fixed: int, like: Tensor) -> Tensor:
    """Give `value` in this shape, on the device and in the precision of `like`.

    One value may serve all along any dimension but the last `fixed`, and leading dimensions may be left out.
    """
    tensor = real_tensor(name, value).to(like)
    if tensor.shape == shape:
        return tensor
    free = len(shape) - fixed
    padded = (1,) * (len(shape) - tensor.dim()) + tuple(tensor.shape)
    leading_fit = all(size in (1, wanted) for size, wanted in zip(padded[:free], shape, strict=False))
    if not fixed <= tensor.dim() <= len(shape) or padded[free:] != shape[free:] or not leading_fit:
        raise ValueError(f"{name} must have shape {shape} or {shape[1:]}, not {tuple(tensor.shape)}")
    return tensor.expand(shape)
