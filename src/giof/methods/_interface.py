"""What a method is given. Neither part holds a hidden value, or a day outside its split."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from giof.network.geometry import Geometry


@dataclass(frozen=True)
class Setup:
    """All that a method may be built from."""

    geometry: Geometry
    #: The readings of the training days that are used, NaN where missing.
    history: pd.DataFrame
    #: The standard deviation of `history`.
    spread: float
    steps: int
    seed: int
    #: Fitted parts that the methods built from this setup have in common, by name.
    shared: dict[str, nn.Module] = field(default_factory=dict, compare=False)


@dataclass(frozen=True)
class Windows:
    """A batch of `B` windows of `T` steps."""

    #: `(B, n, T)`, in the units of the readings, and 0 where not `seen`.
    values: Tensor
    #: `(B, n, T)`: measured and not hidden.
    seen: Tensor
    #: `(B, T)`: the part of the day that has passed, from 0 to 1.
    time_of_day: Tensor
    #: `(B, T)`: 1 on Saturday and Sunday, else 0.
    weekend: Tensor
    #: `(B, T)`: whole days since 1970-01-01.
    day: Tensor


def as_numbers(mask: Tensor, like: Tensor) -> Tensor:
    """A mask as 0 and 1. Through bytes, because torch converts booleans one at a time."""
    return mask.view(torch.uint8).to(like.dtype)


DAY = pd.Timedelta(days=1)


class Clock(NamedTuple):
    #: The part of the day that has passed, from 0 to 1.
    time_of_day: NDArray[np.float32]
    #: 1 on Saturday and Sunday, else 0.
    weekend: NDArray[np.float32]
    #: Whole days since 1970-01-01.
    day: NDArray[np.int64]


def clock(time: pd.DatetimeIndex) -> Clock:
    return Clock(
        ((time - time.normalize()) / DAY).to_numpy(np.float32),
        (time.day_of_week >= 5).astype(np.float32),
        time.to_numpy("datetime64[D]").astype(np.int64),
    )


def weekday(day: Any) -> Any:
    """0 for Monday, from an array or a tensor of days since 1970-01-01."""
    return (day + 3) % 7
